/** The exported page: the app's panes and debugger, fed from data inside the file. */

import { showTables, spoken } from "../debugger/tables.js";
import { Transport } from "../debugger/transport.js";
import { element, prose } from "../shell/dom.js";
import { bindKey } from "../shell/keys.js";
import { tell } from "../shell/messages.js";
import { PanePair } from "../shell/pane_pair.js";
import "../shell/theme.js";
import { Listing } from "./listing.js";
import { Margin } from "./margin.js";

async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const content = await unpack(document.getElementById("content").textContent);
const { title, scenes, listings, opening } = content;
const margin = new Margin(content.margin, select);

const stageButtons = scenes.map((scene, index) =>
  element("button.button", { onclick: () => showScene(index) }, scene.title),
);
const panes = element("div", { id: "panes" });
const bar = element("div", { id: "debugger", role: "group", "aria-label": "Debugger" });
const notes = element("div");
const result = element("section.section", { id: "run-result" });
const tables = element("div", { id: "panel-state" });
const command = (symbol, label, action) =>
  element("button.button.icon", { title: label, "aria-label": label, "data-action": action }, symbol);

document.body.append(
  element(
    "div.standalone",
    { id: "app" },
    element(
      "header.top",
      {},
      element("h1.brand", {}, title),
      element("nav.bar", { "aria-label": "Stages" }, ...stageButtons),
      command("◐", "Light or dark (t)", "theme"),
      command("?", "Keys (?)", "keys"),
    ),
    margin.element,
    element("main.centre", {}, panes, bar),
    element("aside.side.right", { tabindex: 0 }, notes, result, tables),
  ),
);

const pair = new PanePair(panes, {
  onSelect: markSelection,
  onToggle: () => tell("Groups are folded as they were when this page was exported.", "note"),
});
const transport = new Transport(bar, {
  onSeek: showStep,
  onOpen: (step) => showStep(step === "end" ? Infinity : Number(step)),
  onClose: () => showScene(shown),
  onNode: selectNode,
});
const listing = new Listing(pair, opening.shows_code, select);
let shown = 0;

function markSelection(ids) {
  margin.mark(ids);
  listing.select(ids);
}

function select(ids) {
  pair.select(ids);
  pair.bringIntoView(ids);
  markSelection(ids);
}

function selectNode(id) {
  select([id]);
}

function showPanes(contents) {
  pair.show(contents.map((pane) => ({ ...pane, key: `${shown} ${pane.title}` })));
}

function showScene(index) {
  const scene = scenes[index];
  if (!scene) return;
  shown = index;
  stageButtons.forEach((button, at) => button.setAttribute("aria-pressed", at === index));
  bar.hidden = !scene.stepping;
  transport.setOutline(null);
  showPanes(scene.panes);
  pair.main.setMoment(null);
  listing.code.isDuring = false;
  listing.show(listings[scene.listing]);
  listing.code.followStep(null);
  margin.mark([]);
  notes.replaceChildren(
    ...scene.notes.map((note) => element("p.hint", {}, ...prose(note))),
    ...scene.omitted.map((note) => element("p.message.warning", {}, ...prose(note))),
  );
  const said = (sentence) => element("p", {}, ...spoken({ sentence, kind: "failure" }, selectNode));
  result.replaceChildren(
    ...(scene.result?.length ? [element("h3", {}, "This run"), ...scene.result.map(said)] : []),
  );
  tables.replaceChildren();
}

function showStep(number) {
  const { panes: contents, stepping } = scenes[shown];
  if (!stepping) return;
  const moment = stepping.moments[Math.max(Math.min(number, stepping.outline.count) - stepping.first, 0)];
  showPanes([...contents.slice(0, -1), stepping.pane]);
  transport.setOutline(stepping.outline);
  transport.setStep(moment.step);
  transport.showMoment(moment);
  pair.main.setMoment(moment.marks);
  if (moment.marks.focusNodes.length) pair.bringIntoView(moment.marks.focusNodes.slice(0, 3));
  showTables(tables, moment.tables, selectNode);
  margin.mark(moment.marks.focusNodes.slice(0, 1));
  listing.code.isDuring = stepping.pane.title === "During";
  listing.code.followStep(moment.marks.focusNodes);
}

bindKey("Pipeline", [",", "PageUp"], "Previous stage", () => showScene(shown - 1));
bindKey("Pipeline", [".", "PageDown"], "Next stage", () => showScene(shown + 1));
bindKey("Pipeline", ["f"], "Fit", () => pair.fit());
bindKey("Pipeline", ["y"], "Code or picture", () => listing.turn(!listing.isOn));
showScene(Math.min(opening.scene, scenes.length - 1));
select(opening.selection);
if (opening.step !== null) showStep(opening.step);
