/** Paints what changes often, over the picture: selection, hover, and the debugger's marks and tokens. */
/** @import { Box, Link, Rect } from "./types.js" */
/** @import { Brush } from "./brush.js" */
/** @import { Moment } from "./moment.js" */
import { isRegion, overlap } from "./model.js";

const MOST_TRACED_BOXES = 12;
const BADGES_FROM = 0.4;
const LONGEST_NOTE = 26;

/** @typedef {{selected: Set<Box>, hovered?: Box, hoveredLink?: Link, moment: Moment | null, marquee?: Rect}} Overlay */

/** @param {Brush} brush @param {Rect} view @param {Overlay} overlay */
export function paintOverlays(brush, view, { selected, hovered, hoveredLink, moment, marquee }) {
  const { context, inks, model } = brush;
  const trace = (/** @type {Box} */ box, /** @type {string} */ ink) => {
    for (const link of model.linksOf(box)) {
      if (!moment?.absent.has(link) && !link.ghost) brush.link(link, link.mark ? inks[link.mark] : ink);
    }
  };
  if (hoveredLink && !moment?.absent.has(hoveredLink)) brush.link(hoveredLink, inks.text);
  if (hovered) trace(hovered, inks.text);
  for (const box of selected) {
    if (selected.size <= MOST_TRACED_BOXES && !moment?.isStep) trace(box, inks.focus);
  }
  for (const box of selected) if (overlap(box, view)) ring(brush, box, inks.focus);
  if (hovered && hovered.kind !== "lane") brush.shape(hovered, null, inks.text, 1.5);
  if (moment) paintMoment(brush, view, moment);
  if (hovered || selected.size || moment) repaintHeadings(brush, view, moment);
  paintLaneTitles(brush, view);
  if (marquee) {
    context.strokeStyle = inks.focus;
    context.lineWidth = 1 / brush.zoom;
    context.strokeRect(marquee.x, marquee.y, marquee.w, marquee.h);
  }
}

/** @param {Brush} brush @param {Rect} view @param {Moment | null} moment */
function openGroups({ model, zoom }, view, moment) {
  if (zoom < BADGES_FROM) return [];
  return model.boxes.filter((box) => box.kind === "open" && overlap(box, view) && !moment?.absent.has(box));
}

/** A bold line must not strike out the title of a group that it enters. @param {Brush} brush @param {Rect} view @param {Moment | null} moment */
function repaintHeadings(brush, view, moment) {
  for (const box of openGroups(brush, view, moment)) {
    const [words, x, y, font] = box.texts[0];
    brush.text(words, box.x + x, box.y + y, font, { room: box.w - 6, halo: brush.tones[box.tone][0] });
  }
}

/** Where a group's title is. @param {Brush} brush @param {Box} box @returns {Rect} */
function headingArea(brush, box) {
  const [words, x, y, font] = box.texts[0];
  const { size } = brush.useFont(font);
  return { x: box.x + x, y: box.y + y - size / 2, w: brush.context.measureText(words).width + 2, h: size };
}

/** A lane's title stays in view once it has scrolled off the top. @param {Brush} brush @param {Rect} view */
function paintLaneTitles(brush, view) {
  const { context, model, zoom } = brush;
  context.save();
  context.translate(view.x, view.y);
  context.scale(1 / zoom, 1 / zoom);
  for (const lane of model.boxes) {
    if (lane.kind !== "lane" || lane.y + 10 >= view.y || !overlap(lane, view)) continue;
    const left = Math.max(0, lane.x - view.x) * zoom + 4;
    const tone = brush.tones[lane.stripes?.[0]?.[0] ?? "folded"];
    brush.chip(lane.name, tone, left, 4, brush.chipWidth(lane.name));
  }
  context.restore();
  brush.forgetFont();
}

/** @param {Brush} brush @param {Box} box @param {string} ink */
function ring({ context, zoom }, box, ink, glow = 0) {
  const gap = 3 + glow / 4;
  context.beginPath();
  context.roundRect(box.x - gap, box.y - gap, box.w + 2 * gap, box.h + 2 * gap, 7);
  context.strokeStyle = ink;
  if (glow) {
    context.globalAlpha = 0.25;
    context.lineWidth = Math.max(glow, 5 / zoom);
    context.stroke();
    context.globalAlpha = 1;
  }
  context.lineWidth = Math.max(2, 1.5 / zoom);
  context.stroke();
}

