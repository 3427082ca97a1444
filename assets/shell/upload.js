/** Opening files: by dropping them anywhere on the page, or through a file picker. */

import { answer, api, passing } from "./api.js";
import { element, ifStorageAllows } from "./dom.js";
import { addAction, bindKey } from "./keys.js";
import { tell } from "./messages.js";
import { resume } from "./page.js";
import { watched } from "./progress.js";
import { go } from "./state.js";

const REMEMBERED = 12;
const STORED = "passlens-uploads";

/**
 * Sends files to the server. If they cannot be read, it says why, and what is open stays open.
 * @param {{file: File, path?: string}[]} entries
 * @returns {Promise<string | undefined>} The value of `graph` that names them.
 */
export async function upload(entries) {
  return (await send(entries)).graph;
}

async function send(entries) {
  const body = new FormData();
  for (const { file, path } of entries) {
    body.append("file", file, path || file.webkitRelativePath || file.name);
    body.append("modified", file.lastModified);
  }
  const post = (ticket) => answer(fetch(`api/upload?_ticket=${ticket}`, { method: "POST", body }));
  const { graph, alias, title, error, unanswered } = await watched(post, "Uploading").result;
  // A server that cannot store a large body closes the connection before any route sees it.
  if (unanswered && !(await api("pulse")).error) tell("The server broke off the upload. Is its disk full?");
  else if (error) tell(error);
  if (graph) remember(graph, title);
  return { graph, alias };
}

/** @param {{file: File, path?: string}[]} entries */
export async function openFiles(entries) {
  const { graph, alias } = await send(entries);
  if (!graph || resume(graph) || resume(alias)) return;
  go({ graph, stage: "start", explore: null, detail: null, main: null, mode: null, dialog: null });
}

/** The server lists no uploads, so each tab keeps its own. The title is for when the server has lost one. */
function remember(graph, title) {
  const others = (passing._uploads ?? "").split(" ").filter((each) => each && each !== graph);
  passing._uploads = [graph, ...others].slice(0, REMEMBERED).join(" ");
  ifStorageAllows(() => sessionStorage.setItem(STORED, passing._uploads));
  ifStorageAllows(() => sessionStorage.setItem(graph, title));
}

/**
 * @param {boolean} folder
 * @param {(entries: {file: File}[]) => void} [then]
 */
export function pickFiles(folder, then = openFiles) {
  const onchange = () => then([...picker.files].map((file) => ({ file })));
  const picker = element("input", { type: "file", multiple: "", webkitdirectory: folder && "", onchange });
  picker.click();
}

/** @param {FileSystemEntry[]} pending Dropped files and folders. */
async function filesUnder(pending) {
  const found = [];
  for (const entry of pending) {
    if (entry.isFile) {
      found.push({ file: await new Promise((done, fail) => entry.file(done, fail)), path: entry.fullPath });
      continue;
    }
    const reader = entry.createReader();
    const nextBatch = () => new Promise((done, fail) => reader.readEntries(done, fail));
    for (let batch = await nextBatch(); batch.length; batch = await nextBatch()) pending.push(...batch);
  }
  return found;
}

function holdsFiles(event) {
  return event.dataTransfer?.types.includes("Files");
}

addEventListener("dragover", (event) => {
  if (!holdsFiles(event)) return;
  event.preventDefault();
  document.body.classList.add("dropping");
});

addEventListener("dragleave", (event) => {
  if (!event.relatedTarget) document.body.classList.remove("dropping");
});

addEventListener("drop", async (event) => {
  if (!holdsFiles(event)) return;
  event.preventDefault();
  document.body.classList.remove("dropping");
  const { items, files } = event.dataTransfer;
  const entries = [...items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  const plain = [...files].map((file) => ({ file }));
  try {
    await openFiles(entries.some((entry) => entry.isDirectory) ? await filesUnder(entries) : plain);
  } catch (error) {
    tell(`The browser could not read what was dropped: ${error.message}`);
  }
});

passing._uploads = ifStorageAllows(() => sessionStorage.getItem(STORED)) ?? "";
addAction("open-files", () => pickFiles(false));
addAction("open-folder", () => pickFiles(true));
bindKey("Page", ["o"], "Open a file", () => pickFiles(false));
