/** The two linked panes with their headings. It needs no server, so an exported page uses it too. */

import { Pane, linkPanes } from "../canvas/pane.js";
import { element } from "./dom.js";

export class PanePair {
  /**
   * @param {HTMLElement} parent
   * @param {{onSelect: (ids: number[]) => void, onToggle: (key: string, open: boolean, picture: any) => void}} handlers
   */
  constructor(parent, { onSelect, onToggle }) {
    this.slots = ["before", "after"].map((side) => {
      const heading = element("h2");
      const body = element("div.pane-body");
      const section = element("section.pane-slot", { id: `pane-${side}` }, heading, body);
      parent.append(section);
      const slot = { section, heading, key: null, picture: null, pane: null };
      slot.pane = new Pane(body, {
        onSelect: (ids) => {
          for (const other of this.slots) if (other !== slot) other.pane.select(ids);
          onSelect(ids);
        },
        onToggle: (key, open) => onToggle(key, open, slot.picture),
      });
      section.append(slot.pane.breadcrumbs.element);
      return slot;
    });
    linkPanes(this.slots[0].pane, this.slots[1].pane);
  }

  /** The right-hand pane: the one that is always there, and in which the debugger steps. */
  get main() {
    return this.slots[1].pane;
  }

  /** The panes on show. */
  get panes() {
    return this.slots.filter((slot) => !slot.section.hidden).map((slot) => slot.pane);
  }

  /** @param {{key: string, title: string, size: number, picture: any, selection?: number[]}[]} contents One or two. */
  show(contents) {
    this.slots[0].section.hidden = contents.length < 2;
    const slots = this.slots.slice(-contents.length);
    const { viewpoint } = this.main;
    const wereAligned = viewpoint.sharesLayout;
    contents.forEach(({ key, title, size, picture, selection }, index) => {
      const slot = slots[index];
      const count = `${size.toLocaleString("en")} ${size === 1 ? "node" : "nodes"}`;
      slot.heading.replaceChildren(title, element("span", {}, count));
      if (slot.key !== key) slot.pane.show(picture);
      Object.assign(slot, { key, picture });
      if (selection) slot.pane.select(selection);
    });
    // The cameras go their own ways while the layouts differ, as they do in the debugger.
    if (contents.length > 1 && !wereAligned && viewpoint.sharesLayout) viewpoint.lead();
  }

  /** @param {number[]} ids */
  select(ids) {
    for (const pane of this.panes) pane.select(ids);
  }

  /** @param {number[]} ids Each pane shows those that it has, since the two layouts may differ. */
  bringIntoView(ids) {
    for (const pane of this.panes) pane.bringIntoView(ids);
  }

  fit() {
    for (const pane of this.panes) pane.fit();
  }
}
