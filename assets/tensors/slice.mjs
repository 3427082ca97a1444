/** Reads the slice that was typed in the tensor dialog into the URL. */

import { go } from "../shell/state.js";

addEventListener("keydown", ({ key, target }) => {
  const address = target.dataset?.sliceOf;
  if (key === "Enter" && address) go({ dialog: `tensor:${address}:${target.value.replaceAll(" ", "")}` });
});
