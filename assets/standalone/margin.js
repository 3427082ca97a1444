/** The program and the lesson's text, beside the exported page's picture. */

import { element } from "../shell/dom.js";

/** @param {string | [string, Record<string, string>, any[]]} part */
function built(part) {
  return typeof part === "string" ? part : element(part[0], part[1], ...part[2].map(built));
}

export class Margin {
  /**
   * @param {{program: string, lines: Record<number, number>, lesson: any[]}} content
   *   `lines` has each node's line, and `lesson` is a tree of elements.
   * @param {(ids: number[]) => void} onSelect
   */
  constructor({ program, lines, lesson }, onSelect) {
    this.lines = lines;
    const nodesOf = (line) => Object.keys(lines).flatMap((id) => (lines[id] === line ? [Number(id)] : []));
    const row = (text, at) => element("li", { onclick: () => onSelect(nodesOf(at + 1)) }, text || " ");
    this.rows = program ? program.trimEnd().split("\n").map(row) : [];
    this.element = element(
      "aside.side.left",
      { tabindex: 0, "aria-label": "Program and lesson", hidden: !(program || lesson.length) && "" },
      program ? element("ol", { id: "program" }, ...this.rows) : null,
      element("article", { id: "lesson" }, ...lesson.map(built)),
    );
  }

  /** @param {number[]} ids */
  mark(ids) {
    const marked = new Set(ids.map((id) => this.lines[id]));
    this.rows.forEach((row, at) => row.classList.toggle("marked-line", marked.has(at + 1)));
  }
}
