/** @import { LegendEntry, PictureData } from "./types.js" */
import { currentTheme } from "./brush.js";
import { button, make } from "./dom.js";
import { idsIn } from "./model.js";

/**
 * Fill `element` with a picture's legend.
 * @param {HTMLElement} element @param {PictureData} data @param {(ids: number[], adding: boolean) => void} choose
 */
export function showLegend(element, data, choose) {
  const entries = data.legend.map((entry) => {
    const content = [sample(entry, data), entry.label];
    if (!entry.nodes) return make("span", { class: "pane-key" }, ...content);
    const select = (/** @type {MouseEvent} */ event) => choose(idsIn(entry.nodes), event.shiftKey);
    return button({ class: "pane-key", title: "Select these nodes" }, select, ...content);
  });
  element.replaceChildren(
    ...entries,
    ...(data.note ? [make("span", { class: "pane-note" }, data.note)] : []),
  );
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
