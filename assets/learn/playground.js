/** Ties the editor to the page: its text becomes the graph, and its lines and the nodes mark each other. */

import { onMoment, playFromStart } from "../debugger/session.js";
import { api } from "../shell/api.js";
import { debounced, element, prose } from "../shell/dom.js";
import { spellIds } from "../shell/ids.js";
import { addAction } from "../shell/keys.js";
import { current, onPage } from "../shell/page.js";
import { panePair } from "../shell/panes.js";
import { go, onChange, state } from "../shell/state.js";
import { currentDraft, drafts, keep, parametersOf } from "./drafts.js";
import { Editor } from "./editor.js";

const TYPING_PAUSE = 60;
/** Up to this many nodes, the whole graph can be read at once, so it is kept in view. */
const MOST_FITTED = 40;

/** These name nodes or give their values, so they mean nothing for another program. */
const OF_ONE_PROGRAM = [
  "sel",
  "only",
  "break",
  "folds",
  "feed",
  "fetch",
  "init",
  "choose",
  "arrays",
  "random",
];
const CLEARED = Object.fromEntries(OF_ONE_PROGRAM.map((name) => [name, null]));

const compileSoon = debounced(compile, TYPING_PAUSE);
const picker = element("select", { id: "drafts", "aria-label": "Your programs", onchange: openPicked });
const pickerRow = element("label.drafts", {}, "Your programs", picker);
const faultLine = element("p.message.error", { id: "program-fault", role: "status", hidden: "" });
export const box = element("div", { id: "program" });
export const editor = new Editor(box, {
  onEdit: () => {
    keep(editor.text);
    listDrafts();
    compileSoon();
  },
  onLines: selectLines,
  onRun: compileAndPlay,
  onLeave: () => document.getElementById("run-program")?.focus(),
});
box.append(faultLine, pickerRow);

let known = { subject: null, lines: {}, present: [] };
let stepNodes = [];

/**
 * The graph changes only if the text compiles, so the last good one stays on show.
 * @returns {Promise<boolean>} Whether the graph is now that of the editor's text.
 */
async function compile() {
  const program = editor.text;
  const { fault, error, edited } = await api("compile", { program, _line: editor.line });
  if (program !== editor.text) return false;
  showFault(error ? { reason: error } : fault);
  if (fault || error) return false;
  if (program.trimEnd() === state.program?.trimEnd()) return true;
  keep(program, program);
  go({ ...CLEARED, program, reveal: spellIds(edited) }, { replace: true });
  return true;
}

async function compileAndPlay() {
  if (!(await compile())) return editor.focus();
  // So that Space and the arrow keys reach the debugger.
  if (box.contains(document.activeElement)) document.activeElement.blur();
  playFromStart({ mode: "run" });
}

function showFault(fault) {
  editor.showFault(fault);
  faultLine.hidden = !fault;
  if (!fault) return;
  const kept = element(
    "span.hint",
    {},
    " Nothing runs until this is fixed. The picture is of your last good version.",
  );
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
  if (!state.program) return;
  const text = (!isLesson && currentDraft()?.text) || state.program.trimEnd();
  listDrafts();
  if (text === editor.text) return;
  editor.load(text);
  showFault();
  if (text.trimEnd() !== state.program.trimEnd()) compile(); // To mark its fault again.
}

/** The list shows only when it has a program other than the one in the editor. */
function listDrafts() {
  const [all, shown] = [drafts(), currentDraft()?.id];
  const options = all.map(({ id, text, time }) => {
    const when = new Date(time).toLocaleString([], { dateStyle: "short", timeStyle: "short" });
    return element("option", { value: id }, `${text.trim().split("\n")[0].slice(0, 32)} · ${when}`);
  });
  picker.replaceChildren(element("option", { value: "", hidden: "" }, "Choose one…"), ...options);
  picker.value = shown ?? "";
  pickerRow.hidden = !state.learn?.startsWith("playground") || all.every(({ id }) => id === shown);
}

function openPicked() {
  const draft = drafts().find(({ id }) => id === picker.value);
  if (draft)
    go({ ...CLEARED, ...parametersOf(draft), learn: draft.learn, stage: 0, reveal: null, mode: null });
}

followUrl();
addAction("play-program", compileAndPlay);
// The debugger and the side panels come and go between the pages of a lesson.
new ResizeObserver(() => requestAnimationFrame(keepInView)).observe(document.getElementById("panes"));
onChange((changed) => changed.some((name) => ["program", "learn", "draft"].includes(name)) && followUrl());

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
