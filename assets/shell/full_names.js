/** Expands a shortened name while it is hovered or focused. Its element holds the whole in `data-full`. */

import { element } from "./dom.js";

const MARGIN = 8;
const tip = element("div.full-name", { id: "full-name", role: "tooltip", hidden: "" });
document.body.append(tip);

/** @param {Event} event */
function expand({ target }) {
  const name = target.closest?.("[data-full]");
  tip.hidden = !name;
  if (!name) return;
  tip.textContent = name.dataset.full;
  tip.style.left = "0";
  const { left, top } = name.getBoundingClientRect();
  tip.style.left = `${Math.max(Math.min(left, innerWidth - tip.offsetWidth - MARGIN), 0)}px`;
  tip.style.top = `${Math.max(top - tip.offsetHeight - 2, 0)}px`;
}

for (const type of ["pointerover", "focusin"]) addEventListener(type, expand);
for (const type of ["click", "keydown", "wheel"]) addEventListener(type, () => (tip.hidden = true));
