/** @import { Box, Link, Rect } from "./types.js" */
import { element } from "../shell/dom.js";

const DELAY_MILLISECONDS = 350;
const GAP = 8;

export class Tooltip {
  element = element("div.pane-tooltip", { "aria-hidden": true, hidden: "" });
  #timer = 0;

  /** @param {Box} box @param {Rect} place of the box on screen @param {{width: number, height: number}} room */
  showSoon(box, place, room) {
    const advice = box.key ? `Double-click to ${box.kind === "open" ? "fold" : "unfold"}` : "";
    const lines = [box.op, ...box.hint, box.mark].filter(Boolean).map((line) => element("div", {}, line));
    const content = [element("strong", {}, box.name), ...lines, element("em", {}, advice)];
    this.#showSoon(content, box.kind === "node" || box.kind === "folded" ? place : { ...place, h: 20 }, room);
  }

  /** @param {Link} link @param {Rect} place @param {{width: number, height: number}} room */
  showLinkSoon(link, place, room) {
    const lines = link.hint.map((line) => element("div", {}, line));
    this.#showSoon(lines, place, room);
  }

  /** @param {HTMLElement[]} content @param {Rect} place @param {{width: number, height: number}} room */
  #showSoon(content, place, room) {
    this.hide();
    this.#timer = window.setTimeout(() => {
      const tip = this.element;
      tip.replaceChildren(...content);
      Object.assign(tip.style, { left: "0", top: "0" });
      tip.hidden = false;
      const below = place.y + place.h + GAP;
      const top = below + tip.offsetHeight < room.height ? below : place.y - tip.offsetHeight - GAP;
      const left = Math.min(place.x, room.width - tip.offsetWidth - GAP);
      Object.assign(tip.style, { left: `${Math.max(GAP, left)}px`, top: `${Math.max(GAP, top)}px` });
    }, DELAY_MILLISECONDS);
  }

  hide() {
    clearTimeout(this.#timer);
    this.element.hidden = true;
  }
}
