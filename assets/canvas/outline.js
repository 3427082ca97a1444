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
 * @param {HTMLElement} element @param {Model} model @param {Moment | null} moment
 * @param {{choose: (box: Box) => void, toggle: (box: Box) => void}} actions
 */
export function showOutline(element, model, moment, { choose, toggle }) {
  const top = make("ul");
  let listed = 0;
  // Breadth first, so that a picture too large to list keeps its outer levels.
  const pending = [{ boxes: model.childrenOf(undefined), list: top }];
  for (const { boxes, list } of pending) {
    for (const box of boxes.slice(0, Math.max(0, MOST_LISTED - listed))) {
      if (moment?.absent.has(box)) continue;
      const isOpen = box.kind === "open";
      const facts = {
        "data-node": box.id,
        "data-group": box.key,
        "data-mark": box.mark,
        "data-tag": box.tag,
      };
      const item = make("li", { ...facts, "data-open": box.key && isOpen });
      item.append(
        button(
          { tabindex: -1 },
          () => choose(box),
          describe({ ...box, ...moment?.data.labels?.[box.id ?? -1] }),
        ),
      );
      if (box.key) {
        const words = `${isOpen ? "Fold" : "Unfold"} ${box.name}`;
        item.append(button({ tabindex: -1, "aria-expanded": String(isOpen) }, () => toggle(box), words));
      }
      if (isOpen) pending.push({ boxes: model.childrenOf(box), list: item.appendChild(make("ul")) });
      list.append(item);
      listed++;
    }
  }
  if (listed >= MOST_LISTED)
    top.append(make("li", {}, "More is drawn than is listed here. Fold some groups."));
  element.replaceChildren(top);
}
