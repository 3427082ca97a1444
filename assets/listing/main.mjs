/** Lets each pane show code in place of its picture, and keeps the code in step with the page. */

import { onMoment } from "../debugger/session.js";
import { api, passing } from "../shell/api.js";
import { debounced, element } from "../shell/dom.js";
import { spellIds } from "../shell/ids.js";
import { bindKey } from "../shell/keys.js";
import { current, onPage } from "../shell/page.js";
import { panePair } from "../shell/panes.js";
import { watched } from "../shell/progress.js";
import { go, onChange, state } from "../shell/state.js";
import { CodePane } from "./code_pane.js";
import { Rows } from "./rows.js";

const SIDES = ["before", "after"];
const LOOK_AHEAD = 80;
const LONGEST_FOLDS = 1500; // They travel in the URL.

/** @type {Rows | null} */
let rows = null;
let request = null;
let isLoading = false;
let matches = [];
let match = -1;
let query = "";
let focusNodes = null;
/** Changes when inferred shapes arrive. */
let typed;
/** The selection that a click in the code made, which must not move the code. */
let ownSelection = null;

const actions = { select, toggle, foldAll, find: debounced(find, 150), nextMatch, nextChange, scrolled };
const panes = panePair.slots.map(({ section }, index) => {
  const pane = new CodePane(actions, SIDES[index]);
  const choice = (title, isCode) => element("button", { onclick: () => choose(index, isCode) }, title);
  pane.switch = element("div.code-switch", { role: "group" }, choice("Picture", false), choice("Code", true));
  section.append(pane.switch, pane.element);
  return pane;
});

/** The indexes of the panes that show code. */
function codeSides() {
  const isAsked = (side) => state.code === "both" || state.code === SIDES[side];
  return [0, 1].filter((side) => isAsked(side) && !panePair.slots[side].section.hidden);
}

function shownPanes() {
  return panes.filter((pane) => pane.rows);
}

function choose(side, isCode) {
  const other = panePair.slots[0].section.hidden ? isCode : codeSides().includes(1 - side);
  go({
    code: isCode && other ? "both" : isCode ? SIDES[side] : other ? SIDES[1 - side] : null,
    folded: null,
  });
}

/** @param {string[]} changed */
async function refresh(changed = []) {
  const sides = codeSides();
  panes.forEach((pane, side) => {
    const isCode = sides.includes(side);
    pane.element.hidden = !isCode;
    pane.element.parentElement.classList.toggle("shows-code", isCode);
    [...pane.switch.children].forEach((button, at) =>
      button.setAttribute("aria-pressed", Boolean(at) === isCode),
    );
    if (!isCode) pane.rows = null;
  });
  request?.abandon();
  request = null;
  delete document.documentElement.dataset.listing;
  if (!sides.length) return (rows = null);
  const _sides = sides.length > 1 ? "both" : SIDES[sides[0]];
  const mine = (request = watched((_ticket) => api("listing", { _ticket, _sides, _have: rows?.key })));
  document.documentElement.dataset.listing = "";
  const answer = await mine.result;
  if (request !== mine) return;
  request = null;
  if (answer.key) await show(answer, sides, _sides, changed);
  else fail(sides, answer.error ?? "Cancelled");
  if (!request) delete document.documentElement.dataset.listing;
}

function fail(sides, message) {
  rows = null;
  for (const pane of sides.map((side) => panes[side])) Object.assign(pane, { rows, status: message }).draw();
}

async function show(answer, sides, spelled, changed) {
  const isNew = Boolean(answer.marks);
  if (isNew) rows = new Rows(answer, spelled);
  if (typed !== passing._typed) rows.texts.clear();
  typed = passing._typed;
  if (isNew || changed.includes("folded")) rows.fold(foldedInUrl());
  sides.forEach((index, side) => {
    const pane = Object.assign(panes[index], { rows, side, selection: new Set(answer.selection[side]) });
    pane.marked.selected = new Set(answer.selected[side]);
    for (const button of pane.changeButtons) button.hidden = !rows.marks.trim();
  });
  draw();
  const [selected] = answer.selected.flat().sort((a, b) => a - b);
  const isOwn = ownSelection === (state.sel ?? "") && !isNew;
  if (changed.includes("reveal") && answer.reveal.length && !isOwn) goTo(answer.reveal[0]);
  else if ((isNew || changed.includes("sel")) && selected !== undefined && !isOwn) goTo(selected);
  else if (isNew) scrollTo(Math.max(0, rows.marks.search(/\S/)));
  if (isNew) await Promise.all([find(query, false), followStep()]);
  await loadInView();
}

function foldedInUrl() {
  if (state.folded === "all" || state.folded === "unchanged") return rows.headings(state.folded !== "all");
  return (state.folded ?? "").split(",").filter(Boolean).map(Number);
}

