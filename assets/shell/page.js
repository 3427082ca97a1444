/** Keeps the page in step with the state: asks the server what to show, and tells whoever draws it. */

import { api, newTicket } from "./api.js";
import { ifStorageAllows } from "./dom.js";
import { dismiss, tell } from "./messages.js";
import { frameIsMounted, isOpening, serverIsReady } from "./opening.js";
import { watched } from "./progress.js";
import { go, isFromAddress, onChange, restore, state } from "./state.js";

/**
 * What routes/page.py answers, with the pictures and the outline filled in.
 * @typedef {object} Page
 * @property {string} subject Changes with the graph, the pipeline or the stage.
 * @property {number} stage
 * @property {number} stageCount
 * @property {number[] | null} span If the panes show a pass of several stages, those that change something.
 * @property {number[]} listed The stages that the arrows visit.
 * @property {string[]} specs The user's own passes.
 * @property {{key: string, title: string, size: number, picture: any, selection: number[], reveal: number[]}[]} panes
 * @property {{key: string, step: number, outline: any} | null} timeline
 * @property {{name: string, title: string, dock: string, uses: string[], badge: string}[]} panels
 */

/** The server has no say in these. */
const LOCAL = ["main", "explore", "inspect", "detail", "bottom", "left", "right", "dialog", "break"];
const PLUGIN_POLL = 700;

/** @type {{page: Page | null, panes: Page["panes"]}} At start-up, the panes arrive before the page. */
export const current = { page: null, panes: [] };
/** Fires `panes` and `page` (detail: the parameters that changed), `finished` (every stage has run) and `retried`. */
export const events = new EventTarget();

let request = null;
let lastGood = null;
let unseen = new Set();
let finishing = null;
/** The state that last failed for want of each upload, by its value of `graph`. */
const waiting = new Map();

/** @param {(page: Page, changed: string[]) => void} listener */
export function onPage(listener) {
  events.addEventListener("page", (event) => listener(current.page, event.detail));
  if (current.page) listener(current.page, []);
}

/** Asks the server again, and resolves once the answer is shown or a newer request has replaced it. */
export async function refresh() {
  request?.abandon();
  const held = [...current.panes, current.page?.timeline].filter(Boolean);
  const _have = held.map(({ key }) => key).join(",");
  const route = isOpening() ? "pictures" : "page";
  const mine = (request = watched((_ticket) => api(route, { _ticket, _have })));
  document.documentElement.dataset.busy = "";
  const page = await mine.result;
  if (request !== mine) return;
  if (page.go) return go(page.go, { replace: true });
  if (!current.page) {
    if (page.panes?.length) showPanes(page.panes, held, []);
    await (route === "pictures" ? serverIsReady : frameIsMounted);
    if (request !== mine) return;
    if (route === "pictures" && !page.cancelled) return refresh();
  }
  request = null;
  if (page.error || page.cancelled) fail(page);
  else show(page, held);
  if (!request) delete document.documentElement.dataset.busy;
}

function showPanes(panes, held, changed) {
  for (const pane of panes) pane.picture ??= held.find(({ key }) => key === pane.key).picture;
  current.panes = panes;
  events.dispatchEvent(new CustomEvent("panes", { detail: changed }));
}

function show(page, held) {
  if (page.timeline) page.timeline.outline ??= held.find(({ key }) => key === page.timeline.key).outline;
  if (page.graph !== current.page?.graph && lastGood) dismiss();
  // A link that names a graph and no stage opens on stage 1, so the overview has to be spelled out.
  const isSpelled = state.stage === "start" || (!state.stage && page.stage === 0 && page.stageCount > 0);
  go({ graph: page.graph, passes: page.passes, ...(isSpelled && { stage: page.stage }) }, { quiet: true });
  document.title = `${page.title} · passlens`;
  current.page = page;
  lastGood = { ...state };
  const changed = [...unseen];
  unseen = new Set();
  showPanes(page.panes, held, changed);
  events.dispatchEvent(new CustomEvent("page", { detail: changed }));
  finishPipeline(page);
}

/** What was on screen stays. With nothing on screen yet, fall back to the server's own first page. */
function fail({ error, lost }) {
  if (lost) waiting.set(lost, { ...state });
  // A link may hold an hour's work, and will do again once its file or its plug-in is back.
  const how = { keepAddress: Boolean(error) && (!lastGood || isFromAddress()) };
  if (lastGood) restore(lastGood, how);
  else if (state.passes && error && !lost) restore({ ...state, passes: "" }, how);
  else restore(Object.keys(state).length && error ? {} : { graph: "sample:tour" }, how);
  const title = lost && ifStorageAllows(() => sessionStorage.getItem(lost));
  if (error) tell(title ? `${error} The file was \`${title}\`.` : error);
}

/**
 * Returns to the work that was waiting for this upload.
 * @param {string} graph
 * @returns {boolean} Whether there was any.
 */
export function resume(graph) {
  const work = waiting.get(graph);
  if (!waiting.delete(graph)) return false;
  lastGood = null;
  dismiss();
  restore(work);
  retry();
  return true;
}

/** Asks again for the same page and panels, now that the server has a file that it lacked. */
export function retry() {
  events.dispatchEvent(new Event("retried"));
  refresh();
}

async function finishPipeline(page) {
  if (finishing?.pipeline === page.pipeline) return;
  if (finishing) api("cancel", { _of: finishing.ticket });
  finishing = null;
  if (page.finished) return;
  const mine = (finishing = { pipeline: page.pipeline, ticket: newTicket() });
  const { listed } = await api("finish", { _ticket: mine.ticket });
  if (finishing !== mine) return;
  finishing = null;
  if (listed && current.page.pipeline === page.pipeline) current.page.listed = listed;
  events.dispatchEvent(new Event("finished"));
}

/** A pass that a saved plug-in no longer defines leaves the pipeline, along with its results. */
async function followPlugins() {
  const { changes, message } = await api("surviving-passes", { _specs: current.page.specs.join("\0") });
  if (changes) go(changes, { quiet: true });
  await refresh();
  if (message) tell(message);
}

async function watchPlugins() {
  const { plugins } = await api("pulse");
  if (plugins && plugins !== current.page.plugins) await followPlugins();
  setTimeout(watchPlugins, PLUGIN_POLL);
}

export function start() {
  onChange((changed) => {
    const movesWithinRun = current.page?.timeline && state.step && !request;
    const remote = changed.filter((name) => !LOCAL.includes(name) && !(name === "step" && movesWithinRun));
    for (const name of remote) unseen.add(name);
    if (remote.length) refresh();
  });
  events.addEventListener("page", () => current.page.plugins && watchPlugins(), { once: true });
  refresh();
}
