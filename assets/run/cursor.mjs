/** Keeps the timeline's cursor on the step that the debugger shows. */

import { onMoment } from "../debugger/session.js";
import { debounced } from "../shell/dom.js";

/** Plotly takes tens of milliseconds to redraw, which a key press should not wait for. */
const moveCursor = debounced((step) => {
  const chart = document.querySelector("#run-timeline .js-plotly-plot");
  if (chart?.layout && chart.offsetParent)
    window.Plotly.relayout(chart, { "shapes[0].x0": step, "shapes[0].x1": step });
}, 60);

onMoment((moment) => moment && moveCursor(moment.step));
