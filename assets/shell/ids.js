/** Sets of node ids as a URL spells them: `3-7,12`. */

/** @param {number[]} ids */
export function spellIds(ids) {
  const runs = [];
  for (const id of ids) {
    if (runs.at(-1)?.[1] === id - 1) runs.at(-1)[1] = id;
    else runs.push([id, id]);
  }
  return runs.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(",");
}

/**
 * A comma-separated parameter with one item put in or taken out.
 * @param {string | undefined} list
 * @param {string} item
 * @param {boolean} present
 */
export function withItem(list, item, present) {
  const others = (list ?? "").split(",").filter((each) => each && each !== item);
  return (present ? [...others, item] : others).join(",");
}
