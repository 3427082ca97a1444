/** Dumps, comparing two files, and pasted text. */

import { api } from "../shell/api.js";
import { addAction } from "../shell/keys.js";
import { tell } from "../shell/messages.js";
import { watched } from "../shell/progress.js";
import { go } from "../shell/state.js";
import { pickFiles, upload } from "../shell/upload.js";
import "./paste.js";

/** @param {HTMLElement} source Its `data-route` searches the stages, for its `data-node` if it has one. */
async function findStage({ dataset }) {
  const search = (_ticket) => api(dataset.route, { _node: dataset.node, _ticket });
  const found = await watched(search, "Reading the stages").result;
  if (found.go) go(found.go);
  if (found.error) tell(found.error);
  else if (found.message) tell(found.message, "note");
}

/** @param {HTMLElement} source */
function compareWithFile({ dataset }) {
  pickFiles(false, async (entries) => {
    const other = await upload(entries);
    if (other) go({ graph: dataset.graph, with: other, stage: 2, dialog: null });
  });
}

addAction("find-stage", findStage);
addAction("compare-file", compareWithFile);
