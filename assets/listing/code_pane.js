/** One side of the listing. Only the rows in view are in the document. */
/** @import { Line, Rows } from "./rows.js" */

import { element, iconButton } from "../shell/dom.js";

export const ROW_HEIGHT = 19;
const SPARE_ROWS = 12;
const SPARE_CHARACTERS = 90;
const MARKS = {
  "+": ["added", "+", "Added"],
  "-": ["removed", "−", "Removed"],
  "~": ["changed", "~", "Changed"],
  "!": ["changed", "!", "The same code, but an op or an attribute that it does not show has changed"],
  ">": ["moved", "›", "The same code, moved into or out of a loop or a branch"],
};

/**
 * @typedef {object} Actions
 * @property {(ids: string | number, row: number) => void} select
 * @property {(row: number) => void} toggle
 * @property {() => void} foldAll
 * @property {(text: string) => void} find
 * @property {(by: number) => void} nextMatch
 * @property {(by: number) => void} nextChange
 * @property {(pane: CodePane) => void} scrolled
 */

export class CodePane {
  /** @type {Rows | null} */ rows = null;
  side = 0;
  /** Rows by what marks them. @type {Record<string, Set<number>>} */
  marked = { selected: new Set(), found: new Set(), stepped: new Set() };
  /** The selected nodes. @type {Set<number>} */ selection = new Set();
  /** The row that the keyboard moves from. */ cursor = 0;

  #page = element("div.code-page");
  #sheet = element("div.code-sheet", {}, this.#page);
  #status = element("span.code-status", { role: "status" });

