/** Cuts a long route down to what is in view. A canvas would otherwise work out every dash along all of it. */
/** @import { Link, Rect } from "./types.js" */

/** A multiple of every dash pattern's length, so that dashes stay put as the cut moves. */
const GRID = 56;

/** @type {WeakMap<Link, ReturnType<typeof segmentsOf>>} */
const parsed = new WeakMap();

/** @param {string} path SVG path data with absolute commands that each end in a point. */
function segmentsOf(path) {
  let [x, y] = [0, 0];
  return Array.from(path.matchAll(/([MLQC])([^MLQC]*)/g), ([text, command, operands]) => {
    const numbers = operands.match(/-?[\d.]+/g).map(Number);
    const xs = [x, ...numbers.filter((_, at) => at % 2 === 0)];
    const ys = [y, ...numbers.filter((_, at) => at % 2 === 1)];
    const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
    const segment = { text, isMove: command === "M", x, y, left, right, top, bottom };
    [x, y] = numbers.slice(-2);
    return segment;
  });
}

/**
 * @param {Link} link One that has a path.
 * @param {Rect} view
 * @returns {string} SVG path data.
 */
export function clipToView(link, view) {
  if (!parsed.has(link)) parsed.set(link, segmentsOf(link.path));
  const [left, top] = [view.x, view.y].map((edge) => (Math.floor(edge / GRID) - 1) * GRID);
  const [right, bottom] = [view.x + view.w, view.y + view.h].map((edge) => edge + GRID);
  let [kept, isJoined] = ["", false];
  for (const each of parsed.get(link)) {
    const isSeen =
      !each.isMove && each.right >= left && each.left <= right && each.bottom >= top && each.top <= bottom;
    const isCut = isSeen && each.left === each.right && (each.top < top || each.bottom > bottom);
    if (isCut) kept += `M${each.x} ${Math.max(each.top, top)}V${Math.min(each.bottom, bottom)}`;
    else if (isSeen) kept += isJoined ? each.text : `M${each.x} ${each.y}${each.text}`;
    isJoined = isSeen && !isCut;
  }
  return kept;
}
