/** Where the camera goes when a picture arrives. The rule is that nothing the user was looking at jumps. */
/** @import { Camera } from "./camera.js" */
/** @import { Model } from "./model.js" */
/** @import { Box } from "./types.js" */
import { LEGIBLE } from "./camera.js";
import { boundsOf, isRegion, overlap } from "./model.js";

const COMFORTABLE = 0.75;
/** Names may be this much too small, if that shows the whole. */
const NEARLY = 0.92;
/** Lanes are read across, so names shrink further before one is cut off. */
const LEAST_FOR_LANES = 0.52;

/** @param {Camera} camera @param {Model} model */
export const fitsLegibly = (camera, model) => camera.fitting(model.bounds) >= NEARLY * LEGIBLE;

/**
 * Whole if it can be read that way, or else as wide as the pane, but never too small to read.
 * @param {Camera} camera @param {Model} model
 */
export function openingZoom(camera, model) {
  if (fitsLegibly(camera, model)) return camera.fitting(model.bounds);
  const across = camera.fitting({ ...model.bounds, h: 1 });
  const hasLanes = model.boxes[0]?.kind === "lane";
  if (hasLanes && across >= LEAST_FOR_LANES) return Math.min(COMFORTABLE, across);
  return Math.max(LEGIBLE, Math.min(COMFORTABLE, across));
}

/** The boxes that a stage marks or colours, and the loops and conditionals just around them. @param {Model} model */
export function pointsOfInterest(model) {
  const tagged = model.boxes.filter((box) => box.chips && !isRegion(box));
  const inControlFlow = tagged.filter((box) => ["loop", "if"].includes(model.parentOf(box)?.tone));
  const marked = inControlFlow.length ? inControlFlow : tagged;
  const around = new Set(marked.flatMap((box) => model.parentOf(box) ?? []));
  return [...marked, ...[...around].filter((box) => box.tone === "loop" || box.tone === "if")];
}

/**
 * A picture that does not fit opens where the stage has something to show, or else at its start.
 * @param {Camera} camera @param {Model} model @param {number} zoom @param {Box[]} interesting
 */
export function frameOpening(camera, model, zoom, interesting) {
  camera.frame(model.bounds, zoom);
  if (zoom <= camera.fitting(model.bounds)) return;
  const candidates = interesting.length ? interesting : model.boxes.filter((box) => !isRegion(box));
  if (interesting.length)
    camera.reveal({ ...boundsOf(interesting), x: camera.view.x + camera.view.w / 2, w: 0 }, 30);
  const first = candidates.reduce((a, b) => (b.y < a.y ? b : a));
  camera.reveal(first, camera.width / 3);
}

/**
 * Move the camera so that the first of `names` that both pictures have stays where it is on screen.
 * @param {Camera} camera @param {Model} old @param {Model} next @param {(number | string)[]} names node ids and group keys
 * @returns {Box | undefined} the box that stayed
 */
export function holdStill(camera, old, next, names) {
  for (const name of names) {
    const [before, after] = [old.find(name), next.find(name)];
    if (before && after && overlap(before, camera.view)) {
      const shift = before.x + before.w / 2 - after.x - after.w / 2;
      camera.pan(shift * camera.zoom, (before.y - after.y) * camera.zoom);
      return after;
    }
  }
  return undefined;
}

/** The boxes in view, by name, from the middle outwards. @param {Camera} camera @param {Model} model */
export function namesInView(camera, model) {
  const { view } = camera;
  const distance = (/** @type {Box} */ box) =>
    Math.hypot(box.x + box.w / 2 - view.x - view.w / 2, box.y + box.h / 2 - view.y - view.h / 2);
  const visible = model.boxes.filter((box) => !isRegion(box) && overlap(box, view));
  return visible
    .sort((a, b) => distance(a) - distance(b))
    .slice(0, 40)
    .map((box) => box.id ?? box.key ?? "");
}

/** After a fold or an unfold: show the group, zooming out if that helps and leaves it legible. @param {Camera} camera @param {Box} box */
export function makeRoomFor(camera, box) {
  const zoom = Math.min(camera.zoom, Math.max(LEGIBLE, camera.fitting(box)));
  const { x, y, w } = camera.toScreen(box);
  camera.zoomBy(zoom / camera.zoom, box, x + w / 2, y);
  camera.reveal({
    ...box,
    x: box.x + Math.max(0, (box.w - camera.view.w) / 2),
    w: Math.min(box.w, camera.view.w),
  });
}
