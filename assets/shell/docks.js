/** Shows each dock's tabs, and has Dash render the open panel when what it uses has changed. */

import { passing } from "./api.js";
import { debounced, element } from "./dom.js";
import { handOver } from "./opening.js";
import { current, events, onPage } from "./page.js";
import { go, onChange, state } from "./state.js";

const SIDE_OF = { main: "left", explore: "left", inspect: "right", detail: "right" };

/** What each panel was last rendered from. */
const rendered = new Map();

/** Renders these panels again, if they are open, although the state has not changed. */
export function refreshPanels(...names) {
  for (const name of names) rendered.delete(name);
  arrange();
}

function arrange() {
  const { page } = current;
  if (!page) return;
  const app = document.getElementById("app");
  for (const side of ["left", "right"]) app.toggleAttribute(`data-${side}-folded`, Boolean(state[side]));
  for (const dock of document.querySelectorAll(".dock")) {
    const name = dock.id.replace("dock-", "");
    const panels = page.panels.filter((panel) => panel.dock === name);
    const open = panels.find((panel) => panel.name === state[name]) ?? panels[0];
    app.dataset[name] = open?.name ?? "";
    dock.hidden = !open;
    showTabs(dock.querySelector(".tabs"), name, panels, open);
    for (const body of dock.querySelectorAll(":scope > .panel")) {
      body.toggleAttribute("data-open", body.id === `tab-${open?.name}`);
    }
    const isCovered = name === "explore" && state.main === "learn";
    if (open && !state[SIDE_OF[name]] && !isCovered) render(open, open.name);
    if (name === "detail") for (const panel of panels) if (panel !== open) clearIfStale(panel.name);
  }
  showDialog(
    page.panels.find((panel) => panel.dock === "dialog" && panel.name === state.dialog?.split(":")[0]),
  );
  setProps("state", { data: { ...state, ...passing } });
  handOver();
}

/** Otherwise a tab would show another stage's text for a moment when it is opened. */
function clearIfStale(name) {
  if (!rendered.has(name) || JSON.parse(rendered.get(name))[0] === current.page.subject) return;
  rendered.delete(name);
  if (name !== "state") setProps(`panel-${name}`, { children: null }); // Scripts fill that one.
}

function showTabs(bar, dock, panels, open) {
  const spelled = JSON.stringify(panels.map((panel) => [panel.name, panel.badge]));
  if (bar.dataset.tabs !== spelled) {
    const focused = bar.contains(document.activeElement) && document.activeElement.dataset.tab;
    bar.dataset.tabs = spelled;
    bar.replaceChildren(
      ...panels.map(({ name, title, badge }) =>
        element(
          "button.dock-tab",
          { "data-tab": name, onclick: () => go({ [dock]: name }, { replace: true }) },
          title,
          badge && element("span.count", {}, badge),
        ),
      ),
    );
    if (focused) bar.querySelector(`[data-tab="${focused}"]`)?.focus();
  }
  for (const tab of bar.children) tab.setAttribute("aria-pressed", tab.dataset.tab === open.name);
}

function showDialog(panel) {
  if (panel) {
    if (!rendered.has("dialog")) setProps("panel-dialog", { children: null });
    setProps("dialog", { opened: true, title: panel.title });
    render({ ...panel, uses: [...panel.uses, "dialog"] }, "dialog");
  } else if (rendered.delete("dialog")) {
    setProps("dialog", { opened: false });
  }
}

function render(panel, place) {
  const from = JSON.stringify([current.page.subject, panel.uses.map((name) => state[name] ?? passing[name])]);
  if (rendered.get(place) === from) return;
  rendered.set(place, from);
  setProps(`state-for-${place}`, {
    data: { ...state, ...passing, _panel: panel.name, _at: performance.now() },
  });
}

function setProps(id, props) {
  window.dash_clientside.set_props(id, props);
}

export function startDocks() {
  const whenSteppingPauses = debounced(() => isBusy() || arrange(), 250);
  const isBusy = () => "busy" in document.documentElement.dataset;
  onPage(arrange);
  // While a new page is on its way, the panels wait for it, so that they start no work of their own.
  onChange((changed) => {
    if (changed.length === 1 && changed[0] === "step") whenSteppingPauses();
    else if (!isBusy()) arrange();
  });
  events.addEventListener("retried", () => rendered.clear()); // They may hold the error.
  events.addEventListener("finished", () => refreshPanels("pipeline", "inspector", "changes", "toolbar"));
}
