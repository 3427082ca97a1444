/** @import { Box, Link, Rect } from "./types.js" */
/** @import { Model } from "./model.js" */
import { clipToView } from "./clipping.js";

const CHIP_HEIGHT = 13;
const ARROW = 6;
/** Dashes and arrowheads are costly, and invisible below this zoom. */
const FINE_DETAIL = 0.3;

/** The theme that the page is in. */
export const currentTheme = () =>
  document.documentElement.dataset.mantineColorScheme === "dark" ? "dark" : "light";

/** Draws the single things of a picture, in picture coordinates. */
export class Brush {
  #font = "";

  /** @param {CanvasRenderingContext2D} context @param {Model} model @param {number} zoom @param {Rect} view */
  constructor(context, model, zoom, view) {
    this.view = view;
    this.context = context;
    this.model = model;
    this.zoom = zoom;
    this.style = model.data.style;
    ({ inks: this.inks, tones: this.tones } = this.style.themes[currentTheme()]);
    context.textBaseline = "alphabetic";
    context.lineJoin = "round";
  }

  /** @param {Box} box @param {string | null} fill @param {string} stroke */
  shape(box, fill, stroke, width = 1) {
    const { context, model } = this;
    const path = model.path(model.data.shapes[box.shape]);
    context.translate(box.x, box.y);
    if (fill) {
      context.fillStyle = fill;
      context.fill(path);
    }
    context.strokeStyle = stroke;
    context.lineWidth = width;
    context.stroke(path);
    context.translate(-box.x, -box.y);
  }

  /** For after the context has been restored. */
  forgetFont() {
    this.#font = "";
  }

  /** @param {string} name @param {number} [size] */
  useFont(name, size) {
    const font = this.style.fonts[name];
    const described = `${font.weight} ${size ?? font.size}px ${this.style.family}`;
    if (described !== this.#font) this.context.font = this.#font = described;
    return font;
  }

  /**
   * @param {string} words @param {number} x @param {number} y of the middle of the line @param {string} name of a font
   * @param {{room?: number, halo?: string, size?: number, ink?: string}} [options]
   */
  text(words, x, y, name, { room, halo, size, ink } = {}) {
    const { context } = this;
    const font = this.useFont(name, size);
    const baseline = y + 0.35 * (size ?? font.size);
    context.textAlign = font.align;
    if (halo) {
      context.strokeStyle = halo;
      context.lineWidth = (size ?? font.size) / 2.5;
      context.strokeText(words, x, baseline, room);
    }
    context.fillStyle = ink ?? this.inks[font.ink];
    context.fillText(words, x, baseline, room);
  }

  /** @param {string} words */
  chipWidth(words) {
    this.useFont("chip");
    return Math.max(CHIP_HEIGHT, this.context.measureText(words).width + 8);
  }

  /** @param {string} words @param {string[]} colours fill, stroke and perhaps ink @param {number} x @param {number} y @param {number} width */
  chip(words, [fill, stroke, ink], x, y, width) {
    const { context } = this;
    context.beginPath();
    context.roundRect(x, y, width, CHIP_HEIGHT, 6);
    context.fillStyle = fill;
    context.strokeStyle = stroke;
    context.lineWidth = 1;
    context.fill();
    context.stroke();
    this.text(words, x + width / 2, y + CHIP_HEIGHT / 2, "chip", { ink });
  }

  /** @param {Link} link @param {string} [ink] instead of its own, and then it is drawn bolder */
  link(link, ink) {
    const { context, zoom } = this;
    const style = this.style.lines[link.style];
    const route = link.path ? link : this.#shortcut(link);
    const { path, tip } = route;
    const width = ink || link.mark || link.count > 1 ? 2 : style.width;
    context.strokeStyle = context.fillStyle = ink ?? this.inks[link.mark ?? style.ink];
    context.lineWidth = zoom < FINE_DETAIL ? (ink || link.mark ? 1.5 : 0.5) / zoom : width;
    const isDashed = style.dash.length > 0 && zoom >= FINE_DETAIL;
    if (isDashed) context.setLineDash(style.dash);
    const [left, top, right, bottom] = link.bounds ?? [0, 0, 0, 0];
    const isLong = zoom >= FINE_DETAIL && (right - left > this.view.w || bottom - top > this.view.h);
    context.stroke(isLong ? new Path2D(clipToView(route, this.view)) : this.model.path(path ?? ""));
    if (isDashed) context.setLineDash([]);
    if (tip && zoom >= FINE_DETAIL) this.#head(link, tip);
  }

  /** @param {Link} link @param {number[]} tip */
  #head(link, [x, y]) {
    const { context } = this;
    context.beginPath();
    if (link.style === "predicate") {
      context.arc(x, y - 3, 2.8, 0, 2 * Math.PI);
      context.fillStyle = this.inks.paper;
      context.lineWidth = 1.2;
      context.fill();
      context.stroke();
    } else {
      context.moveTo(x, y);
      context.lineTo(x - 3.2, y - ARROW);
      context.lineTo(x + 3.2, y - ARROW);
      context.fill();
    }
  }

  /** A link with no route goes straight over whatever is in the way. @param {Link} link */
  #shortcut(link) {
    const [from, to] = [this.model.boxes[link.from], this.model.boxes[link.to]];
    const [x0, y0, x1, y1] = [from.x + from.w / 2, from.y + from.h, to.x + to.w / 2, to.y];
    const bend = Math.max(30, Math.abs(y1 - y0) / 3);
    const bow = Math.abs(x1 - x0) < 60 ? Math.max(from.w, to.w) : 0;
    return {
      path: `M${x0} ${y0}C${x0 + bow} ${y0 + bend} ${x1 + bow} ${y1 - bend} ${x1} ${y1 - ARROW}`,
      tip: [x1, y1],
    };
  }
}
