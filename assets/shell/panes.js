/** The app's panes: shows each page's pictures, and turns clicks in them into changes of state. */

import { mounted } from "./dom.js";
import { spellIds, withItem } from "./ids.js";
import { onPage } from "./page.js";
import { PanePair } from "./pane_pair.js";
import { go, state } from "./state.js";

/** A picture of something else needs a camera of its own. */
const REFITS = ["only", "unfold"];

/** @type {Promise<PanePair>} */
export const panePair = mounted("panes").then((parent) => {
  const pair = new PanePair(parent, { onSelect: select, onToggle: toggle });
  onPage((page, changed) => {
    const isFirst = !pair.slots[1].key;
    pair.show(page.panes);
    if (changed.some((name) => REFITS.includes(name))) pair.fit();
    const revealed = page.panes.flatMap((pane) => pane.reveal);
    if (revealed.length && (isFirst || changed.includes("reveal"))) pair.bringIntoView(revealed);
  });
  return pair;
});

/** @param {number[]} ids */
function select(ids) {
  go({ sel: spellIds(ids) }, { replace: true });
}

function toggle(key, open, picture) {
  let opened = state.open;
  // Folding ends the reveal, which would hold the group open; the other groups that it opened stay so.
  if (!open) for (const other of picture.revealed ?? []) opened = withItem(opened, other, true);
  go({
    open: withItem(opened, key, open),
    shut: withItem(state.shut, key, !open),
    ...(open || { reveal: null }),
  });
}
