/** The code of the two panes, which folds, scrolls and is searched as one. It needs no server. */
/** @import { Rows } from "./rows.js" */

import { debounced, element } from "../shell/dom.js";
import { CodePane } from "./code_pane.js";

export const SIDES = ["before", "after"];
const LOOK_AHEAD = 80;

export class CodePair {
  /** @type {Rows | null} */ rows = null;
  /** Whether the right-hand picture is of a pass midway, which the code cannot be. */ isDuring = false;

  #isLoading = false;
  #matches = [];
  #match = -1;
  #query = "";
  #focusNodes = null;

  /**
   * @param {{section: HTMLElement}[]} slots A PanePair's.
   * @param {object} handlers
   * @param {(side: number, isCode: boolean) => void} handlers.onSwitch
   * @param {(ids: string | number | number[]) => void} handlers.onSelect
   * @param {(spelled: string) => void} [handlers.onFold] Gets the folded rows, or a word for them.
   */
  constructor(slots, { onSwitch, onSelect, onFold = () => {} }) {
    this.onFold = onFold;
    const actions = {
      select: onSelect,
      toggle: (row) => this.#toggle(row),
      foldAll: () => this.#foldAll(),
      find: debounced((text) => this.#find(text), 150),
      nextMatch: (by) => this.#nextMatch(by),
      nextChange: (by) => this.#nextChange(by),
      scrolled: (pane) => this.#scrolled(pane),
    };
    this.panes = slots.map(({ section }, index) => {
      const pane = new CodePane(actions, SIDES[index]);
      const choice = (title, isCode) => element("button", { onclick: () => onSwitch(index, isCode) }, title);
      pane.switch = element(
        "div.code-switch",
        { role: "group" },
        choice("Picture", false),
        choice("Code", true),
      );
      section.append(pane.switch, pane.element);
      return pane;
    });
  }

  get #shown() {
    return this.panes.filter((pane) => pane.rows);
  }

  /** @param {number[]} sides The indexes of the panes that show code in place of their picture. */
  arrange(sides) {
    this.panes.forEach((pane, side) => {
      const isCode = sides.includes(side);
      pane.element.hidden = !isCode;
      pane.element.parentElement.classList.toggle("shows-code", isCode);
      [...pane.switch.children].forEach((button, at) =>
        button.setAttribute("aria-pressed", Boolean(at) === isCode),
      );
      if (!isCode) pane.rows = null;
    });
    if (!sides.length) this.rows = null;
  }

  /** @param {number[]} sides @param {string} message Why there is no code. */
  fail(sides, message) {
    this.rows = null;
    for (const side of sides) Object.assign(this.panes[side], { rows: null, status: message }).draw();
  }

  /**
   * @param {Rows} rows
   * @param {number[]} sides
   * @param {{selection: number[][], selected: number[][]}} marks For each side, the selected nodes and their rows.
   */
  show(rows, sides, { selection, selected }) {
    this.rows = rows;
    sides.forEach((index, side) => {
      const pane = Object.assign(this.panes[index], { rows, side, selection: new Set(selection[side]) });
      pane.marked.selected = new Set(selected[side]);
      for (const button of pane.changeButtons) button.hidden = !rows.marks.trim();
    });
    this.#draw();
  }

