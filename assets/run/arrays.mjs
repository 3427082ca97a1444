/** Feeds the open graph with the `.npz` and `.npy` files that are dropped on the page or picked. */

import { answer } from "../shell/api.js";
import { addAction } from "../shell/keys.js";
import { tell } from "../shell/messages.js";
import { retry } from "../shell/page.js";
import { watched } from "../shell/progress.js";
import { go, state } from "../shell/state.js";
import { pickFiles } from "../shell/upload.js";

/** @param {File[]} files */
async function feed(files) {
  const body = new FormData();
  for (const file of files) body.append("file", file, file.name);
  const send = (_ticket) => {
    const query = new URLSearchParams({ ...state, _ticket });
    return answer(fetch(`api/upload-arrays?${query}`, { method: "POST", body }));
  };
  const { arrays, error } = await watched(send, "Uploading").result;
  if (error) tell(error);
  if (arrays && arrays === state.arrays && state.mode === "run") retry();
  else if (arrays)
    go({ mode: "run", arrays, feed: null, random: null, example: null, dialog: null, step: 0 });
}

// It captures the event, so that the shell does not take the files for graphs.
addEventListener(
  "drop",
  (event) => {
    const files = [...(event.dataTransfer?.files ?? [])];
    if (!files.length || !files.every((file) => /\.np[yz]$/i.test(file.name))) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    document.body.classList.remove("dropping");
    feed(files);
  },
  { capture: true },
);

addAction("pick-arrays", () => pickFiles(false, (entries) => feed(entries.map(({ file }) => file))));
