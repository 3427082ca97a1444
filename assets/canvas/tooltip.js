/** @import { Box, Rect } from "./types.js" */
import { make } from "./dom.js";

const DELAY_MILLISECONDS = 350;
const GAP = 8;

export class Tooltip {
  element = make("div", { class: "pane-tooltip", "aria-hidden": true, hidden: "" });
  #timer = 0;

  /** @param {Box} box @param {Rect} place of the box on screen @param {{width: number, height: number}} room */
  showSoon(box, place, room) {
    this.hide();
    this.#timer = window.setTimeout(() => {
      const { element } = this;
      const advice = box.key && `Double-click to ${box.kind === "open" ? "fold" : "unfold"}`;
      const lines = [box.op, ...box.hint, box.mark]
        .filter(Boolean)
        .map((line) => make("div", {}, line ?? ""));
      element.replaceChildren(make("strong", {}, box.name), ...lines, make("em", {}, advice ?? ""));
      Object.assign(element.style, { left: "0", top: "0" });
      element.hidden = false;
      const below = place.y + (box.kind === "node" || box.kind === "folded" ? place.h : 20) + GAP;
      const top = below + element.offsetHeight < room.height ? below : place.y - element.offsetHeight - GAP;
      const left = Math.min(place.x, room.width - element.offsetWidth - GAP);
      Object.assign(element.style, { left: `${Math.max(GAP, left)}px`, top: `${Math.max(GAP, top)}px` });
    }, DELAY_MILLISECONDS);
  }

  hide() {
    clearTimeout(this.#timer);
    this.element.hidden = true;
  }
}