/** @param {Iterable<number>} folded @param {string} [word] What the URL says for them. */
function setFolds(folded, word) {
  rows.fold(folded);
  const spelled = word ?? [...rows.folded].join(",");
  go({ folded: spelled.length > LONGEST_FOLDS ? "all" : spelled }, { quiet: true });
  draw();
  loadInView();
}

function toggle(row) {
  setFolds(rows.folded.has(row) ? [...rows.folded].filter((each) => each !== row) : [...rows.folded, row]);
}

/** In a diff, what has a change in it stays open. */
function foldAll() {
  if (!rows) return;
  const isDiff = Boolean(rows.marks.trim());
  if (rows.folded.size) setFolds([]);
  else setFolds(rows.headings(isDiff), isDiff ? "unchanged" : "all");
}

function select(ids) {
  ownSelection = String(ids);
  go({ sel: ids, reveal: ownSelection.split(/[,-]/)[0] }, { replace: true });
}

/** Unfolds what hides a row, and shows it. @param {number} row */
function goTo(row) {
  const hiding = rows.hiding(row);
  if (hiding.length) setFolds([...rows.folded].filter((each) => !hiding.includes(each)));
  scrollTo(row);
}

function scrollTo(row) {
  const [first] = shownPanes();
  for (const pane of shownPanes()) pane.cursor = row;
  first.scrollTo(row);
  scrolled(first);
}

/** @param {CodePane} moved */
function scrolled(moved) {
  if (!moved.rows) return;
  const { scrollTop, scrollLeft } = moved.scroller;
  for (const { scroller } of shownPanes())
    if (scroller !== moved.scroller) Object.assign(scroller, { scrollTop, scrollLeft });
  draw();
  loadInView();
}

function draw() {
  for (const pane of shownPanes()) pane.draw();
}

/** One request at a time, so that dragging the scroll bar skips what it passes. */
async function loadInView() {
  if (isLoading) return;
  isLoading = true;
  for (let held = rows; held && shownPanes().length; held = rows) {
    const [pane, lacks] = [shownPanes()[0], (row) => !held.texts.has(row)];
    if (!pane.inView().shown.some(lacks)) break;
    if (!(await held.load(pane.inView(LOOK_AHEAD).shown.filter(lacks))) && held === rows) break;
    draw();
  }
  isLoading = false;
}

async function find(text, moves = true) {
  query = text;
  for (const pane of panes) if (pane.input !== document.activeElement) pane.input.value = text;
  const held = rows;
  const found = text.trim() && held ? await held.find({ _text: text.trim() }) : [[], []];
  if (query !== text || held !== rows || !rows) return;
  for (const pane of shownPanes()) pane.marked.found = new Set(found[pane.side]);
  [matches, match] = [[...new Set(found.flat())].sort((a, b) => a - b), -1];
  if (moves && matches.length) nextMatch(1);
  showStatus();
  draw();
}

function nextMatch(by) {
  if (!matches.length) return;
  match = (Math.max(match + by, -1) + matches.length) % matches.length;
  goTo(matches[match]);
  showStatus();
}

/** To the start of the next run of changed rows, going round at the ends. */
function nextChange(by) {
  const starts = [...rows.marks.matchAll(/\S+/g)].map(({ index }) => index);
  const { cursor } = shownPanes()[0];
  const next = by > 0 ? starts.find((row) => row > cursor) : starts.findLast((row) => row < cursor);
  goTo(next ?? starts.at(by > 0 ? 0 : -1));
}

function showStatus() {
  const found = matches.length
    ? `${Math.max(match, 0) + 1} of ${matches.length.toLocaleString("en")}`
    : "No match";
  const isDuring = current.panes.at(-1)?.title === "During";
  for (const pane of shownPanes()) {
    const note = isDuring && pane === panes[1] ? "The code is that of the finished pass" : rows.summary;
    pane.status = query.trim() ? found : note;
  }
}

/** Marks the lines of the nodes that the debugger's step is about. */
async function followStep() {
  const [held, wanted] = [rows, focusNodes];
  if (!held) return;
  const found = wanted?.length ? await held.find({ _nodes: spellIds(wanted) }) : [[], []];
  if (held !== rows || wanted !== focusNodes) return;
  for (const pane of shownPanes()) pane.marked.stepped = new Set(found[pane.side]);
  const row = found.findLast((side) => side.length)?.[0];
  if (row !== undefined) scrollTo(row);
  showStatus();
  draw();
}

onMoment((moment) => {
  focusNodes = moment?.marks.focusNodes ?? null;
  followStep();
});
onPage((_, changed) => refresh(changed));
onChange((changed) => {
  if (changed.includes("sel") && state.sel !== ownSelection) ownSelection = null;
  if (
    state.folded &&
    !changed.includes("folded") &&
    changed.some((name) => ["stage", "passes"].includes(name))
  )
    go({ folded: null }, { quiet: true });
});
bindKey("Picture", ["y"], "Code or picture", () => go({ code: state.code ? null : "both", folded: null }));
