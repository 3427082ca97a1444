/** Cuts a long route down to what is in view. A canvas would otherwise work out every dash along all of it. */
/** @import { Rect } from "./types.js" */

/** A multiple of every dash pattern's length, so that dashes stay put as the cut moves. */
const GRID = 56;

/**
 * @param {string} path SVG path data with absolute commands that each end in a point.
 * @param {Rect} view
 * @returns {string}
 */
export function clipToView(path, view) {
  const [left, top] = [view.x, view.y].map((edge) => (Math.floor(edge / GRID) - 1) * GRID);
  const [right, bottom] = [view.x + view.w, view.y + view.h].map((edge) => edge + GRID);
  let [x, y, kept, isJoined] = [0, 0, "", false];
  for (const [segment, command, text] of path.matchAll(/([MLQC])([^MLQC]*)/g)) {
    const numbers = text.match(/-?[\d.]+/g).map(Number);
    const xs = [x, ...numbers.filter((_, at) => at % 2 === 0)];
    const ys = [y, ...numbers.filter((_, at) => at % 2 === 1)];
    const [toX, toY] = numbers.slice(-2);
    const isSeen =
      command !== "M" &&
      Math.max(...xs) >= left &&
      Math.min(...xs) <= right &&
      Math.max(...ys) >= top &&
      Math.min(...ys) <= bottom;
    const isCut =
      isSeen && xs.every((each) => each === x) && (Math.min(y, toY) < top || Math.max(y, toY) > bottom);
    if (isCut) kept += `M${x} ${Math.max(Math.min(y, toY), top)}V${Math.min(Math.max(y, toY), bottom)}`;
    else if (isSeen) kept += isJoined ? segment : `M${x} ${y}${segment}`;
    [x, y, isJoined] = [toX, toY, isSeen && !isCut];
  }
  return kept;
}
