/** Scrolls the panels: to the current entry of a long list, and to the top of something new. */

import { mounted } from "./dom.js";
import { onChange, state } from "./state.js";

/** Moves only its panel. On a phone, the page would otherwise scroll away from the picture too. */
function bringIntoView(entry) {
  const frame = document.getElementById("app");
  const { scrollTop } = frame;
  entry.scrollIntoView({ block: "nearest" });
  frame.scrollTop = scrollTop;
}

/** Scrolls only when another entry becomes current, so that it never fights the user's own scrolling. */
async function follow(panel, selector) {
  const list = await mounted(`panel-${panel}`);
  let shown;
  const look = () => {
    const entry = list.querySelector(selector);
    const place = entry && [...entry.parentNode.children].indexOf(entry);
    if (entry && place !== shown) bringIntoView(entry);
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
follow("problems", "li:has(> .problem-details)");

/** Dash updates a panel in place, so it would keep the last node's or page's position. */
function toTop(selector) {
  document.querySelector(selector)?.scrollTo(0, 0);
}

onChange((changed) => {
  const isAnswer = /\/\d+\/\d+$/.test(state.learn);
  if (changed.includes("sel")) toTop("#tab-inspector");
  if (changed.includes("learn") && !isAnswer) toTop(".learn-body");
});
