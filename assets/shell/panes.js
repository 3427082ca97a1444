/** The app's panes: shows each page's pictures, and turns clicks in them into changes of state. */

import { spellIds, withItem } from "./ids.js";
import { current, events } from "./page.js";
import { PanePair } from "./pane_pair.js";
import { go, state } from "./state.js";

/** A picture of something else needs a camera of its own. */
const REFITS = ["only", "unfold"];

export const panePair = new PanePair(document.getElementById("panes"), {
  onSelect: select,
  onToggle: toggle,
});

events.addEventListener("panes", ({ detail: changed }) => {
  // A pane that has just appeared, or halved, has no place to keep.
  const isFirst = !panePair.slots[1].key || panePair.panes.length !== current.panes.length;
  panePair.show(current.panes);
  if (changed.some((name) => REFITS.includes(name))) panePair.fit();
  const revealed = current.panes.flatMap((pane) => pane.reveal);
  if (revealed.length && (isFirst || changed.includes("reveal"))) panePair.bringIntoView(revealed);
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
