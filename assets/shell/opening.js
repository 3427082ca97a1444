/** The stand-in frame, which holds the panes until Dash has rendered the real one. */

import { mounted } from "./dom.js";
import { state } from "./state.js";

const standIn = document.getElementById("opening");
for (const side of ["left", "right"]) standIn.toggleAttribute(`data-${side}-folded`, Boolean(state[side]));

export const frameIsMounted = mounted("place-for-panes");

/** The rest of the document follows once the server has loaded Dash, and begins with this. */
const DASH_ROOT = "react-entry-point";

export const serverIsReady = mounted(DASH_ROOT);

/** Whether the server has yet to load Dash, without which it answers only for pictures. */
export function isOpening() {
  return !document.getElementById(DASH_ROOT);
}

/** Call it once the real frame is arranged, so that nothing jumps. */
export function handOver() {
  if (!standIn.isConnected) return;
  const focused = document.activeElement;
  document.getElementById("place-for-panes").append(document.getElementById("panes"));
  standIn.remove();
  focused?.focus();
}
