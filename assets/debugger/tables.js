/** Sentences, and the algorithm's tables, with a link for each node that they name. */

import { element, prose } from "../shell/dom.js";

/** @typedef {[text: string, node: number | null][]} Fragments */

/**
 * @param {Fragments} fragments
 * @param {(id: number) => void} onNode
 */
export function linked(fragments, onNode) {
  return fragments.map(([text, node]) =>
    node === null ? text : element("button.link.node", { onclick: () => onNode(node) }, text),
  );
}

/**
 * A step's sentence. A failure's is an error message, in which `backticks` mark code.
 * @param {Fragments} fragments
 * @param {string} kind
 * @param {(id: number) => void} onNode
 */
export function spoken(fragments, kind, onNode) {
  const parts = linked(fragments, onNode);
  if (kind !== "failure") return parts;
  return parts.flatMap((part) => (typeof part === "string" ? prose(part) : part));
}

/** The titles of the tables that the user has folded. */
const folded = new Set();

/**
 * @param {HTMLElement} parent
 * @param {{title: string, size: number, isStack: boolean, rows: {key: Fragments, value: Fragments, changed: boolean}[]}[]} tables
 * @param {(id: number) => void} onNode
 */
export function showTables(parent, tables, onNode) {
  const sections = tables.map(({ title, size, isStack, rows }) => {
    const items = rows.map(({ key, value, changed }) =>
      element(
        changed ? "li.changed" : "li",
        {},
        !isStack && element("span.key", {}, ...linked(key, onNode)),
        element("span.value", {}, ...linked(value, onNode)),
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
