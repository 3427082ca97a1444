/** Has the server find the pass that breaks the graph, and then shows that stage's drift. */

import { api } from "../shell/api.js";
import { refreshPanels } from "../shell/docks.js";
import { addAction } from "../shell/keys.js";
import { tell } from "../shell/messages.js";
import { current, onPage, refresh } from "../shell/page.js";
import { watched } from "../shell/progress.js";
import { go } from "../shell/state.js";

let isSearching = false;
/** A search brings other inputs, so the chart is measured again after each. */
let searches = 0;

addAction("find-culprit", async () => {
  if (isSearching) return;
  isSearching = true;
  const { pipeline } = current.page;
  const { changes, error } = await watched((_ticket) => api("culprit", { _ticket }), "Searching").result;
  isSearching = false;
  if (error) tell(error);
  if (!changes || pipeline !== current.page.pipeline) return;
  searches += 1;
  go(changes);
  await refresh();
  refreshPanels("culprit");
  // The chart has taken some of the picture's height.
  if (changes.reveal) go({ reveal: changes.reveal });
});

let measured = "";

async function measure() {
  const { error } = await watched((_ticket) => api("drift", { _ticket }), "Measuring").result;
  if (error) tell(error);
  refreshPanels("drift");
}

addAction("measure-drift", measure);

onPage(() => {
  const { pipeline, panels } = current.page;
  const wanted = panels.some(({ name }) => name === "drift") ? `${pipeline} ${searches}` : "";
  if (wanted && wanted !== measured) measure();
  measured = wanted;
});
