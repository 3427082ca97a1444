/** @import { LegendEntry, PictureData } from "./types.js" */
import { element } from "../shell/dom.js";
import { currentTheme } from "./brush.js";
import { idsIn } from "./model.js";

/** Its height is fixed, so that two panes line up. A long legend can be raised over the picture. */
export class Legend {
  #entries = element("div.pane-legend", { role: "group", "aria-label": "Legend", tabindex: 0 });
  #more = element("button.pane-more", {
    title: "The whole legend",
    "aria-expanded": "false",
    onclick: () => this.#raise(this.#more.ariaExpanded !== "true"),
  });
  element = element("div.pane-footer", {}, this.#entries, this.#more);

  /** @param {(ids: number[], isAdding: boolean) => void} choose */
  constructor(choose) {
    this.choose = choose;
  }

  /** @param {PictureData} data @param {boolean} isRun whether a run's tokens are drawn over it */
  show(data, isRun) {
    const key = (/** @type {LegendEntry} */ entry) => {
      const content = [sample(entry, data), entry.label];
      if (!entry.nodes) return element("span.pane-key", {}, ...content);
      const select = (/** @type {MouseEvent} */ event) => this.choose(idsIn(entry.nodes), event.shiftKey);
      return element("button.pane-key", { title: "Select these nodes", onclick: select }, ...content);
    };
    const entries = data.legend.filter((entry) => !entry.extra).map(key);
    const extra = data.legend.filter((entry) => entry.extra);
    const showAll = () => {
      entries.at(-1).replaceWith(...extra.map(key));
      this.#raise(true);
    };
    if (extra.length)
      entries.push(element("button.pane-key", { onclick: showAll }, `and ${extra.length} more…`));
    this.#entries.replaceChildren(
      ...(isRun ? runKeys(data) : []),
      ...entries,
      data.note && element("span.pane-note", {}, data.note),
    );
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

/** What overlays.js draws at each step of a run. @param {PictureData} data */
function runKeys(data) {
  const { inks, tones } = data.style.themes[currentTheme()];
  const key = (/** @type {string} */ tag, /** @type {string[]} */ colours, /** @type {string} */ label) =>
    element("span.pane-key", {}, chip(tag, colours), label);
  return [
    key("", [inks.paper, inks.changed], "firing"),
    key("3", [inks.back, inks.back, inks.paper], "on its way"),
    key("†", [inks.paper, inks.muted, inks.muted], "dead"),
    key("3", tones.series6, "last value"),
  ];
}

/** @param {string} tag @param {string[]} colours fill, stroke and perhaps ink */
function chip(tag, [background, borderColor, color = ""]) {
  const made = element("span.pane-chip", {}, tag);
  Object.assign(made.style, { background, borderColor, color });
  return made;
}

/** @param {LegendEntry} entry @param {PictureData} data */
function sample({ tone, tag, style, mark }, data) {
  const { inks, tones } = data.style.themes[currentTheme()];
  if (tone) return chip(tag ?? "", tones[tone]);
  if (!style) return "";
  const line = element("span.pane-line", { "data-style": style });
  line.style.color = inks[mark ?? data.style.lines[style].ink];
  return line;
}
