/** The keys and buttons that only change the state. */

import "./focus.js";
import { api } from "./api.js";
import { addAction, bindKey } from "./keys.js";
import { dismiss, tell } from "./messages.js";
import { current } from "./page.js";
import { panePair } from "./panes.js";
import { go, state } from "./state.js";

const GROUPINGS = [undefined, "control", "device", "scope"];

function flip(parameter) {
  go({ [parameter]: !state[parameter] }, { replace: true });
}

function moveStage(by) {
  if (!current.page) return;
  const { listed, stageCount, span } = current.page;
  // The row of a whole pass comes after that of its last stage.
  const from = /^\d+$/.test(state.stage) ? Number(state.stage) : current.page.stage + (span ? 0.5 : 0);
  const stage =
    by > 0 ? (listed.find((each) => each > from) ?? stageCount) : listed.findLast((each) => each < from);
  if (stage !== undefined && (stage - from) * by > 0) go({ stage });
}

async function moveToChange(_by) {
  const { node, error } = await api("change", { _by });
  if (node == null) tell(error ?? "This stage changes no node.", "note");
  else go({ sel: node, reveal: node }, { replace: true });
}

function isolate(how) {
  if (state.sel) go({ only: `${how}:${state.sel}`, reveal: state.sel });
  else tell("Select a node first.", "note");
}

function escape() {
  if (document.getElementById("message")) dismiss();
  else if (state.sel) go({ sel: null }, { replace: true });
  else if (state.only) go({ only: null });
  else go({ step: null });
}

function click(selector) {
  return () => document.querySelector(selector)?.click();
}

/** Focuses the menu's button first, because the focus returns there when the menu closes. */
function openMenu(id) {
  const button = document.getElementById(id)?.closest("button");
  button?.focus();
  button?.click();
}

addEventListener("click", (event) => {
  const source = event.target.closest?.("[data-go]");
  if (!source) return;
  const { _notice, ...changes } = JSON.parse(source.dataset.go);
  go(changes);
  if (_notice) tell(_notice, "result");
});

addAction("fold-left", () => flip("left"));
addAction("fold-right", () => flip("right"));
addAction("previous-change", () => moveToChange(-1));
addAction("next-change", () => moveToChange(1));

bindKey("Page", ["1"], "Passes", click("#mode-passes"));
bindKey("Page", ["2"], "Run", click("#mode-run"));
bindKey("Page", ["3"], "Learn", click("#mode-learn"));
bindKey("Page", ["x"], "Export", () => openMenu("export-menu"));
bindKey("Page", ["O"], "Choose a graph, or compare", () => openMenu("graph-menu"));
bindKey("Page", ["!"], "Problems", () => go({ explore: "problems", main: null, left: null }));
bindKey("Page", ["["], "Fold the left panel", () => flip("left"));
bindKey("Page", ["]"], "Fold the right panel", () => flip("right"));
bindKey("Page", ["Escape"], "Clear the selection, then leave", escape);
bindKey("Pipeline", [",", "PageUp"], "Previous stage", () => moveStage(-1));
bindKey("Pipeline", [".", "PageDown"], "Next stage", () => moveStage(1));
bindKey("Pipeline", ["P"], "Presets", () => openMenu("preset-menu"));
bindKey("Pipeline", ["a"], "Add a pass", () => go({ dialog: "add" }, { replace: true }));
bindKey("Pipeline", ["n"], "Next change", () => moveToChange(1));
bindKey("Pipeline", ["N"], "Previous change", () => moveToChange(-1));
bindKey("Picture", ["v"], "Go to the pane", () =>
  document.querySelector("#pane-after canvas[tabindex]")?.focus(),
);
bindKey("Picture", ["f"], "Fit", () => panePair.fit());
bindKey("Picture", ["g"], "Next grouping", () =>
  go({ group: GROUPINGS[GROUPINGS.indexOf(state.group) + 1] }),
);
bindKey("Picture", ["z"], "Unfold everything", () => go({ unfold: true, shut: null }));
bindKey("Picture", ["Z"], "Fold as at first", () =>
  go({ unfold: null, open: null, shut: null, reveal: null, stepped: null }),
);
bindKey("Picture", ["m"], "Fold constants and pivots into their users", () => flip("simple"));
bindKey("Picture", ["w"], "One pane or two", () => flip("single"));
bindKey("Picture", ["i"], "Show only what is near the selection", () => isolate("near"));
bindKey("Picture", ["<"], "Show only its inputs", () => isolate("inputs"));
bindKey("Picture", [">"], "Show only its outputs", () => isolate("outputs"));
bindKey("Picture", ["p"], "Show only the path between selected nodes", () => isolate("path"));
