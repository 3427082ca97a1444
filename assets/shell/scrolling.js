/** Keeps the current entry of a long list in view: the sample on show, or the stage. */

import { mounted } from "./dom.js";

/** Scrolls only when another entry becomes current, so that it never fights the user's own scrolling. */
async function follow(panel, selector) {
  const list = await mounted(`panel-${panel}`);
  let shown;
  const look = () => {
    const entry = list.querySelector(selector);
    const place = entry && [...entry.parentNode.children].indexOf(entry);
    if (place !== shown) entry?.scrollIntoView({ block: "nearest" });
    shown = place;
  };
  new MutationObserver(look).observe(list, {
    childList: true,
    subtree: true,
    attributeFilter: ["aria-current"],
  });
}

follow("samples", "[aria-current=true]");
follow("pipeline", ".stage.current");
