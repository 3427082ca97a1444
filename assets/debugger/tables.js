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

/** @typedef {{key: Fragments, value: Fragments, changed: boolean}} Row */
/** @typedef {{title: string, size: number, isStack: boolean, short: ShortNames, rows: Row[]}} Table */

/** The titles of the tables that the user has folded. */
const folded = new Set();

/** What each element was made from. @type {WeakMap<Element, string>} */
const sources = new WeakMap();

/**
 * Gives `parent` one child for each source, and keeps those that it has. A step changes a row or two, and
 * laying out all of them again would take most of its time.
 * @param {HTMLElement} parent
 * @param {[source: string, make: () => HTMLElement][]} wanted
 */
function update(parent, wanted) {
  const old = new Map([...parent.children].map((child) => [sources.get(child), child]));
  const children = wanted.map(([source, make]) => {
    const child = old.get(source) ?? make();
    old.delete(source);
    sources.set(child, source);
    return child;
  });
  for (const child of [...parent.childNodes]) if (!children.includes(child)) child.remove();
  children.forEach((child, at) => {
    if (parent.children[at] !== child) parent.insertBefore(child, parent.children[at] ?? null);
  });
  return children;
}

/** @param {Table} table */
function emptyTable({ title, isStack }) {
  const ontoggle = (event) => (event.target.open ? folded.delete(title) : folded.add(title));
  return element(
    "details.state-table",
    { open: !folded.has(title) && "", "data-title": title, ontoggle },
    element("summary", {}, title, element("span.count")),
    element(isStack ? "ol.stack" : "ol"),
  );
}

/** @param {HTMLElement} section @param {Table} table @param {(id: number) => void} onNode */
function fillTable(section, { size, isStack, rows, short }, onNode) {
  const cell = (tag, fragments) => element(tag, {}, ...linked(fragments, short, onNode));
  const items = rows.map(({ key, value }) => {
    const text = JSON.stringify([key, value]);
    const shortened = Object.entries(short).filter(([name]) =>
      text.includes(JSON.stringify(name).slice(1, -1)),
    );
    const make = () => element("li", {}, !isStack && cell("span.key", key), cell("span.value", value));
    return [text + shortened.sort(), make];
  });
  const older = `${(size - rows.length).toLocaleString("en")} older`;
  if (size > rows.length) items.push([older, () => element("li.more", {}, older)]);
  const shown = update(section.lastElementChild, items);
  rows.forEach(({ changed }, at) => shown[at].classList.toggle("changed", changed));
  const [count, words] = [section.querySelector(".count"), size ? size.toLocaleString("en") : "empty"];
  if (count.textContent !== words) count.textContent = words;
}

/** @param {HTMLElement} parent @param {Table[]} tables @param {(id: number) => void} onNode */
export function showTables(parent, tables, onNode) {
  parent.style.setProperty("--tables", Math.max(tables.filter((table) => table.size).length, 1));
  const wanted = tables.map((table) => [`${table.isStack} ${table.title}`, () => emptyTable(table)]);
  const none = ["", () => element("p.hint", {}, "This pass keeps no tables.")];
  const sections = update(parent, tables.length ? wanted : [none]);
  tables.forEach((table, at) => fillTable(sections[at], table, onNode));
}
