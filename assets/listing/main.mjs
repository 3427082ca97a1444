/** Lets each pane show code in place of its picture, and keeps the code in step with the page. */

import { onMoment } from "../debugger/session.js";
import { api, passing } from "../shell/api.js";
import { spellIds } from "../shell/ids.js";
import { bindKey } from "../shell/keys.js";
import { current, onPage } from "../shell/page.js";
import { panePair } from "../shell/panes.js";
import { watched } from "../shell/progress.js";
import { go, onChange, state } from "../shell/state.js";
import { CodePair, SIDES } from "./code_pair.js";
import { Rows } from "./rows.js";

const LONGEST_FOLDS = 1500; // They travel in the URL.
const MOST_KEPT = 5000;

/** Rows whose text the server sends as they come into view. */
class ServedRows extends Rows {
  /** @param {any} outline @param {string} sides */
  constructor(outline, sides) {
    super(outline);
    this.sides = sides;
  }

  async load(rows) {
    const { key, rows: lines } = await api("listing-rows", { _sides: this.sides, _rows: spellIds(rows) });
    if (key !== this.key) return false;
    if (this.texts.size > MOST_KEPT) this.texts.clear();
    for (const [row, sides] of Object.entries(lines)) this.texts.set(Number(row), sides);
    return true;
  }

  async find({ text, nodes = [] }) {
    const { key, rows } = await api("listing-find", {
      _sides: this.sides,
      _text: text,
      _nodes: spellIds(nodes),
    });
    return key === this.key ? rows : this.depths.map(() => []);
  }
}

let request = null;
/** Changes when inferred shapes arrive. */
let typed;
/** The selection that a click in the code made, which must not move the code. */
let ownSelection = null;

const code = new CodePair(panePair.slots, {
  onSwitch: choose,
  onSelect: select,
  onFold: (spelled) => go({ folded: spelled.length > LONGEST_FOLDS ? "all" : spelled }, { quiet: true }),
});

/** The indexes of the panes that show code. */
function codeSides() {
  const isAsked = (side) => state.code === "both" || state.code === SIDES[side];
  return [0, 1].filter((side) => isAsked(side) && !panePair.slots[side].section.hidden);
}

function choose(side, isCode) {
  const other = panePair.slots[0].section.hidden ? isCode : codeSides().includes(1 - side);
  go({
    code: isCode && other ? "both" : isCode ? SIDES[side] : other ? SIDES[1 - side] : null,
    folded: null,
  });
}

function select(ids) {
  ownSelection = String(ids);
  go({ sel: ids, reveal: ownSelection.split(/[,-]/)[0] }, { replace: true });
}

/** @param {string[]} changed */
async function refresh(changed = []) {
  const sides = codeSides();
  code.arrange(sides);
  code.isDuring = current.panes.at(-1)?.title === "During";
  request?.abandon();
  request = null;
  delete document.documentElement.dataset.listing;
  if (!sides.length) return;
  const _sides = sides.length > 1 ? "both" : SIDES[sides[0]];
  const mine = (request = watched((_ticket) => api("listing", { _ticket, _sides, _have: code.rows?.key })));
  document.documentElement.dataset.listing = "";
  const answer = await mine.result;
  if (request !== mine) return;
  request = null;
  if (answer.key) await show(answer, sides, _sides, changed);
  else code.fail(sides, answer.error ?? "Cancelled");
  if (!request) delete document.documentElement.dataset.listing;
}

async function show(answer, sides, spelled, changed) {
  const isNew = Boolean(answer.marks);
  const rows = isNew ? new ServedRows(answer, spelled) : code.rows;
  if (typed !== passing._typed) rows.texts.clear();
  typed = passing._typed;
  if (isNew || changed.includes("folded")) rows.fold(foldedInUrl(rows));
  code.show(rows, sides, answer);
  const [selected] = answer.selected.flat().sort((a, b) => a - b);
  const isOwn = ownSelection === (state.sel ?? "") && !isNew;
  if (changed.includes("reveal") && answer.reveal.length && !isOwn) code.goTo(answer.reveal[0]);
  else if ((isNew || changed.includes("sel")) && selected !== undefined && !isOwn) code.goTo(selected);
  else if (isNew) code.scrollTo();
  if (isNew) await code.markAgain();
  await code.loadInView();
}

/** @param {Rows} rows */
function foldedInUrl(rows) {
  if (state.folded === "all" || state.folded === "unchanged") return rows.headings(state.folded !== "all");
  return (state.folded ?? "").split(",").filter(Boolean).map(Number);
}

onMoment((moment) => code.followStep(moment?.marks.focusNodes ?? null));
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
