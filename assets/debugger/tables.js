/** Sentences, and the algorithm's tables, with a link for each node that they name. */

import "../shell/full_names.js";
import { element, prose } from "../shell/dom.js";

/** @typedef {[text: string, node: number | null][]} Fragments */

/** @typedef {Record<string, string>} ShortNames The short form of each long name. */

/**
 * @param {Fragments} fragments
 * @param {ShortNames} short
 * @param {(id: number) => void} onNode
 */
function linked(fragments, short, onNode) {
  const names = Object.keys(short).sort((a, b) => b.length - a.length);
  const named = (tag, name, props = {}) =>
    Object.hasOwn(short, name)
      ? element(tag, { ...props, "data-full": name }, short[name])
      : element(tag, props, name);
  const shortened = (text) => {
    const name = names.find((each) => text.includes(each));
    if (!name) return [text];
    const at = text.indexOf(name);
    return [...shortened(text.slice(0, at)), named("code", name), ...shortened(text.slice(at + name.length))];
  };
  return fragments.flatMap(([text, node]) =>
    node === null ? shortened(text) : named("button.link.node", text, { onclick: () => onNode(node) }),
  );
}

/**
 * A step's sentence. A failure's is an error message, in which `backticks` mark code and names stay whole.
 * @param {{sentence: Fragments, kind: string, short: ShortNames}} moment
 * @param {(id: number) => void} onNode
 */
export function spoken({ sentence, kind, short }, onNode) {
  if (kind !== "failure") return linked(sentence, short, onNode);
  return linked(sentence, {}, onNode).flatMap((part) => (typeof part === "string" ? prose(part) : part));
}

/** The titles of the tables that the user has folded. */
const folded = new Set();

/**
 * @param {HTMLElement} parent
 * @param {{title: string, size: number, isStack: boolean, short: ShortNames, rows: {key: Fragments, value: Fragments, changed: boolean}[]}[]} tables
 * @param {(id: number) => void} onNode
 */
export function showTables(parent, tables, onNode) {
  const sections = tables.map(({ title, size, isStack, rows, short }) => {
    const items = rows.map(({ key, value, changed }) =>
      element(
        changed ? "li.changed" : "li",
        {},
        !isStack && element("span.key", {}, ...linked(key, short, onNode)),
        element("span.value", {}, ...linked(value, short, onNode)),
      ),
    );
    if (size > rows.length)
      items.push(element("li.more", {}, `${(size - rows.length).toLocaleString("en")} older`));
    const ontoggle = (event) => (event.target.open ? folded.delete(title) : folded.add(title));
    return element(
      "details.state-table",
      { open: !folded.has(title) && "", "data-title": title, ontoggle },
      element("summary", {}, title, element("span.count", {}, size ? size.toLocaleString("en") : "empty")),
      element(isStack ? "ol.stack" : "ol", {}, ...items),
    );
  });
  parent.style.setProperty("--tables", Math.max(tables.filter((table) => table.size).length, 1));
  parent.replaceChildren(
    ...(sections.length ? sections : [element("p.hint", {}, "This pass keeps no tables.")]),
  );
}