/** @param {Brush} brush @param {Rect} view @param {Moment} moment */
function paintMoment(brush, view, moment) {
  const { context, inks } = brush;
  const ink = moment.data.failed ? inks.error : inks.changed;
  for (const link of moment.focusLinks) {
    context.globalAlpha = moment.absent.has(link) ? 0.35 : 1;
    brush.link(link, ink);
  }
  context.globalAlpha = 1;
  for (const box of moment.focusBoxes) if (overlap(box, view)) ring(brush, box, ink, 8);
  for (const box of moment.breakpoints) {
    context.beginPath();
    context.arc(box.x - 2, box.y + box.h / 2, 5, 0, 2 * Math.PI);
    context.fillStyle = inks.error;
    context.fill();
  }
  if (brush.zoom < BADGES_FROM) return;
  if (moment.data.badges) paintBadges(brush, view, moment);
  paintTokens(brush, view, moment);
}

/** A badge takes the first free place around its node that the pane does not cut off. @param {Brush} brush @param {Rect} view @param {Moment} moment */
function paintBadges(brush, view, moment) {
  const boxes = brush.model.boxes.filter(
    (box) => !isRegion(box) && overlap(box, view) && !moment.absent.has(box),
  );
  /** @type {Rect[]} */
  const taken = [...boxes];
  for (const box of boxes) {
    const badge = moment.data.badges?.[box.id ?? -1];
    if (!badge) continue;
    const [w, h] = [brush.chipWidth(clip(badge)), 12];
    const [level, middle] = [box.y + (box.h - h) / 2, box.x + (box.w - w) / 2];
    const corners = [
      [box.x + box.w + 2, level],
      [box.x - w - 2, level],
      [middle, box.y + box.h + 1],
      [middle, box.y - h - 2],
    ];
    const places = corners.map(([x, y]) => ({ x, y, w, h }));
    const isInView = ({ x }) => x >= view.x && x + w <= view.x + view.w;
    const isFree = (place) => isInView(place) && !taken.some((other) => overlap(other, place));
    const place = places.find(isFree) ?? places[2];
    taken.push(place);
    brush.chip(clip(badge), brush.tones.series6, place.x, place.y, w);
  }
}

/** Tokens wait at the end of their edge; several stack up along it. @param {Brush} brush @param {Rect} view @param {Moment} moment */
function paintTokens(brush, view, moment) {
  const { inks, model } = brush;
  /** @type {Map<Link, {text: string, dead?: boolean}[]>} */
  const waiting = new Map();
  for (const token of moment.data.tokens ?? []) {
    for (const link of model.linksFor(token.edge)) waiting.set(link, [...(waiting.get(link) ?? []), token]);
  }
  const headings = openGroups(brush, view, moment).map((box) => headingArea(brush, box));
  /** @type {Rect[]} */
  const taken = [];
  for (const [link, tokens] of waiting) {
    // A link with no route would be drawn across the nodes.
    if (link.path) brush.link(link, tokens.every((token) => token.dead) ? inks.muted : inks.back);
  }
  for (const [link, [{ text, dead }, ...more]] of waiting) {
    const target = model.boxes[link.to];
    const [x, y] = link.tip ?? [target.x + target.w / 2, target.y];
    const words = clip(dead ? "† dead" : text || "●") + (more.length ? ` +${more.length}` : "");
    const width = brush.chipWidth(words);
    const place = { x: x - width / 2, y: y - 19, w: width, h: 12 };
    const isInTheWay = (/** @type {Rect} */ other) => overlap(other, place);
    const source = model.boxes[link.from];
    if (!isRegion(source) && isInTheWay(source)) place.y = Math.min(source.y + source.h, y - 8);
    const heading = headings.find(isInTheWay);
    if (heading) place.y = heading.y - place.h - 3;
    for (let other; (other = taken.find(isInTheWay)); ) place.x = other.x + other.w + 1;
    taken.push(place);
    const colours = dead ? [inks.paper, inks.muted, inks.muted] : [inks.back, inks.back, inks.paper];
    brush.chip(words, colours, place.x, place.y, width);
  }
}

/** @param {string} words */
const clip = (words) => (words.length > LONGEST_NOTE ? `${words.slice(0, LONGEST_NOTE - 1)}…` : words);
