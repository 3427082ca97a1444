/** Paints the picture itself: only what is in view, and only in as much detail as the zoom shows. */
/** @import { Box, Link, Rect } from "./types.js" */
/** @import { Brush } from "./brush.js" */
/** @import { Model } from "./model.js" */
/** @import { Moment } from "./moment.js" */
import { LEGIBLE } from "./camera.js";
import { isRegion, overlap } from "./model.js";

const SHAPES_FROM = 0.2;
const TEXT_FROM = 0.36;
const TYPES_FROM = 0.7;
const GROWS_FROM = 0.5;
const MOST_GROWTH = 1.25;
const GROWING = ["title", "strong", "value"];
const PORT_ROOM = 40;
const SMALLEST_TITLE = 10;
const GHOST = 0.45;
const ABSENT = 0.22;
const OVERHANG = 40;

/** @param {Model} model @param {Rect} view @returns {{boxes: Box[], links: Link[]}} */
export function cull(model, view) {
  const wide = {
    x: view.x - OVERHANG,
    y: view.y - OVERHANG,
    w: view.w + 2 * OVERHANG,
    h: view.h + 2 * OVERHANG,
  };
  const crosses = (/** @type {Link} */ { bounds }) =>
    bounds &&
    bounds[0] <= wide.x + wide.w &&
    bounds[2] >= wide.x &&
    bounds[1] <= wide.y + wide.h &&
    bounds[3] >= wide.y;
  return { boxes: model.boxes.filter((box) => overlap(box, wide)), links: model.data.links.filter(crosses) };
}

/** @param {Brush} brush @param {{boxes: Box[], links: Link[]}} visible @param {Moment | null} moment */
export function paintPicture(brush, { boxes, links }, moment) {
  const { context } = brush;
  const regions = boxes.filter(isRegion);
  const fade = (/** @type {Box} */ box) => (context.globalAlpha = moment?.absent.has(box) ? ABSENT : 1);
  for (const box of regions) {
    fade(box);
    paintBody(brush, box, moment);
  }
  for (const link of links) {
    if (moment?.absent.has(link)) continue;
    context.globalAlpha = link.ghost ? GHOST : 1;
    brush.link(link);
    if (link.label && brush.zoom >= TYPES_FROM && !moment?.isStep) {
      const [words, x, y, ink] = link.label;
      brush.text(words, x, y, "type", { ink: brush.inks[ink] });
    }
  }
  for (const box of boxes) {
    fade(box);
    if (!isRegion(box)) paintBody(brush, box, moment);
    if (brush.zoom >= TEXT_FROM) paintFace(brush, box, moment);
  }
  context.globalAlpha = 1;
  if (brush.zoom < TEXT_FROM) paintLandmarks(brush, boxes);
}

/** @param {Brush} brush @param {Box} box @param {Moment | null} moment */
function paintBody(brush, box, moment) {
  const { context, zoom } = brush;
  if (box.later && (moment?.data.labels?.[box.id]?.op ?? box.op) !== box.op) box = { ...box, ...box.later };
  const [fill, stroke] = brush.tones[(!moment?.data.dimHighlight && box.highlight) || box.tone];
  const mark = box.mark && brush.inks[box.mark];
  if (zoom >= SHAPES_FROM || (isRegion(box) && box.w * zoom > 12)) {
    brush.shape(box, fill, mark || stroke, Math.max(mark ? 2 : 1, 0.7 / zoom));
  } else {
    context.fillStyle = mark || (isRegion(box) ? fill : stroke);
    context.fillRect(box.x, box.y, box.w, box.h);
  }
  if (moment?.data.dimHighlight && box.kind !== "lane") return;
  for (const [tone, x, y, width] of box.stripes ?? []) {
    context.fillStyle = brush.tones[tone][1];
    context.fillRect(box.x + x, box.y + y, width, 4);
  }
}

/** @param {Brush} brush @param {Box} box @param {Moment | null} moment */
function paintFace(brush, box, moment) {
  const halo = isRegion(box) ? brush.tones[box.tone][0] : undefined;
  const label = box.kind === "node" && moment?.data.labels?.[box.id ?? -1];
  const texts = label ? relabelled(box, label) : box.texts;
  const isSwitch = texts.some(([words, , , font]) => font === "port" && words === "T");
  const growth = brush.zoom < GROWS_FROM || halo ? 1 : Math.min(MOST_GROWTH, LEGIBLE / brush.zoom);
  for (const [words, x, y, font] of texts) {
    // Below the legible zoom, names keep their height and grow narrower.
    const size = growth > 1 && GROWING.includes(font) ? brush.style.fonts[font].size * growth : undefined;
    const room = box.w - (size && isSwitch ? PORT_ROOM : 6);
    brush.text(words, box.x + x, box.y + y, font, { room, halo, size });
  }
  if (box.kind === "open") brush.text("▾", box.x + 7, box.y + 11, "heading", { halo, ink: brush.inks.muted });
  if (moment?.data.dimHighlight) return;
  for (const [words, tone, x, y, width] of box.chips ?? []) {
    brush.chip(words, brush.tones[tone], box.x + x, box.y + y, width);
  }
}

/** @param {Box} box @param {{name: string, op: string}} label @returns {Box["texts"]} */
function relabelled(box, { name, op }) {
  const [first, second] = box.texts.filter(([, , , font]) => font !== "port");
  const short = name === box.name ? first[0] : name.slice(name.lastIndexOf("/") + 1);
  const ports = box.texts.filter(([, , , font]) => font === "port" && op === box.op);
  if (!second) return [[short, first[1], first[2], first[3]], ...ports];
  return [[short, first[1], first[2], first[3]], [op, second[1], second[2], second[3]], ...ports];
}

/** From afar, the groups that are wide enough keep their titles, outermost first. @param {Brush} brush @param {Box[]} boxes */
function paintLandmarks(brush, boxes) {
  const size = SMALLEST_TITLE / brush.zoom;
  /** @type {Rect[]} */
  const taken = [];
  for (const box of boxes) {
    if (box.kind === "node" || box.w < 4 * size || box.h < size) continue;
    const [words] = box.texts[0];
    const place = { x: box.x + size / 3, y: box.y, w: words.length * size * 0.6, h: 1.3 * size };
    if (place.w > 1.3 * box.w || taken.some((other) => overlap(other, place))) continue;
    taken.push(place);
    brush.text(words, place.x, box.y + 0.65 * size, "heading", {
      size,
      room: box.w,
      halo: brush.tones[box.tone][0],
    });
  }
}