  /** @param {Actions} actions @param {string} side */
  constructor(actions, side) {
    this.actions = actions;
    this.input = element("input", {
      type: "search",
      placeholder: "Find in the code",
      "aria-label": `Find in the code ${side}`,
      spellcheck: "false",
      oninput: () => actions.find(this.input.value),
      onkeydown: (event) => event.key === "Enter" && actions.nextMatch(event.shiftKey ? -1 : 1),
    });
    this.changeButtons = [
      iconButton("↑", "Previous changed line", () => actions.nextChange(-1)),
      iconButton("↓", "Next changed line", () => actions.nextChange(1)),
    ];
    this.scroller = element(
      "div.code-scroller",
      {
        tabindex: 0,
        role: "group",
        "aria-label": `The code ${side}. J and K move between lines, and Enter folds and unfolds.`,
        onscroll: () => actions.scrolled(this),
        onkeydown: (event) => this.#onKey(event),
      },
      this.#sheet,
    );
    const fold = element(
      "button.button",
      { title: "Fold or unfold every block", onclick: actions.foldAll },
      "Fold",
    );
    const bar = element("div.code-bar", {}, this.input, this.#status, ...this.changeButtons, fold);
    this.element = element("div.code-pane", { hidden: "" }, this.scroller, bar);
    new ResizeObserver(() => actions.scrolled(this)).observe(this.scroller);
  }

  /** @param {string} text */
  set status(text) {
    this.#status.textContent = this.#status.title = text;
  }

  /** The rows in view, and a few on either side. @param {number} [spare] */
  inView(spare = SPARE_ROWS) {
    const { scrollTop, clientHeight } = this.scroller;
    const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - spare);
    const end = Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT) + spare;
    return { first, shown: this.rows?.visible.slice(first, end) ?? [] };
  }

  draw() {
    if (!this.rows) return this.#page.replaceChildren();
    const { visible, widest, marks } = this.rows;
    this.#sheet.style.height = `${visible.length * ROW_HEIGHT}px`;
    this.#sheet.style.width = `${Math.max(...widest) + SPARE_CHARACTERS}ch`;
    this.#sheet.style.setProperty("--digits", String(marks.length).length);
    const { first, shown } = this.inView();
    this.#page.style.transform = `translateY(${first * ROW_HEIGHT}px)`;
    this.#page.replaceChildren(...shown.map((row) => this.#row(row)));
  }

  /** @param {number} row */
  scrollTo(row) {
    const top = this.rows.placeOf(row) * ROW_HEIGHT;
    const { scrollTop, clientHeight } = this.scroller;
    if (top < scrollTop || top + 2 * ROW_HEIGHT > scrollTop + clientHeight)
      this.scroller.scrollTop = top - clientHeight / 3;
  }

  /** @param {number} row */
  #row(row) {
    const { rows, side } = this;
    const [depth, line] = [rows.depths[side][row], rows.texts.get(row)?.[side]];
    const made = element(depth < 0 ? "div.code-row.absent" : "div.code-row", { "data-row": row });
    if (!line) return made;
    const [isFolded, end] = [rows.folded.has(row), rows.endOf(row)];
    for (const [name, marked] of Object.entries(this.marked)) {
      const hides = isFolded && [...marked].some((other) => other > row && other < end);
      made.classList.toggle(name, marked.has(row) || hides);
    }
    const hidesChange = isFolded && rows.marks.slice(row + 1, end).trim();
    const [tone, sign, meaning] = MARKS[rows.marks[row].trim() || (hidesChange && "~")] ?? [];
    if (tone) made.classList.add(tone);
    made.onclick = () => line.node !== null && getSelection().isCollapsed && this.#choose(line.node, row);
    made.append(
      this.#gutter(row, line, element("span.sign", { title: meaning }, sign ?? "")),
      element("code", { style: `--depth: ${depth}` }, ...line.tokens.map((each) => this.#token(each, row))),
      isFolded ? element("span.code-hidden", {}, `${(end - row - 1).toLocaleString("en")} more`) : "",
      line.types ? element("span.code-types", {}, line.types) : "",
      line.remark ? element("span.code-remark", { title: line.remark }, `# ${line.remark}`) : "",
    );
    return made;
  }

  /** @param {number} row @param {Line} line @param {HTMLElement} sign */
  #gutter(row, line, sign) {
    const only = (action) => (event) => {
      event.stopPropagation();
      action();
    };
    const isFolded = this.rows.folded.has(row);
    const label = `${isFolded ? "Unfold" : "Fold"} line ${line.number}`;
    const toggle = { tabindex: -1, "aria-label": label, onclick: only(() => this.actions.toggle(row)) };
    const number = {
      title: "Select every node of this line",
      onclick: only(() => this.#choose(line.nodes, row)),
    };
    return element(
      "span.code-gutter",
      {},
      element("span.number", number, String(line.number)),
      sign,
      this.rows.canFold(row) ? element("button.fold", toggle, isFolded ? "▸" : "▾") : element("span.fold"),
    );
  }

  /** @param {Line["tokens"][number]} token @param {number} row */
  #token([text, kind, node, name], row) {
    if (!kind) return text;
    const made = element(`span.${kind}`, { title: name }, text);
    if (node === undefined) return made;
    made.classList.toggle("chosen", kind !== "op" && this.selection.has(node));
    made.onclick = (event) => {
      event.stopPropagation();
      this.#choose(node, row);
    };
    return made;
  }

  /** @param {string | number} ids @param {number} row */
  #choose(ids, row) {
    this.cursor = row;
    this.actions.select(ids, row);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const by = { j: 1, k: -1 }[event.key];
    if (!this.rows || event.ctrlKey || event.metaKey || !(by || event.key === "Enter")) return;
    event.preventDefault();
    event.stopPropagation();
    if (!by) return this.actions.toggle(this.cursor);
    const { visible, depths, texts } = this.rows;
    let place = this.rows.placeOf(this.cursor) + by;
    while (depths[this.side][visible[place]] < 0) place += by;
    const row = visible[place];
    if (row === undefined) return;
    this.scrollTo(row);
    this.#choose(texts.get(row)?.[this.side]?.node ?? "", row);
  }
}
