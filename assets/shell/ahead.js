/** Has the server draw the next stage while the user looks at this one. */

import { api, passing } from "./api.js";
import { current, events, onPage } from "./page.js";

/** Drawing more would hold up whatever the user does meanwhile. */
const MOST_NODES = 30_000;

let last = { stage: -1, pipeline: "", typed: "" };

function drawAhead() {
  const { stage, pipeline, listed, timeline, panes } = current.page;
  const isSame = stage === last.stage && pipeline === last.pipeline && passing._typed === last.typed;
  if (isSame || timeline || panes.at(-1).size > MOST_NODES) return;
  const isGoingBack = pipeline === last.pipeline && stage < last.stage;
  const next = isGoingBack ? listed.findLast((each) => each < stage) : listed.find((each) => each > stage);
  last = { stage, pipeline, typed: passing._typed };
  if (next !== undefined) api("draw", { stage: next, problem: null, stepped: null });
}

onPage(({ finished }) => finished && drawAhead());
events.addEventListener("finished", drawAhead);
