/** Breakpoints on a node, an op or a kind of step. They live in the URL as `break=node:12,op:Merge`. */

import { api } from "../shell/api.js";
import { element, iconButton } from "../shell/dom.js";
import { withItem } from "../shell/ids.js";
import { addAction, bindKey } from "../shell/keys.js";
import { tell } from "../shell/messages.js";
import { current, onPage } from "../shell/page.js";
import { go, onChange, state } from "../shell/state.js";
import { markBreakpoints, transport } from "./session.js";

const count = element("span.count");
const list = element("ul");
const kinds = element("div.kinds");
const opInput = element("input", {
  placeholder: "Merge",
  "aria-label": "Op to stop at",
  spellcheck: "false",
});
const popup = element(
  "div.breakpoints",
  { popover: "auto", id: "breakpoints" },
  element("h3", {}, "Stop at"),
  list,
  element("p.hint", {}, "A node: select it and press b."),
  element(
    "form",
    { onsubmit: addOp },
    element("label", {}, "An op: ", opInput),
    element("button.button", {}, "Add"),
  ),
  element("p.hint", {}, "A kind of step:"),
  kinds,
);
const opener = element(
  "button.button",
  { popovertarget: popup.id, title: "Breakpoints (B)" },
  "Stop at",
  count,
);

const reminder = element("span.hint", { id: "breakpoints-set" });

let asked = "";

function items() {
  return (state.break ?? "").split(",").filter(Boolean);
}

function toggle(item, present = !items().includes(item)) {
  go({ break: withItem(state.break, item, present) }, { replace: true });
}

function addOp(event) {
  event.preventDefault();
  if (opInput.value.trim()) toggle(`op:${opInput.value.trim()}`, true);
  opInput.value = "";
}

function toggleOnSelection() {
  const [id] = current.page?.panes.at(-1).selection ?? [];
  if (id === undefined) tell("Select a node to stop at first.", "note");
  else toggle(`node:${id}`);
}

async function update() {
  const nodes = items().filter((item) => /^node:\d+$/.test(item));
  markBreakpoints(nodes.map((item) => Number(item.slice(5))));
  reminder.textContent = items().length ? `Breakpoints set: ${items().length}.` : "";
  const timeline = current.page?.timeline;
  const question = timeline ? `${timeline.key} ${state.break}` : "";
  if (question === asked) return;
  asked = question;
  if (!timeline) return;
  const { hits = [], breakpoints = [] } = state.break ? await api("breakpoints") : {};
  if (question !== asked) return;
  transport.setHits(hits);
  showList(breakpoints, timeline.outline.kinds);
  popup.dataset.hits = hits.length;
  const misses = breakpoints.map(({ miss }) => miss).filter(Boolean);
  if (misses.length) tell(misses.join(" "), "note");
}

/** @param {{item: string, text: string, hits: number, miss: string}[]} breakpoints @param {string[]} allKinds */
function showList(breakpoints, allKinds) {
  count.textContent = items().length || "";
  list.replaceChildren(
    ...breakpoints.map(({ item, text, hits }) =>
      element(
        "li",
        {},
        element("code.spacer", {}, text),
        element(hits ? "span.count" : "span.warning-mark", {}, hits ? `${hits}×` : "never hits"),
        iconButton("×", `Remove ${text}`, () => toggle(item)),
      ),
    ),
  );
  if (kinds.dataset.kinds !== String(allKinds)) {
    kinds.dataset.kinds = allKinds;
    const button = (kind) => element("button.button", { onclick: () => toggle(`kind:${kind}`) }, kind);
    kinds.replaceChildren(...allKinds.map(button));
  }
  for (const button of kinds.children) {
    button.setAttribute("aria-pressed", items().includes(`kind:${button.textContent}`));
  }
}

transport.extras.append(opener, popup);
transport.opener.parentElement.append(reminder);
onPage(update);
onChange((changed) => changed.includes("break") && update());
addAction("breakpoint", (source) => toggle(source.dataset.breakpoint));
bindKey("Debugger", ["b"], "Stop at the selected node", toggleOnSelection);
bindKey("Debugger", ["B"], "List the breakpoints", () => {
  opener.click();
  opInput.focus();
});
