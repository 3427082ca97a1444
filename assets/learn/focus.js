/** A new page of a lesson starts at its heading, so a second Enter cannot skip its question. */

import { mounted } from "../shell/dom.js";

mounted("panel-learn").then((panel) => {
  let shown;
  const look = () => {
    const heading = panel.querySelector("h2[data-place]");
    const { activeElement } = document;
    const isTurned = heading?.dataset.place !== shown;
    shown = heading?.dataset.place;
    if (isTurned && (activeElement === document.body || panel.contains(activeElement)))
      heading?.focus({ preventScroll: true });
  };
  new MutationObserver(look).observe(panel, {
    childList: true,
    subtree: true,
    attributeFilter: ["data-place"],
  });
});
