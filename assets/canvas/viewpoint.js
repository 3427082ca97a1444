/** @import { Model } from "./model.js" */
/** @import { Box } from "./types.js" */
import { Camera, LEGIBLE } from "./camera.js";
import {
  fitsLegibly,
  frameOpening,
  holdStill,
  makeRoomFor,
  namesInView,
  openingZoom,
  pointsOfInterest,
} from "./framing.js";
import { boundsOf, isRegion } from "./model.js";

const TOO_FAR_TO_FOLLOW = 0.5;
const NEARLY_THE_SAME_ZOOM = 1.15;

/** @param {Model} model */
const laneNames = (model) => String(model.boxes.filter((box) => box.kind === "lane").map((box) => box.name));

/** Steers one pane's camera, and keeps its partner's in step. */
export class Viewpoint {
  camera = new Camera();
  /** @type {Model | null} */ model = null;
  /** @type {Viewpoint | null} */ partner = null;
  /** The key of the group that the next picture will have folded or unfolded. @type {string | undefined} */ toggled;
  /** Until the user moves it, the camera follows the picture and the size of the pane. */
  #isUntouched = true;
  /** The camera is where the user put it, and not merely where a selection or a step led it. */
  #isChosen = false;

  /** @param {() => void} redraw */
  constructor(redraw) {
    this.redraw = redraw;
  }

  /** @param {Model} model @param {number[]} selection nodes that should keep their place on screen */
  arrive(model, selection) {
    const { camera, model: old, toggled } = this;
    [this.model, this.toggled] = [model, undefined];
    if (old?.data.graph === model.data.graph && old.data.function === model.data.function && camera.width) {
      const group = toggled && holdStill(camera, old, model, [toggled]);
      if (group) {
        [this.#isUntouched, this.#isChosen] = [false, true];
        makeRoomFor(camera, group);
        return;
      }
      if (laneNames(old) !== laneNames(model)) {
        this.reopen();
        this.bringIntoView(selection);
        return;
      }
      const isSameLayout = old.hasLayoutOf(model);
      const isFree = this.#isUntouched || (!this.#isChosen && fitsLegibly(camera, model));
      if (isSameLayout && !isFree) return;
      if (holdStill(camera, old, model, [...selection, ...(isFree ? [] : namesInView(camera, old))])) {
        this.#isUntouched &&= isSameLayout;
        return;
      }
    }
    [this.#isUntouched, this.#isChosen] = [true, false];
    this.#open();
  }

  /** @param {number} width @param {number} height */
  resize(width, height) {
    const { camera } = this;
    if (width === camera.width && height === camera.height) return;
    camera.pan((width - camera.width) / 2, 0);
    Object.assign(camera, { width, height });
    if (this.#isUntouched) this.#open();
  }

  /** Move this camera, and the partner's by as much on screen. @param {(camera: Camera, model: Model) => void} change */
  move(change) {
    const { camera, model, partner } = this;
    if (!model) return;
    const before = { ...camera };
    change(camera, model);
    if (partner) {
      const [other, ratio] = [partner.camera, camera.zoom / before.zoom];
      const [x, y] = [camera.x + (other.x - before.x) * ratio, camera.y + (other.y - before.y) * ratio];
      other.copy({ x, y, zoom: other.zoom * ratio });
    }
    for (const side of this.#both) {
      side.#isChosen = true;
      side.#touch();
    }
  }

  fit() {
    for (const side of this.#both) {
      if (side.model) side.camera.frame(side.model.bounds);
      side.#isChosen = false;
      side.#touch();
    }
  }

  /** Like `fit`, unless the names would be too small to read. */
  reopen() {
    for (const side of this.#both) [side.#isUntouched, side.#isChosen] = [true, false];
    this.#open();
  }

  /** Move as little as it takes to show these nodes legibly; if they are far apart, the first. @param {number[]} ids */
  bringIntoView(ids) {
    const own = [...(this.model?.boxesOfAll(ids) ?? [])];
    const boxes = own.length ? own : this.#nearestTo(ids);
    if (!boxes.length) return;
    const { camera, partner } = this;
    const [all, before] = [boundsOf(boxes), { ...camera }];
    const zoom = camera.zoom < TOO_FAR_TO_FOLLOW ? LEGIBLE : camera.zoom;
    const wanted = all.w * zoom <= camera.width && all.h * zoom <= camera.height ? all : boxes[0];
    if (zoom !== camera.zoom) camera.frame(wanted, zoom);
    camera.reveal(wanted, camera.height / 4);
    if (before.x === camera.x && before.y === camera.y) return;
    this.#touch();
    const [theirs] = partner?.model?.boxesOfAll(ids) ?? [];
    const isElsewhere = theirs && (theirs.x !== boxes[0].x || theirs.y !== boxes[0].y);
    if (this.sharesLayout && !isElsewhere) this.lead();
  }

  /** Put the partner's camera where this one is. */
  lead() {
    const { partner } = this;
    partner.camera.copy(this.camera);
    partner.#isUntouched = this.#isUntouched;
    partner.redraw();
  }

  /** For nodes that only the partner has: the box here of the nearest of their neighbours there. @param {number[]} ids */
  #nearestTo(ids) {
    const [mine, theirs] = [this.model, this.partner?.model];
    const [target] = theirs?.boxesOfAll(ids) ?? [];
    if (!mine || !target || !this.camera.width || this.sharesLayout) return [];
    const distance = (/** @type {Box} */ box) => Math.hypot(box.x - target.x, box.y - target.y);
    const counterpart = (/** @type {Box} */ box) => mine.find(box.id ?? box.nodes?.[0] ?? -1);
    const shared = theirs.boxes.filter((box) => !isRegion(box) && counterpart(box));
    return shared.length ? [counterpart(shared.reduce((a, b) => (distance(b) < distance(a) ? b : a)))] : [];
  }

  get #both() {
    return this.partner ? [this, this.partner] : [this];
  }

  get sharesLayout() {
    return Boolean(this.model && this.partner?.model?.hasLayoutOf(this.model));
  }

  #touch() {
    this.#isUntouched = false;
    this.redraw();
  }

  /** Two pictures that are near in size open at one zoom, so that like parts look alike. */
  #open() {
    const sides = this.#both.flatMap((side) =>
      side.model && side.#isUntouched && side.camera.width ? [{ side, model: side.model }] : [],
    );
    const own = sides.map(({ model }) => pointsOfInterest(model));
    const interesting = this.sharesLayout ? own.map(() => own.flat()) : own;
    const zooms = sides.map(({ side, model }) => openingZoom(side.camera, model));
    const least = Math.min(...zooms);
    for (const [i, { side, model }] of sides.entries()) {
      frameOpening(
        side.camera,
        model,
        zooms[i] < NEARLY_THE_SAME_ZOOM * least ? least : zooms[i],
        interesting[i],
      );
      side.redraw();
    }
  }
}
