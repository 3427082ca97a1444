/** Where each control leads from a step. */

/**
 * @typedef {object} Outline
 * @property {number} count Steps go from 0, before anything has happened, to this.
 * @property {number[]} depths How many phases are open around each step.
 * @property {number[]} edits The steps that change the graph.
 * @property {string[]} kinds
 * @property {{step: number, depth: number, text: string}[]} phases
 */

/**
 * The nearest of `steps` (ascending) beyond `from`, if any.
 * @param {number[]} steps
 * @param {number} from
 * @param {1 | -1} direction
 */
export function nearest(steps, from, direction) {
  return direction > 0 ? steps.find((step) => step > from) : steps.findLast((step) => step < from);
}

/** The first step beyond `from` that is inside no more than `depth` phases, or else the end. */
function atDepth({ depths, count }, from, direction, depth) {
  let step = from + direction;
  while (step > 0 && step < count && depths[step] > depth) step += direction;
  return step;
}

/** @type {Record<string, (outline: Outline, from: number, direction: 1 | -1) => number>} */
const MOVES = {
  step: (outline, from, direction) => from + direction,
  over: (outline, from, direction) => atDepth(outline, from, direction, outline.depths[from]),
  out: (outline, from, direction) => atDepth(outline, from, direction, outline.depths[from] - 1),
  edit: (outline, from, direction) => nearest(outline.edits, from, direction) ?? direction * Infinity,
  run: (outline, from, direction) => direction * Infinity,
};

/**
 * Every move stops early at a breakpoint, in either direction.
 * @param {keyof MOVES} move
 * @param {Outline} outline
 * @param {number} from
 * @param {1 | -1} direction
 * @param {number[]} hits The steps at which a breakpoint holds.
 */
export function destination(move, outline, from, direction, hits) {
  const stops = [
    MOVES[move](outline, from, direction),
    nearest(hits, from, direction) ?? direction * Infinity,
  ];
  return Math.max(0, Math.min(outline.count, direction > 0 ? Math.min(...stops) : Math.max(...stops)));
}
