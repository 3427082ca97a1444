/** @import { LegendEntry, PictureData } from "./types.js" */
import { currentTheme } from "./brush.js";
import { button, make } from "./dom.js";
import { idsIn } from "./model.js";

/** Its height is fixed, so that two panes line up. A long legend can be raised over the picture. */
export class Legend {
  #entries = make("div", { class: "pane-legend", role: "group", "aria-label": "Legend", tabindex: 0 });
  #more = button({ class: "pane-more", title: "The whole legend", "aria-expanded": "false" }, () =>
    this.#raise(this.#more.ariaExpanded !== "true"),
  );
  element = make("div", { class: "pane-footer" }, this.#entries, this.#more);

  /** @param {(ids: number[], isAdding: boolean) => void} choose */
  constructor(choose) {
    this.choose = choose;
  }

  /** @param {PictureData} data */
  show(data) {
    const entries = data.legend.map((entry) => {
      const content = [sample(entry, data), entry.label];
      if (!entry.nodes) return make("span", { class: "pane-key" }, ...content);
      const select = (/** @type {MouseEvent} */ event) => this.choose(idsIn(entry.nodes), event.shiftKey);
      return button({ class: "pane-key", title: "Select these nodes" }, select, ...content);
    });
    this.#entries.replaceChildren(...entries, data.note && make("span", { class: "pane-note" }, data.note));
    this.measure();
  }

  /** Offer to raise it only if it does not fit. */
  measure() {
    this.#raise(false);
    this.#more.hidden = this.#entries.scrollHeight <= this.#entries.clientHeight;
  }

  /** @param {boolean} isRaised */
  #raise(isRaised) {
    this.#more.ariaExpanded = String(isRaised);
    this.#more.textContent = isRaised ? "less" : "more";
    this.#entries.classList.toggle("pane-raised", isRaised);
  }
}

/** @param {LegendEntry} entry @param {PictureData} data */
function sample({ tone, tag, style, mark }, data) {
  const { inks, tones } = data.style.themes[currentTheme()];
  if (tone) {
    const chip = make("span", { class: "pane-chip" }, tag ?? "");
    [chip.style.background, chip.style.borderColor] = tones[tone];
    return chip;
  }
  if (!style) return "";
  const line = make("span", { class: "pane-line", "data-style": style });
  line.style.color = inks[mark ?? data.style.lines[style].ink];
  return line;
}
