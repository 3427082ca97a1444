/** The exported page's code, from listings that are inside the file. */

import { CodePair } from "../listing/code_pair.js";
import { Rows } from "../listing/rows.js";

class HeldRows extends Rows {
  constructor(listing) {
    super(listing);
    this.texts = new Map(listing.texts.entries());
  }

  find({ text, nodes }) {
    const [wanted, ids] = [text?.toLowerCase(), new Set(nodes)];
    const words = ({ tokens }) => [
      tokens.map(([code]) => code).join(""),
      ...tokens.map((each) => each[3] ?? ""),
    ];
    const isHit = (line) =>
      text
        ? words(line).some((each) => each.toLowerCase().includes(wanted))
        : line.nodes.some((id) => ids.has(id));
    return this.depths.map((_, side) =>
      [...this.texts].flatMap(([row, lines]) => (lines[side] && isHit(lines[side]) ? [row] : [])),
    );
  }
}

/** Both panes show code, or neither does. */
export class Listing {
  #rows = null;
  #selection = [];

  /**
   * @param {import("../shell/pane_pair.js").PanePair} pair
   * @param {boolean} isOn
   * @param {(ids: number[]) => void} onSelect
   */
  constructor(pair, isOn, onSelect) {
    this.isOn = isOn;
    this.code = new CodePair(pair.slots, {
      onSwitch: (_, isCode) => this.turn(isCode),
      onSelect: (ids) => onSelect([ids].flat().filter(Number.isInteger)),
    });
  }

  /** @param {any} listing None for a graph that is too large. */
  show(listing) {
    this.#rows = listing ? new HeldRows(listing) : null;
    for (const pane of this.code.panes) pane.switch.hidden = !listing;
    this.turn(this.isOn);
  }

  /** @param {boolean} isOn */
  turn(isOn) {
    this.isOn = isOn;
    this.code.arrange(this.#sides);
    if (!this.#sides.length) return;
    this.select(this.#selection);
    this.code.scrollTo();
    this.code.markAgain();
  }

  /** @param {number[]} nodes */
  select(nodes) {
    this.#selection = nodes;
    if (!this.#sides.length) return;
    const selected = this.#rows.find({ nodes });
    this.code.show(this.#rows, this.#sides, { selection: [nodes, nodes], selected });
  }

  get #sides() {
    return this.isOn && this.#rows ? [0, 1].slice(-this.#rows.depths.length) : [];
  }
}
