/** Mouse, trackpad and touch on a pane's canvas. */
/** @import { Pane } from "./pane.js" */
/** @import { Box } from "./types.js" */
import { boundsOf, isRegion, overlap } from "./model.js";

const CLICK_SLACK = 4;
const HEADING_HEIGHT = 20;
const FOLD_SIGN_WIDTH = 19;
const LINE_HEIGHT = 16;

/** @param {Pane} pane */
export function listenToPointer(pane) {
  const { canvas, camera } = pane;
  /** @type {Map<number, {x: number, y: number}>} */
  const held = new Map();
  let press = { x: 0, y: 0, hasMoved: false, isMarquee: false };

  const pointOf = (/** @type {MouseEvent} */ event) => ({ x: event.offsetX, y: event.offsetY });
  const inPicture = (/** @type {{x: number, y: number}} */ { x, y }) => ({
    ...camera.toPicture(x, y),
    w: 0,
    h: 0,
  });

  /** An open group answers only along its heading, so that its inside counts as background. */
  const targetOf = (/** @type {MouseEvent} */ event) => {
    const { x, y } = inPicture(pointOf(event));
    const box = pane.model?.boxAt(x, y);
    return box && (!isRegion(box) || y - box.y <= Math.max(HEADING_HEIGHT, 14 / camera.zoom))
      ? box
      : undefined;
  };

  const isOnFoldSign = (/** @type {Box} */ box, /** @type {MouseEvent} */ event) =>
    box.kind === "open" && inPicture(pointOf(event)).x - box.x < FOLD_SIGN_WIDTH;

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button > 1) return;
    canvas.setPointerCapture(event.pointerId);
    held.set(event.pointerId, pointOf(event));
    press = { ...pointOf(event), hasMoved: held.size > 1, isMarquee: event.shiftKey };
  });

  canvas.addEventListener("pointermove", (event) => {
    const [last, point] = [held.get(event.pointerId), pointOf(event)];
    if (!last) {
      const [box, { x, y }] = [targetOf(event), inPicture(point)];
      pane.hover(box);
      return pane.hoverLink(box ? undefined : pane.model?.linkAt(x, y, CLICK_SLACK / camera.zoom), point);
    }
    press.hasMoved ||= Math.hypot(point.x - press.x, point.y - press.y) > CLICK_SLACK;
    if (!press.hasMoved) return;
    held.set(event.pointerId, point);
    const other = [...held.values()].find((finger) => finger !== point);
    if (other) {
      const span = (/** @type {{x: number, y: number}} */ { x, y }) =>
        Math.hypot(x - other.x, y - other.y) || 1;
      pane.zoomBy(span(point) / span(last), other.x, other.y);
    } else if (press.isMarquee) {
      pane.setMarquee(boundsOf([inPicture(press), inPicture(point)]));
    } else {
      pane.panBy(point.x - last.x, point.y - last.y);
    }
  });

  canvas.addEventListener("pointerup", (event) => {
    if (!held.delete(event.pointerId) || !pane.model) return;
    const { model } = pane;
    if (press.hasMoved && press.isMarquee) {
      const area = boundsOf([inPicture(press), inPicture(pointOf(event))]);
      const caught = model.boxes.filter((box) => !isRegion(box) && overlap(box, area));
      pane.setMarquee(undefined);
      pane.choose(
        caught.flatMap((box) => model.nodesOf(box)),
        true,
      );
    } else if (!press.hasMoved) {
      const box = targetOf(event);
      if (box && isOnFoldSign(box, event)) pane.toggle(box);
      else if (box || !event.shiftKey) pane.chooseBox(box, event.shiftKey);
    }
  });

  canvas.addEventListener("pointercancel", (event) => {
    held.delete(event.pointerId);
    pane.setMarquee(undefined);
  });
  canvas.addEventListener("pointerleave", () => (pane.hover(undefined), pane.hoverLink(undefined)));

  canvas.addEventListener("dblclick", (event) => {
    const { x, y } = inPicture(pointOf(event));
    const box = pane.model?.boxAt(x, y);
    if (box?.key && !isOnFoldSign(box, event)) pane.toggle(box);
  });

  const onWheel = (/** @type {WheelEvent} */ event) => {
    event.preventDefault();
    const unit = event.deltaMode ? LINE_HEIGHT : 1;
    const [dx, dy] = [event.deltaX * unit, event.deltaY * unit];
    // A pinch arrives as Ctrl and the wheel, in much smaller steps than a mouse makes.
    const steps = Math.max(-30, Math.min(30, dy));
    if (event.ctrlKey || event.metaKey) pane.zoomBy(Math.exp(-steps / 120), event.offsetX, event.offsetY);
    else if (event.shiftKey) pane.panBy(-(dx || dy), 0);
    else pane.panBy(-dx, -dy);
  };
  canvas.addEventListener("wheel", onWheel, { passive: false });
}
