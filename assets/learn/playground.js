/** Ties the editor to the page: its text becomes the graph, and its lines and the nodes mark each other. */

import { onMoment, playFromStart } from "../debugger/session.js";
import { api } from "../shell/api.js";
import { debounced, element, prose } from "../shell/dom.js";
import { spellIds } from "../shell/ids.js";
import { addAction } from "../shell/keys.js";
import { current, onPage } from "../shell/page.js";
import { panePair } from "../shell/panes.js";
import { go, onChange, state } from "../shell/state.js";
import { Editor } from "./editor.js";

const TYPING_PAUSE = 60;
/** Up to this many nodes, the whole graph can be read at once, so it is kept in view. */
const MOST_FITTED = 40;

const faultLine = element("p.message.error", { id: "program-fault", role: "status", hidden: "" });
export const box = element("div", { id: "program" });
export const editor = new Editor(box, {
  onEdit: debounced(compile, TYPING_PAUSE),
  onLines: selectLines,
  onRun: compileAndPlay,
  onLeave: () => document.getElementById("run-program")?.focus(),
});
box.append(faultLine);

/** The last text known to compile. The editor may hold a newer one, which the URL must not overwrite. */
let accepted = null;
let known = { subject: null, lines: {}, present: [] };
let stepNodes = [];

/** The graph changes only if the text compiles, so the last good one stays on show. */
async function compile() {
  const program = editor.text;
  const { fault, error, edited } = await api("compile", { program, _line: editor.line });
  if (program !== editor.text) return;
  showFault(error ? { reason: error } : fault);
  if (fault || error || program === accepted) return;
  accepted = program;
  // Node ids start afresh in each graph.
  go(
    { program, sel: null, reveal: spellIds(edited), only: null, break: null, folds: null, feed: null },
    { replace: true },
  );
}

async function compileAndPlay() {
  await compile();
  if (!faultLine.hidden) return;
  document.activeElement.blur(); // So that Space and the arrow keys reach the debugger.
  play();
}

function play() {
  playFromStart({ mode: "run" });
}

function showFault(fault) {
  editor.showFault(fault);
  faultLine.hidden = !fault;
  if (!fault) return;
  const kept = element("span.hint", {}, " The graph is still that of your last good version.");
  faultLine.replaceChildren(fault.line ? `Line ${fault.line}: ` : "", ...prose(`${fault.reason}.`), kept);
}

function selectLines(first, last) {
  if (editor.text.trimEnd() !== state.program?.trimEnd() || known.subject !== current.page.subject) return;
  const ids = known.present.filter((id) => first <= known.lines[id] && known.lines[id] <= last);
  const sel = spellIds(ids.sort((a, b) => a - b));
  if (sel !== (state.sel ?? "")) go({ sel, reveal: sel }, { replace: true });
}

/** The line of the step's own node while stepping, and otherwise those of the selection. */
function markLines() {
  const selected = state.sel ? current.page.panes.flatMap((pane) => pane.selection) : [];
  const ids = stepNodes.length ? stepNodes.slice(0, 1) : selected;
  const lines = known.subject === current.page.subject ? ids.map((id) => known.lines[id]) : [];
  editor.mark([...new Set(lines.filter(Boolean))]);
}

function keepInView() {
  if (!box.hidden && current.page?.panes.at(-1).size <= MOST_FITTED) panePair.main.viewpoint.reopen();
}

function followUrl() {
  const isLesson = Boolean(state.learn) && !state.learn.startsWith("playground");
  editor.setLocked(isLesson);
  if (!state.program || (state.program === accepted && !isLesson)) return;
  accepted = state.program;
  editor.load(accepted.trimEnd());
  showFault();
}

followUrl();
addAction("play-program", play);
// The debugger and the side panels come and go between the pages of a lesson.
new ResizeObserver(() => requestAnimationFrame(keepInView)).observe(document.getElementById("panes"));
onChange((changed) => changed.some((name) => ["program", "learn"].includes(name)) && followUrl());

onPage(async ({ subject, graph }, changed) => {
  if (graph !== "program:") return;
  if (changed.some((name) => ["program", "form", "learn"].includes(name))) keepInView();
  if (subject !== known.subject) {
    const answer = await api("lines");
    if (answer.lines && subject === current.page.subject) known = { subject, ...answer };
  }
  markLines();
});

onMoment((moment) => {
  stepNodes = moment?.marks.focusNodes ?? [];
  markLines();
});
