/** Opens a pasted graph as if it were a dropped file, and looks up a pasted error message. */

import { api } from "../shell/api.js";
import { element } from "../shell/dom.js";
import { addAction, bindKey } from "../shell/keys.js";
import { go, state } from "../shell/state.js";
import { openFiles } from "../shell/upload.js";

const EXAMPLE = `node { name: "x" op: "Placeholder" }
node { name: "y" op: "Neg" input: "x" }

digraph { x [op=Placeholder]; y [op=Neg]; x -> y }`;

const END = 20_000;

/** Kept, so that text with a syntax error can be put right. */
let lastText = "";

/** @param {string} text */
function openText(text) {
  lastText = text;
  return openFiles([{ file: new File([text], "pasted text") }]);
}

/** @param {string} text A graph or an error message. Its two ends are enough for the server to tell. */
async function receive(text) {
  const ends = text.length > 2 * END ? `${text.slice(0, END)}\n${text.slice(-END)}` : text;
  const { message } = await api("pasted", { _text: ends });
  if (!message) return openText(text);
  go({ error: message, explore: "problems", problem: null, only: null, left: null, mode: null });
  const asked = JSON.stringify(state);
  const { changes } = await api("likeliest-problem");
  if (changes && JSON.stringify(state) === asked) go(changes, { replace: true });
}

function showDialog() {
  const props = { "aria-label": "Graph as text", placeholder: EXAMPLE, spellcheck: "false", autofocus: "" };
  const input = element("textarea", props, lastText);
  const open = () => {
    dialog.close();
    openText(input.value);
  };
  const dialog = element(
    "dialog.paste",
    { "aria-label": "Paste a graph", onclose: () => dialog.remove() },
    element("h2", {}, "Paste a graph"),
    element(
      "p.hint",
      {},
      "Protobuf text (a GraphDef, MetaGraph, ONNX model or GraphEngine dump), DOT or JSON.",
    ),
    input,
    element(
      "div.buttons-row",
      {},
      element("button.button", { id: "open-pasted", onclick: open }, "Open"),
      element("button.button", { onclick: () => dialog.close() }, "Cancel"),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
}

addEventListener("paste", (event) => {
  if (event.target.closest?.("input, textarea, [contenteditable=true], dialog, [role=dialog]")) return;
  const files = [...event.clipboardData.files].map((file) => ({ file }));
  const text = event.clipboardData.getData("text/plain");
  if (files.length) openFiles(files);
  else if (text.trim()) receive(text);
});

addAction("paste-text", showDialog);
bindKey("Page", ["Ctrl+V"], "Open the graph, or look up the error, on the clipboard", null);
