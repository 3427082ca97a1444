/** @import { Model } from "./model.js" */
/** @import { Box, Rect } from "./types.js" */
import { element } from "../shell/dom.js";
import { overlap } from "./model.js";

/** Without the prefix that TensorFlow gives every traced function. @param {string} name */
export function shortFunctionName(name) {
  return name.replace(/^__inference_+/, "") || "top level";
}

/** A box and the groups around it, outermost first. @param {Model} model @param {Box | undefined} box */
function ancestry(model, box) {
  const line = [];
  for (; box; box = model.parentOf(box)) line.push(box);
  return line.reverse();
}

/** The groups that hold every one of these boxes. @param {Model} model @param {Box[]} boxes at least one */
function groupsAround(model, boxes) {
  const shared = ancestry(model, boxes[0]).filter((box) => box.key);
  for (const box of boxes) {
    if (!shared.length) break;
    const line = ancestry(model, box);
    while (shared.length && !line.includes(shared.at(-1))) shared.pop();
  }
  return shared;
}

/** The open groups in the middle of the view whose titles have left it, with those around them. @param {Model} model @param {Rect} view */
function groupsAt(model, view) {
  const middle = { x: view.x + view.w / 2, y: view.y + view.h / 2, w: 0, h: 0 };
  const isEntered = (/** @type {Box} */ box) =>
    box.kind === "open" && overlap(box, middle) && (box.y < view.y || box.x < view.x || box.h > view.h / 1.2);
  return ancestry(model, model.boxes.findLast(isEntered));
}

/** The function, then the groups around the selection, or else around the camera. Each leads there. */
export class Breadcrumbs {
  element = element("div.pane-trail", { role: "group", "aria-label": "Breadcrumbs" });
  /** @type {Box[]} */ groups = [];
  /** @type {Model | null} */ #model = null;
  /** @type {Set<Box> | null} */ #selected = null;

  /** @param {(group: Box | undefined) => void} goTo gets no group for the whole function */
  constructor(goTo) {
    this.goTo = goTo;
    new ResizeObserver(() => this.#fit()).observe(this.element);
  }

  /** It runs on every frame, so it touches the page only if the trail has changed. @param {Model} model @param {Set<Box>} selected @param {Rect} view */
  follow(model, selected, view) {
    if (selected.size && selected === this.#selected) return;
    const groups = selected.size ? groupsAround(model, [...selected]) : groupsAt(model, view);
    const isSame = model === this.#model && groups.at(-1) === this.groups.at(-1);
    [this.#model, this.#selected, this.groups] = [model, selected, groups];
    if (!isSame) this.#show(model.data.function);
  }

  /** Where there is no room, the outer crumbs give way to one "…", which leads to the last of them. */
  #fit() {
    const crumbs = [...this.element.children];
    for (const crumb of crumbs) crumb.classList.remove("pane-elided");
    for (const crumb of crumbs.slice(0, -1)) {
      if (this.element.scrollWidth > this.element.clientWidth) crumb.classList.add("pane-elided");
    }
    this.element.scrollLeft = this.element.scrollWidth;
  }

  /** @param {string} name of the function */
  #show(name) {
    const focused = [...this.element.children].indexOf(document.activeElement);
    const crumb = (/** @type {string} */ words, /** @type {string} */ title, /** @type {Box} */ group) =>
      element("button", { title, onclick: () => this.goTo(group) }, words);
    const crumbs = [
      crumb(shortFunctionName(name), name || "The whole graph"),
      ...this.groups.map((group) => crumb(group.texts[0][0], group.name, group)),
    ];
    crumbs.at(-1).ariaCurrent = "location";
    this.element.replaceChildren(...crumbs);
    this.element.hidden = !name && !this.groups.length;
    this.#fit();
    if (focused >= 0) crumbs[Math.min(focused, crumbs.length - 1)].focus();
  }
}
