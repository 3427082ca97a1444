/** @import { Rect } from "./types.js" */

const MARGIN = 10;
const CLOSEST = 4;
const CLOSEST_FIT = 1.2;
/** Below this, names are under 10 pixels, so a picture opens in part instead of whole. */
export const LEGIBLE = 0.67;

/** Maps the picture to the screen: screen = picture * zoom + (x, y). */
export class Camera {
  x = 0;
  y = 0;
  zoom = 1;
  width = 0;
  height = 0;

  /** What is on screen, in picture coordinates. @returns {Rect} */
  get view() {
    return { ...this.toPicture(0, 0), w: this.width / this.zoom, h: this.height / this.zoom };
  }

  /** @param {number} x @param {number} y */
  toPicture(x, y) {
    return { x: (x - this.x) / this.zoom, y: (y - this.y) / this.zoom };
  }

  /** @param {Rect} rect @returns {Rect} */
  toScreen({ x, y, w, h }) {
    return { x: x * this.zoom + this.x, y: y * this.zoom + this.y, w: w * this.zoom, h: h * this.zoom };
  }

  /** @param {{x: number, y: number, zoom: number}} other */
  copy({ x, y, zoom }) {
    Object.assign(this, { x, y, zoom });
  }

  /** @param {number} dx @param {number} dy */
  pan(dx, dy) {
    this.x += dx;
    this.y += dy;
  }

  /** Zoom about a screen point, but not far out beyond `bounds`. @param {number} factor @param {Rect} bounds */
  zoomBy(factor, bounds, x = this.width / 2, y = this.height / 2) {
    const farthest = Math.min(this.fitting(bounds) / 2, this.zoom);
    const zoom = Math.min(CLOSEST, Math.max(farthest, this.zoom * factor));
    const ratio = zoom / this.zoom;
    this.copy({ x: x - (x - this.x) * ratio, y: y - (y - this.y) * ratio, zoom });
  }

  /** The zoom at which `rect` just fits. @param {Rect} rect */
  fitting(rect) {
    const room = (/** @type {number} */ length) => Math.max(1, length - 2 * MARGIN);
    return Math.min(CLOSEST_FIT, room(this.width) / rect.w, room(this.height) / rect.h);
  }

  /** Centre `rect`; if it is too tall, show its top. @param {Rect} rect */
  frame(rect, zoom = this.fitting(rect)) {
    const top = Math.max(MARGIN, (this.height - rect.h * zoom) / 2);
    this.copy({ x: this.width / 2 - (rect.x + rect.w / 2) * zoom, y: top - rect.y * zoom, zoom });
  }

  /** @param {number} x @param {number} y a point of the picture */
  centreOn(x, y) {
    this.copy({ x: this.width / 2 - x * this.zoom, y: this.height / 2 - y * this.zoom, zoom: this.zoom });
  }

  /** Pan as little as it takes to show `rect`, or its top left if it is too large. @param {Rect} rect */
  reveal(rect, margin = MARGIN) {
    const { x, y, w, h } = this.toScreen(rect);
    const nudge = (/** @type {number} */ start, /** @type {number} */ size, /** @type {number} */ room) => {
      if (start >= 0 && start + size <= room) return 0;
      const spare = Math.max(MARGIN, Math.min(margin, (room - size) / 2));
      return Math.max(spare - start, Math.min(0, room - spare - start - size));
    };
    this.pan(nudge(x, w, this.width), nudge(y, h, this.height));
  }
}
