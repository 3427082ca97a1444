/** @import { Camera } from "./camera.js" */
/** @import { Model } from "./model.js" */
/** @import { Moment } from "./moment.js" */
/** @import { Overlay } from "./overlays.js" */
/** @import { Rect } from "./types.js" */
import { Brush, currentTheme } from "./brush.js";
import { paintOverlays } from "./overlays.js";
import { cull, paintPicture } from "./paint.js";

/** With more than this in view, a moving camera shifts the last painting instead of making a new one. */
const MOST_PAINTED_IN_A_FRAME = 700;
const SETTLE_MILLISECONDS = 140;
const OVERVIEW_PIXELS = 1_500_000;
const LONGEST_SIDE = 8192;

/** @typedef {{canvas: HTMLCanvasElement, area: Rect}} Painting */

/** @param {HTMLCanvasElement} canvas */
const contextOf = (canvas) => /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

/**
 * Paint an area of a picture so that it fills a canvas.
 * @param {Model} model @param {Moment | null} moment @param {Rect} area @param {number} zoom @param {number} density pixels per CSS pixel
 * @returns {Painting}
 */
function paintArea(model, moment, area, zoom, density, canvas = document.createElement("canvas")) {
  const scale = zoom * density;
  canvas.width = Math.max(1, Math.round(area.w * scale));
  canvas.height = Math.max(1, Math.round(area.h * scale));
  const context = contextOf(canvas);
  const brush = new Brush(context, model, zoom, area);
  context.fillStyle = brush.inks.paper;
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.setTransform(scale, 0, 0, scale, -area.x * scale, -area.y * scale);
  paintPicture(brush, cull(model, area), moment);
  return { canvas, area };
}

/** The largest scale at which an area stays within a number of pixels. @param {Rect} area @param {number} pixels */
const scaleWithin = ({ w, h }, pixels) =>
  Math.min(Math.sqrt(pixels / (w * h)), LONGEST_SIDE / Math.max(w, h));

/** Keeps one canvas up to date, repainting the picture only when it must. */
export class Renderer {
  /** @type {Painting | null} */ #sharp = null;
  /** @type {Painting | null} */ #overview = null;
  #spare = document.createElement("canvas");
  #settling = 0;

  /** @param {HTMLCanvasElement} canvas @param {Camera} camera @param {() => void} redraw */
  constructor(canvas, camera, redraw) {
    this.canvas = canvas;
    this.camera = camera;
    this.redraw = redraw;
  }

  /** The picture or the theme has changed. */
  forget() {
    this.#sharp = this.#overview = null;
  }

  /** The picture looks different at this moment. */
  refresh() {
    this.#sharp = null;
  }

  /** The whole picture, small. @param {Model} model */
  overview(model) {
    const zoom = Math.min(0.3, scaleWithin(model.bounds, OVERVIEW_PIXELS));
    return (this.#overview ??= paintArea(model, null, model.bounds, zoom, 1));
  }

  /** @param {Model} model @param {Overlay} overlay */
  draw(model, overlay) {
    const { camera, canvas } = this;
    const [view, density] = [camera.view, window.devicePixelRatio];
    const [width, height] = [Math.round(camera.width * density), Math.round(camera.height * density)];
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const [context, scale] = [contextOf(canvas), camera.zoom * density];
    const paste = (/** @type {Painting} */ { canvas: source, area }) =>
      context.drawImage(source, area.x, area.y, area.w, area.h);
    context.setTransform(scale, 0, 0, scale, camera.x * density, camera.y * density);
    clearTimeout(this.#settling);
    if (this.#sharp && !isSameArea(this.#sharp.area, view) && isCrowded(model, view)) {
      context.fillStyle = model.data.style.themes[currentTheme()].inks.paper;
      context.fillRect(view.x, view.y, view.w, view.h);
      context.imageSmoothingEnabled = false;
      paste(this.overview(model));
      paste(this.#sharp);
      this.#settling = window.setTimeout(() => (this.refresh(), this.redraw()), SETTLE_MILLISECONDS);
    } else {
      if (!this.#sharp || !isSameArea(this.#sharp.area, view)) {
        this.#sharp = paintArea(model, overlay.moment, view, camera.zoom, density, this.#spare);
      }
      context.save();
      context.resetTransform();
      context.drawImage(this.#sharp.canvas, 0, 0);
      context.restore();
    }
    paintOverlays(new Brush(context, model, camera.zoom, view), view, overlay);
  }
}

/** @param {Rect} a @param {Rect} b */
const isSameArea = (a, b) => a.x === b.x && a.y === b.y && a.w === b.w && a.h === b.h;

/** @param {Model} model @param {Rect} view */
function isCrowded(model, view) {
  const { boxes, links } = cull(model, view);
  return boxes.length + links.length > MOST_PAINTED_IN_A_FRAME;
}
