/** What is drawn, as a nested list for screen readers and tests. */
/** @import { Box } from "./types.js" */
/** @import { Model } from "./model.js" */
/** @import { Moment } from "./moment.js" */
import { button, make } from "./dom.js";

const MOST_LISTED = 600;

/** One line that says all that a box shows. @param {Box} box */
export function describe(box) {
  const value = box.texts.find(([, , , font]) => font === "value")?.[0];
  return [box.name, box.op, value, ...box.hint, box.mark].filter(Boolean).join(", ");
}

/**
 * @param {HTMLElement} element @param {Model} model
 * @param {{choose: (box: Box) => void, toggle: (box: Box) => void}} actions
 * @returns {(moment: Moment | null) => void} Makes the list follow a moment. It touches only the entries
 *   that differ, because laying out the whole list again would take longer than a step may.
 */
export function showOutline(element, model, { choose, toggle }) {
  const top = make("ul");
  const entries = [];
  // Breadth first, so that a picture too large to list keeps its outer levels.
  const pending = [{ boxes: model.childrenOf(undefined), list: top }];
  for (const { boxes, list } of pending) {
    for (const box of boxes.slice(0, Math.max(0, MOST_LISTED - entries.length))) {
      const isOpen = box.kind === "open";
      const facts = {
        "data-node": box.id,
        "data-group": box.key,
        "data-mark": box.mark,
        "data-tag": box.tag,
      };
      const item = make("li", { ...facts, "data-open": box.key && isOpen });
      const name = item.appendChild(button({ tabindex: -1 }, () => choose(box), describe(box)));
      if (box.key) {
        const words = `${isOpen ? "Fold" : "Unfold"} ${box.name}`;
        item.append(button({ tabindex: -1, "aria-expanded": String(isOpen) }, () => toggle(box), words));
      }
      if (isOpen) pending.push({ boxes: model.childrenOf(box), list: item.appendChild(make("ul")) });
      list.append(item);
      entries.push({ box, item, name, gap: document.createComment("") });
    }
  }
  if (entries.length >= MOST_LISTED)
    top.append(make("li", {}, "More is drawn than is listed here. Fold some groups."));
  element.replaceChildren(top);
  return (moment) => {
    for (const { box, item, name, gap } of entries) {
      const [wanted, other] = moment?.absent.has(box) ? [gap, item] : [item, gap];
      if (other.parentNode) other.replaceWith(wanted);
      const text = describe({ ...box, ...moment?.data.labels?.[box.id ?? -1] });
      if (name.textContent !== text) name.textContent = text;
    }
  };
}