  /** Marks the search's matches and the step's lines in rows that are new. */
  markAgain() {
    return Promise.all([this.#find(this.#query, false), this.followStep(this.#focusNodes)]);
  }

  /** Unfolds what hides a row, and shows it. @param {number} row */
  goTo(row) {
    const hiding = this.rows.hiding(row);
    if (hiding.length) this.#setFolds([...this.rows.folded].filter((each) => !hiding.includes(each)));
    this.scrollTo(row);
  }

  /** @param {number} [row] By default the first that has changed. */
  scrollTo(row = Math.max(0, this.rows.marks.search(/\S/))) {
    const [first] = this.#shown;
    for (const pane of this.#shown) pane.cursor = row;
    first.scrollTo(row);
    this.#scrolled(first);
  }

  /** One request at a time, so that dragging the scroll bar skips what it passes. */
  async loadInView() {
    if (this.#isLoading) return;
    this.#isLoading = true;
    for (let held = this.rows; held && this.#shown.length; held = this.rows) {
      const [pane, lacks] = [this.#shown[0], (row) => !held.texts.has(row)];
      if (!pane.inView().shown.some(lacks)) break;
      if (!(await held.load(pane.inView(LOOK_AHEAD).shown.filter(lacks))) && held === this.rows) break;
      this.#draw();
    }
    this.#isLoading = false;
  }

  /** Marks the lines of the nodes that the debugger's step is about. @param {number[] | null} nodes */
  async followStep(nodes) {
    this.#focusNodes = nodes;
    const held = this.rows;
    if (!held) return;
    const found = nodes?.length ? await held.find({ nodes }) : [[], []];
    if (held !== this.rows || nodes !== this.#focusNodes) return;
    for (const pane of this.#shown) pane.marked.stepped = new Set(found[pane.side]);
    const row = found.findLast((side) => side.length)?.[0];
    if (row !== undefined) this.scrollTo(row);
    this.#showStatus();
    this.#draw();
  }

  /** @param {Iterable<number>} folded @param {string} [word] What the URL says for them. */
  #setFolds(folded, word) {
    this.rows.fold(folded);
    this.onFold(word ?? [...this.rows.folded].join(","));
    this.#draw();
    this.loadInView();
  }

  #toggle(row) {
    const { folded } = this.rows;
    this.#setFolds(folded.has(row) ? [...folded].filter((each) => each !== row) : [...folded, row]);
  }

  /** In a diff, what has a change in it stays open. */
  #foldAll() {
    if (!this.rows) return;
    const isDiff = Boolean(this.rows.marks.trim());
    if (this.rows.folded.size) this.#setFolds([]);
    else this.#setFolds(this.rows.headings(isDiff), isDiff ? "unchanged" : "all");
  }

  /** @param {CodePane} moved */
  #scrolled(moved) {
    if (!moved.rows) return;
    const { scrollTop, scrollLeft } = moved.scroller;
    for (const { scroller } of this.#shown)
      if (scroller !== moved.scroller) Object.assign(scroller, { scrollTop, scrollLeft });
    this.#draw();
    this.loadInView();
  }

  #draw() {
    for (const pane of this.#shown) pane.draw();
  }

  async #find(text, moves = true) {
    this.#query = text;
    for (const pane of this.panes) if (pane.input !== document.activeElement) pane.input.value = text;
    const held = this.rows;
    const found = text.trim() && held ? await held.find({ text: text.trim() }) : [[], []];
    if (this.#query !== text || held !== this.rows || !held) return;
    for (const pane of this.#shown) pane.marked.found = new Set(found[pane.side]);
    [this.#matches, this.#match] = [[...new Set(found.flat())].sort((a, b) => a - b), -1];
    if (moves) this.#nextMatch(1);
    this.#showStatus();
    this.#draw();
  }

  #nextMatch(by) {
    const { length } = this.#matches;
    if (!length) return;
    this.#match = (Math.max(this.#match + by, -1) + length) % length;
    this.goTo(this.#matches[this.#match]);
    this.#showStatus();
  }

  /** To the start of the next run of changed rows, going round at the ends. */
  #nextChange(by) {
    const starts = [...this.rows.marks.matchAll(/\S+/g)].map(({ index }) => index);
    const { cursor } = this.#shown[0];
    const next = by > 0 ? starts.find((row) => row > cursor) : starts.findLast((row) => row < cursor);
    this.goTo(next ?? starts.at(by > 0 ? 0 : -1));
  }

  #showStatus() {
    const { length } = this.#matches;
    const found = length ? `${Math.max(this.#match, 0) + 1} of ${length.toLocaleString("en")}` : "No match";
    for (const pane of this.#shown) {
      const note =
        this.isDuring && pane === this.panes[1] ? "The code is that of the finished pass" : this.rows.summary;
      pane.status = this.#query.trim() ? found : note;
    }
  }
}
