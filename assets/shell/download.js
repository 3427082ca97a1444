/** Saves what a route answers with. The button says which: `data-route` and, as JSON, `data-with`. */

import { currentTheme } from "../canvas/brush.js";
import { answer, post } from "./api.js";
import { element, prose } from "./dom.js";
import { addAction } from "./keys.js";
import { tell } from "./messages.js";
import { watched } from "./progress.js";

const PNG_SCALE = 2;
const LONGEST_PNG_SIDE = 8000;

async function fetchFile(route, extra) {
  const request = post(route, extra);
  const response = await request.catch(() => null);
  const name = response?.headers.get("X-File-Name");
  if (!name) return answer(request);
  const note = decodeURIComponent(response.headers.get("X-Note") ?? "");
  return { name: decodeURIComponent(name), note, blob: await response.blob() };
}

async function download(source) {
  const extra = { ...JSON.parse(source.dataset.with ?? "{}"), _theme: currentTheme() };
  const call = watched((_ticket) => fetchFile(source.dataset.route, { ...extra, _ticket }), "Exporting");
  const { name, note, blob, error } = await call.result;
  if (blob && note && extra._asks) return askFirst(name, blob, note);
  if (error) tell(error);
  else if (blob && extra._png) save(name.replace(/svg$/, "png"), await rasterise(blob));
  else if (blob) save(name, blob);
  if (note) tell(`Saved \`${name}\`. ${note}`, "result");
}

/** For a route whose note says what the file lacks. */
function askFirst(name, blob, note) {
  const buttons = element(
    "form.buttons-row",
    { method: "dialog" },
    element("button.button.primary", { onclick: () => save(name, blob) }, "Save it anyway"),
    element("button.button", {}, "Cancel"),
  );
  const dialog = element(
    "dialog",
    { id: "cut-short", "aria-label": "Cut short", style: "max-width: 520px", onclose: () => dialog.remove() },
    element("p", {}, element("b", {}, "This file will be cut short. "), ...prose(note)),
    buttons,
  );
  document.body.append(dialog);
  dialog.showModal();
}

/** A PNG is the SVG, painted, so that the two always agree. */
async function rasterise(svg) {
  const image = element("img", { src: URL.createObjectURL(svg) });
  await image.decode();
  const scale = Math.min(PNG_SCALE, LONGEST_PNG_SIDE / Math.max(image.naturalWidth, image.naturalHeight));
  const canvas = new OffscreenCanvas(
    Math.ceil(image.naturalWidth * scale),
    Math.ceil(image.naturalHeight * scale),
  );
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  return canvas.convertToBlob();
}

function save(name, blob) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

addAction("download", download);
