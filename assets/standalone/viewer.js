/** The exported page: the app's panes and debugger, fed from data inside the file. */

import { showTables } from "../debugger/tables.js";
import { Transport } from "../debugger/transport.js";
import { element, prose } from "../shell/dom.js";
import { bindKey } from "../shell/keys.js";
import { tell } from "../shell/messages.js";
import { PanePair } from "../shell/pane_pair.js";
import "../shell/theme.js";

async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const { title, scenes, opening } = await unpack(document.getElementById("content").textContent);

const stageButtons = scenes.map((scene, index) =>
  element("button.button", { onclick: () => showScene(index) }, scene.title),
);
const panes = element("div", { id: "panes" });
const bar = element("div", { id: "debugger", role: "group", "aria-label": "Debugger" });
const notes = element("div");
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
    element("main.centre", {}, panes, bar),
    element("aside.side.right", { tabindex: 0 }, notes, tables),
  ),
);

const pair = new PanePair(panes, {
  onSelect: () => {},
  onToggle: () => tell("Groups are folded as they were when this page was exported.", "note"),
});
const transport = new Transport(bar, {
  onSeek: showStep,
  onOpen: (step) => showStep(step === "end" ? Infinity : Number(step)),
  onClose: () => showScene(shown),
  onNode: selectNode,
});
let shown = 0;

function selectNode(id) {
  pair.select([id]);
  pair.bringIntoView([id]);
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
  const { total = 0, outline } = scene.stepping ?? {};
  const cut = total > outline?.count ? [`This page holds the first ${outline.count} of ${total} steps.`] : [];
  notes.replaceChildren(...[...scene.notes, ...cut].map((note) => element("p.hint", {}, ...prose(note))));
  tables.replaceChildren();
}

function showStep(number) {
  const { panes: contents, stepping } = scenes[shown];
  if (!stepping) return;
  const moment = stepping.moments[Math.min(number, stepping.outline.count)];
  showPanes([...contents.slice(0, -1), stepping.pane]);
  transport.setOutline(stepping.outline);
  transport.setStep(moment.step);
  transport.showMoment(moment);
  pair.main.setMoment(moment.marks);
  if (moment.marks.focusNodes.length) pair.bringIntoView(moment.marks.focusNodes.slice(0, 3));
  showTables(tables, moment.tables, selectNode);
}

bindKey("Pipeline", [",", "PageUp"], "Previous stage", () => showScene(shown - 1));
bindKey("Pipeline", [".", "PageDown"], "Next stage", () => showScene(shown + 1));
bindKey("Pipeline", ["f"], "Fit", () => pair.fit());
showScene(Math.min(opening, scenes.length - 1));
