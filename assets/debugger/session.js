/** The debugger in the app: fetches the step that the URL names, and shows it. */

import { api } from "../shell/api.js";
import { mounted } from "../shell/dom.js";
import { tell } from "../shell/messages.js";
import { current, onPage, refresh } from "../shell/page.js";
import { panePair } from "../shell/panes.js";
import { go, onChange, state } from "../shell/state.js";
import { showTables } from "./tables.js";
import { Transport } from "./transport.js";

/** Groups opened for earlier steps stay open, up to this many nodes' worth, so that the picture holds still. */
const MOST_REVEALED = 160;

const tables = await mounted("panel-state");
const listeners = [];

export const transport = new Transport(await mounted("debugger"), {
  onSeek: (step) => go({ step }, { replace: true }),
  onOpen: startStepping,
  onClose: () => go({ step: null }),
  onNode: selectNode,
});

const status = document.documentElement.dataset;
let isStale = false;
/** @type {any} */
let shown = null;
/** @type {{key: string | null, answer: Promise<any>} | null} */
let asked = null;
let breakpoints = [];
let playsNext = false;

/** @param {(moment: any) => void} listener Gets each step shown, and null when the debugger closes. */
export function onMoment(listener) {
  listeners.push(listener);
}

/** @param {number[]} ids The nodes to mark as having a breakpoint. */
export function markBreakpoints(ids) {
  breakpoints = ids;
  showMarks();
}

function showMarks() {
  panePair.main.setMoment(shown || breakpoints.length ? { ...shown?.marks, breakpoints } : null);
}

/** @param {import("../shell/state.js").Changes} changes What opens the run that is to be played. */
export function playFromStart(changes) {
  playsNext = true;
  go({ ...changes, step: 0 });
  if (!("busy" in status)) fetchMoment();
}

function canStep() {
  return Boolean(current.page?.stage || state.mode);
}

/** From a model's overview, the keys lead into its first stage. */
function startStepping(step) {
  const stage = current.page?.span?.at(step === "end" ? -1 : 0);
  if (stage) go({ stage, step, detail: null });
  else if (canStep()) go({ step, detail: null });
  else if (current.page?.stageCount && state.main !== "learn") go({ stage: 1, step, detail: null });
}

function selectNode(id) {
  go({ sel: id, reveal: id }, { replace: true });
}

/** The last step asked for is kept, which is the next one once a step is on show. */
function momentAt(step) {
  const key = `${current.page.timeline.key} ${current.panes.at(-1).key} ${step}`;
  if (asked?.key !== key || "busy" in status) {
    const mine = (asked = { key: "busy" in status ? null : key, answer: api("step", { step }) });
    mine.answer.then((moment) => moment.marks || (mine.key = null));
  }
  return asked.answer;
}

/** One request at a time: while a key is held, the steps in between are skipped, not queued. */
async function fetchMoment() {
  isStale = true;
  if ("stepping" in status) return;
  status.stepping = "";
  while (isStale && current.page.timeline) {
    isStale = false;
    const { key } = current.page.timeline;
    const moment = await momentAt(state.step);
    if (key !== current.page.timeline?.key || "busy" in status) continue;
    if (moment.error) tell(moment.error);
    else await show(moment);
  }
  delete status.stepping;
}

async function show(moment) {
  const revealed = (state.stepped ?? "").split(",").filter(Boolean).map(Number);
  const hidden = moment.hidden.filter((id) => !revealed.includes(id));
  if (hidden.length && !isStale && moment.step !== shown?.step) {
    const stepped = [...new Set([...hidden, ...moment.soon, ...revealed])].slice(0, MOST_REVEALED);
    go({ stepped: stepped.join(",") }, { quiet: true }); // In the URL, so that a reload opens them again.
    return refresh(); // The new picture asks for this step again.
  }
  const hasMoved = moment.step !== shown?.step;
  const next = moment.step + (moment.step < shown?.step ? -1 : 1);
  if (!isStale && next >= 0 && next <= transport.outline.count) momentAt(next); // While this one is painted.
  shown = moment;
  if (!isStale) transport.setStep(moment.step);
  transport.showMoment(moment);
  showMarks();
  if (hasMoved && moment.marks.focusNodes.length) panePair.bringIntoView(moment.marks.focusNodes.slice(0, 3));
  showTables(tables, moment.tables, selectNode);
  status.step = moment.step;
  if (playsNext && moment.step === 0) {
    playsNext = false;
    transport.play();
  }
  for (const listener of listeners) listener(moment);
}

function close() {
  if (!shown) return;
  shown = null;
  showMarks();
  delete status.step;
  for (const listener of listeners) listener(null);
}

onPage(({ timeline }) => {
  transport.parent.hidden = !canStep();
  if (timeline?.outline !== transport.outline) close();
  transport.setOutline(timeline?.outline ?? null);
  if (!timeline) return;
  if (!/^\d+$/.test(state.step)) go({ step: timeline.step }, { quiet: true });
  transport.setStep(Math.min(Number(state.step), timeline.outline.count));
  fetchMoment();
});

onChange((changed) => {
  if (changed.includes("step") && state.step && current.page?.timeline) fetchMoment();
});
