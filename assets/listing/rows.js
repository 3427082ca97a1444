/** The rows that the code panes share: which are folded away, and the text of those that have been in view. */

/**
 * What views/listing/table.py gives for one side of a row.
 * @typedef {object} Line
 * @property {number} number
 * @property {[string, string, number?, string?][]} tokens text, kind, node, the node's name
 * @property {string} types
 * @property {string} remark
 * @property {number | null} node
 * @property {string | number[]} nodes
 */

/** A subclass adds `find({text})` and `find({nodes})`, which resolve to the rows of each side. */
export class Rows {
  /** @type {Map<number, (Line | null)[]>} */ texts = new Map();
  /** @type {Set<number>} */ folded = new Set();
  /** The rows that no fold hides, in order. @type {number[]} */ visible = [];

  /**
   * @param {{key: string, depths: number[][], marks: string, widest: number[], summary: string}} table
   *   A depth is -1 where a side has no line.
   */
  constructor({ key, depths, marks, widest, summary }) {
    Object.assign(this, { key, depths, marks, widest, summary });
    this.ends = depths.map(blockEnds);
    this.fold([]);
  }

  /** The row after those that folding this one hides. @param {number} row */
  endOf(row) {
    const ends = this.ends.filter((_, side) => this.depths[side][row] >= 0).map((ends) => ends[row]);
    return Math.max(row + 1, Math.min(...ends));
  }

  /** @param {number} row */
  canFold(row) {
    return this.endOf(row) > row + 1;
  }

  /** @param {Iterable<number>} rows */
  fold(rows) {
    this.folded = new Set([...rows].filter((row) => row < this.marks.length && this.canFold(row)));
    this.visible = [];
    for (let row = 0; row < this.marks.length; row = this.folded.has(row) ? this.endOf(row) : row + 1)
      this.visible.push(row);
  }

  /** Every heading, or only those with no change under them. @param {boolean} isUnchangedOnly */
  headings(isUnchangedOnly) {
    const found = [];
    for (let row = 0; row < this.marks.length; row++) {
      if (!this.canFold(row) || (row === 0 && !isUnchangedOnly)) continue;
      if (!isUnchangedOnly) found.push(row);
      else if (!this.marks.slice(row + 1, this.endOf(row)).trim()) {
        found.push(row);
        row = this.endOf(row) - 1;
      }
    }
    return found;
  }

  /** Where a row is among the visible ones, or where the heading that hides it is. @param {number} row */
  placeOf(row) {
    let [low, high] = [0, this.visible.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.visible[middle] <= row) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  /** The folded headings around a row. @param {number} row */
  hiding(row) {
    return [...this.folded].filter((heading) => heading < row && row < this.endOf(heading));
  }

  /** Fetches rows into `texts`. @type {(rows: number[]) => Promise<boolean>} Whether any came. */
  async load() {
    return false;
  }
}

/** For each row, the row after the last line that is indented under it. @param {number[]} depths */
function blockEnds(depths) {
  const [ends, open] = [new Int32Array(depths.length), []];
  let last = -1;
  depths.forEach((depth, row) => {
    if (depth < 0) return;
    while (open.length && depths[open.at(-1)] >= depth) ends[open.pop()] = last + 1;
    open.push(row);
    last = row;
  });
  for (const row of open) ends[row] = last + 1;
  return ends;
}
