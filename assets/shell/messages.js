/** One-line notices over the page. */

import { element, iconButton, prose } from "./dom.js";

export const notices = element("div.notices", { role: "status", "aria-live": "polite" });
document.body.append(notices);

/**
 * Shows a line in place of the last one. A note goes by itself, a result at the next click, an error when dismissed.
 * @param {string} text
 * @param {"error" | "result" | "note"} [kind]
 */
export function tell(text, kind = "error") {
  dismiss();
  const close = iconButton("×", "Dismiss", dismiss);
  const notice = element(`div.notice.${kind}`, { id: "message" }, element("span", {}, ...prose(text)), close);
  notices.append(notice);
  if (kind === "note") setTimeout(() => notice.remove(), 5000);
}

addEventListener("pointerdown", ({ target }) => {
  if (!notices.contains(target)) notices.querySelector(".result")?.remove();
});

export function dismiss() {
  document.getElementById("message")?.remove();
}
