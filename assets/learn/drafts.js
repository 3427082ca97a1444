/**
 * The learner's own programs, kept in the browser, so that no lesson, example or reload loses one.
 * The URL has only the last text that compiled; its `draft` names the entry here with the rest.
 */

import { newTicket } from "../shell/api.js";
import { ifStorageAllows } from "../shell/dom.js";
import { go, onChange, state } from "../shell/state.js";

/**
 * @typedef {object} Draft
 * @property {string} id
 * @property {string} text What the editor held.
 * @property {string} program The last text that compiled.
 * @property {string} learn `playground`, or `playground/NAME` for a lesson's exercise.
 * @property {string} [form]
 * @property {string} [passes]
 * @property {number} time
 */

const STORED = "passlens-drafts-1";
const MOST_KEPT = 30;
/** @type {Draft[]} */
let inMemory = [];
let isStored = true;

function isDraft(entry) {
  return [entry?.id, entry?.text, entry?.program].every((field) => typeof field === "string");
}

/** @returns {Draft[]} The newest first. Another tab may have added some. */
export function drafts() {
  const stored = ifStorageAllows(() => JSON.parse(localStorage.getItem(STORED)).filter(isDraft));
  return stored && !(inMemory[0]?.time > (stored[0]?.time ?? 0)) ? stored : inMemory;
}

/** The draft that the URL names, unless it has moved on since: then this is an old link or an old page. */
export function currentDraft() {
  return drafts().find(({ id, program }) => id === state.draft && program === state.program);
}

/**
 * Saves the editor's text in the current draft, or in a new one.
 * @param {string} text
 * @param {string} [program] The text that is about to become the URL's.
 */
export function keep(text, program = state.program) {
  const { form, passes } = state;
  const learn = state.learn?.startsWith("playground") ? state.learn : "playground";
  const id = (currentDraft() ?? drafts().find((each) => each.text === text))?.id ?? newTicket().split("-")[0];
  const others = drafts().filter((each) => each.id !== id);
  inMemory = [{ id, text, program, learn, form, passes, time: Date.now() }, ...others].slice(0, MOST_KEPT);
  isStored = ifStorageAllows(() => localStorage.setItem(STORED, JSON.stringify(inMemory)) ?? true) ?? false;
  if (state.draft !== id) go({ draft: id }, { quiet: true });
}

/** @param {Draft} draft @returns {import("../shell/state.js").Changes} */
export function parametersOf({ id, program, form, passes }) {
  return { draft: id, program, form, passes };
}

/** The server asks for `last` when it opens the playground, since it cannot know what was written here. */
function openLast() {
  if (state.draft !== "last") return;
  const last = drafts().find(({ learn }) => learn === "playground") ?? drafts()[0];
  go(last ? parametersOf(last) : { draft: null }, { replace: true });
}

/** Without storage, only the URL's program outlives the page. */
function askBeforeLosingDrafts(event) {
  if (!isStored && inMemory.some(({ text }) => text.trimEnd() !== state.program?.trimEnd()))
    event.preventDefault();
}

export function startDrafts() {
  addEventListener("beforeunload", askBeforeLosingDrafts);
  const isOwn =
    (state.graph ?? "program:") === "program:" &&
    state.program &&
    (state.learn ?? "playground") === "playground";
  // A program that came in a link is the learner's too.
  if (isOwn && state.draft !== "last" && !currentDraft()) keep(state.program.trimEnd());
  openLast();
  onChange((changed) => {
    openLast();
    const draft = changed.some((name) => ["form", "passes"].includes(name)) && currentDraft();
    if (draft) keep(draft.text);
  });
}
