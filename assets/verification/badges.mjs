/** Has the server verify each rewrite in the background, and redraws the badges as verdicts come. */

import { api, newTicket } from "../shell/api.js";
import { refreshPanels } from "../shell/docks.js";
import { addAction } from "../shell/keys.js";
import { current, events, onPage } from "../shell/page.js";
import { watched } from "../shell/progress.js";
import { state } from "../shell/state.js";

/** The first picture and its panels come first. */
const HEAD_START = 600;
const RETRY = 1000;

/** @type {{pipeline: string, ticket: string, isStale: boolean} | null} */
let work = null;
let settled = "";

function showVerdicts() {
  refreshPanels("pipeline", ...(state.dialog?.startsWith("verification") ? ["dialog"] : []));
}

function sleep(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

async function verifyAll() {
  const { pipeline, subject, finished } = current.page;
  const reach = `${subject} ${finished}`;
  if (work?.pipeline === pipeline || settled === reach) return;
  if (work) api("cancel", { _of: work.ticket });
  const mine = (work = { pipeline, ticket: newTicket(), isStale: false });
  await sleep(HEAD_START);
  while (work === mine) {
    mine.isStale = false;
    const { verified, again } = await api("verify", { _ticket: mine.ticket });
    if (work !== mine) return;
    // Another tab may have got the verdict first, so a badge that still says "verifying" is redrawn too.
    if (verified || (!again && document.querySelector("[data-verdict=pending]"))) showVerdicts();
    if (!again && !mine.isStale) [work, settled] = [null, reach];
    else if (!verified) await sleep(RETRY);
  }
}

onPage(verifyAll);
events.addEventListener("finished", () => {
  settled = "";
  if (work) work.isStale = true;
  verifyAll();
});

addAction("verify", async (button) => {
  await watched((_ticket) => api("verify", { _ticket, _number: button.dataset.number }), "Verifying").result;
  showVerdicts();
});
