/** The Learn view. The editor is large, so it is fetched only when a program is first on show. */

import "./focus.js";
import { api } from "../shell/api.js";
import { mounted } from "../shell/dom.js";
import { bindKey } from "../shell/keys.js";
import { onPage } from "../shell/page.js";
import { go, onChange, state } from "../shell/state.js";
import { startDrafts } from "./drafts.js";

let box = null;

async function placeEditor() {
  const wantsEditor = () => state.main === "learn" && Boolean(state.learn) && state.graph === "program:";
  if (wantsEditor() && !box) {
    ({ box } = await import("./playground.js"));
    const place = await mounted("tab-learn");
    if (!box.isConnected) place.append(box); // Moving it again would cost it the focus.
  }
  if (box) box.hidden = !wantsEditor();
}

async function writeProgram() {
  const opening = await api("playground");
  if (!opening.go) return;
  go(opening.go);
  await placeEditor();
  const { editor } = await import("./playground.js");
  // The tab may show only once its page has arrived, and a hidden editor cannot take the focus.
  const observer = new ResizeObserver(() => {
    if (!box.checkVisibility()) return;
    observer.disconnect();
    editor.focus();
  });
  observer.observe(box);
}

bindKey("Page", ["4"], "Write a program", writeProgram);
startDrafts();
onPage(placeEditor);
onChange(placeEditor);

// Learn folds the other panels away to make room, so leaving it gives them back.
onChange((changed) => {
  if (changed.includes("main") && state.main !== "learn" && state.graph === "program:") {
    go({ single: null, right: null, charts: null }, { replace: true });
  }
});

addEventListener("click", (event) => {
  const id = event.target.closest?.('#lesson a[href^="#node-"]')?.hash.replace("#node-", "");
  if (!id) return;
  event.preventDefault();
  go({ sel: id, reveal: id }, { replace: true });
});
