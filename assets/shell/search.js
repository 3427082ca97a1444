/** The search box and its list of matches. */

import { api } from "./api.js";
import { element, mounted, prose } from "./dom.js";
import { bindKey } from "./keys.js";
import { go, onChange } from "./state.js";

const HELP =
  "Type part of a name, `/regex/`, `op:Merge`, `device:GPU`, `frame:while`, `attr:T=int32`, `dtype:int64` or `shape:?,128`.";

const list = element("div", { id: "search-matches", role: "listbox", "aria-label": "Matches" });
const summary = element("p.hint", { role: "status" });
const popup = element(
  "div.search-popup",
  { hidden: "", onmousedown: (event) => event.preventDefault() },
  summary,
  list,
);
const input = element("input", {
  type: "search",
  placeholder: "Search nodes   /",
  role: "combobox",
  autocomplete: "off",
  spellcheck: "false",
  "aria-label": "Search nodes",
  "aria-controls": list.id,
  "aria-expanded": "false",
  oninput: ask,
  onfocus: ask,
  onblur: () => setOpen(false),
  onkeydown: onKey,
});

let active = 0;
let latest = Promise.resolve();

function setOpen(open) {
  popup.hidden = !open;
  input.setAttribute("aria-expanded", open);
}

function ask() {
  const _query = input.value.trim();
  setOpen(true);
  const mine = (_query ? api("search", { _query }) : Promise.resolve({ error: HELP })).then((found) => {
    if (latest === mine) showMatches(found);
  });
  latest = mine;
}

function showMatches({ error, total, all, nodes = [] }) {
  summary.replaceChildren(
    ...prose(error ?? `${total ? total.toLocaleString("en") : "No"} ${total === 1 ? "match" : "matches"}`),
  );
  const options = nodes.map(({ id, name, op, function: body }) =>
    option(
      { sel: id, reveal: id },
      element("span.name", {}, name),
      element("span.op", {}, body ? `${op} in ${body}` : op),
    ),
  );
  if (total > 1) options.push(option({ sel: all }, `Select all ${total.toLocaleString("en")}`));
  list.replaceChildren(...options);
  list.hidden = !options.length;
  activate(0);
}

function option(changes, ...children) {
  const onclick = () => {
    input.blur();
    go(changes);
  };
  return element("div", { role: "option", onclick }, ...children);
}

function activate(index) {
  const options = [...list.children];
  active = (index + options.length) % options.length || 0;
  options.forEach((each, at) => {
    each.id = `search-match-${at}`;
    each.setAttribute("aria-selected", at === active);
  });
  input.setAttribute("aria-activedescendant", options[active]?.id ?? "");
  options[active]?.scrollIntoView({ block: "nearest" });
}

function onKey(event) {
  if (event.key === "Escape") input.blur();
  else if (event.key === "ArrowDown") activate(active + 1);
  else if (event.key === "ArrowUp") activate(active - 1);
  else if (event.key === "Enter") latest.then(() => list.children[active]?.click());
  else return;
  event.preventDefault();
}

onChange((changed) => {
  if (changed.includes("graph")) input.value = "";
});
mounted("search").then((parent) => parent.append(input, popup));
bindKey("Page", ["/"], "Search", () => {
  input.focus();
  input.select();
});
