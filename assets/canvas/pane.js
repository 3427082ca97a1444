/** One picture on a canvas, with its legend, minimap, breadcrumbs and outline. It knows nothing of Dash or of any server. */
/** @import { Box, Link, MomentData, PictureData, Rect } from "./types.js" */
import { element } from "../shell/dom.js";
import { Breadcrumbs } from "./breadcrumbs.js";
import { makeRoomFor } from "./framing.js";
import { ZOOM_STEP, listenToKeyboard } from "./keyboard.js";
import { Legend } from "./legend.js";
import { Minimap } from "./minimap.js";
import { Model } from "./model.js";
import { Moment } from "./moment.js";
import { describe, showOutline } from "./outline.js";
import { listenToPointer } from "./pointer.js";
import { Renderer } from "./renderer.js";
import { Tooltip } from "./tooltip.js";
import { Viewpoint } from "./viewpoint.js";

const CANVAS_LABEL =
  "Graph. H, J, K and L move between boxes, Backspace goes up, Enter folds and unfolds, plus and minus zoom, 0 fits.";
const MOST_ANCHORS = 20;

/** Panning or zooming either pane moves the other too. @param {Pane} a @param {Pane} b */
export function linkPanes(a, b) {
  [a.viewpoint.partner, b.viewpoint.partner] = [b.viewpoint, a.viewpoint];
}

export class Pane {
  viewpoint = new Viewpoint(() => this.#redraw());
  camera = this.viewpoint.camera;
  canvas = element("canvas.pane-canvas", { tabindex: 0, role: "application", "aria-label": CANVAS_LABEL });
  /** The host places its element. */
  breadcrumbs = new Breadcrumbs((group) => this.goTo(group));
  /** @type {Model | null} */ model = null;
  /** The box that the keyboard moves from. @type {Box | undefined} */ current;

  /** @type {Set<number>} */ #selection = new Set();
  /** @type {import("./overlays.js").Overlay} */ #overlay = { selected: new Set(), moment: null };
  /** @type {MomentData | null} */ #moment = null;
  #frame = 0;
  /** @type {(moment: Moment | null) => void} */ #followInOutline = () => {};
  #renderer = new Renderer(this.canvas, this.camera, () => this.#redraw());
  #tooltip = new Tooltip();
  #minimap = new Minimap((x, y) => this.viewpoint.move((camera) => camera.centreOn(x, y)));
  #legend = new Legend((ids, isAdding) => this.choose(ids, isAdding));
  #outline = element("div.pane-outline", { role: "group", "aria-label": "Outline of the graph" });
  #spoken = element("div.pane-spoken", { "aria-live": "polite" });
  #empty = element("p.pane-empty", { hidden: "" }, "There are no nodes here.");

  /**
   * @param {HTMLElement} host
   * @param {{onSelect?: (ids: number[]) => void, onToggle?: (key: string, open: boolean) => void}} listeners
   */
  constructor(host, listeners = {}) {
    this.element = Object.assign(host, { pane: this });
    this.listeners = listeners;
    const tool = (
      /** @type {string} */ sign,
      /** @type {string} */ title,
      /** @type {() => void} */ action,
    ) => element("button", { title, "aria-label": title, onclick: action }, sign);
    const tools = element(
      "div.pane-tools",
      {},
      tool("−", "Zoom out (-, or Ctrl and the wheel)", () => this.zoomBy(1 / ZOOM_STEP)),
      tool("+", "Zoom in (+, or Ctrl and the wheel)", () => this.zoomBy(ZOOM_STEP)),
      tool("Fit", "Fit the whole graph (0)", () => this.fit()),
    );
    const stage = element("div.pane-stage", {}, this.canvas, this.#empty);
    this.#legend.element.append(tools);
    stage.append(this.#minimap.element, this.#tooltip.element);
    host.replaceChildren(
      element("div.pane-frame", {}, stage, this.#legend.element, this.#outline, this.#spoken),
    );
    listenToPointer(this);
    listenToKeyboard(this);
    new ResizeObserver(() => this.#resize()).observe(stage);
    const themes = new MutationObserver(() => this.#restyle());
    themes.observe(document.documentElement, { attributeFilter: ["data-mantine-color-scheme"] });
  }

  /** @param {PictureData} data */
  show(data) {
    const [model, isFirst] = [new Model(data), !this.model];
    const currentName = this.viewpoint.toggled ?? this.current?.key ?? this.current?.id;
    this.model = model;
    this.current = currentName === undefined ? undefined : model.find(currentName);
    this.#overlay = {
      selected: model.boxesOfAll(this.#selection),
      moment: this.#moment && new Moment(model, this.#moment),
    };
    this.#tooltip.hide();
    this.#empty.hidden = data.boxes.length > 0;
    this.#list();
    this.#restyle();
    const { width } = this.camera;
    this.#measure();
    // When the other pane comes or goes, the selection has no place on screen to keep.
    const anchors = width === this.camera.width ? [...this.#selection].slice(0, MOST_ANCHORS) : [];
    this.viewpoint.arrive(model, anchors);
    // Otherwise at the next frame, since the other pane or a step may yet move the camera.
    if (isFirst) this.#draw();
  }

  /** Mark nodes as selected, without reporting it. @param {Iterable<number>} ids */
  select(ids) {
    const [old, chosen] = [this.#selection, new Set(ids)];
    const isSame = old.size === chosen.size && [...chosen].every((id) => old.has(id));
    this.#selection = chosen;
    this.#overlay.selected = this.model?.boxesOfAll(chosen) ?? new Set();
    const stays = this.current && ((isSame && this.current.key) || this.#overlay.selected.has(this.current));
    if (!stays) [this.current] = this.#overlay.selected;
    this.#redraw();
  }

  /** @param {MomentData | null} data */
  setMoment(data) {
    const old = this.#overlay.moment;
    const moment = data && this.model && new Moment(this.model, data);
    const startsOrEndsRun = Boolean(this.#moment?.tokens) !== Boolean(data?.tokens);
    [this.#moment, this.#overlay.moment] = [data, moment];
    if (startsOrEndsRun) this.#restyle();
    if (old?.altersPicture || moment?.altersPicture) this.#followInOutline(moment);
    const isDimmingSame = Boolean(old?.data.dimHighlight) === Boolean(data?.dimHighlight);
    const isSteppingSame = Boolean(old?.isStep) === Boolean(moment?.isStep);
    if (old?.altersPicture || moment?.altersPicture || !isDimmingSame || !isSteppingSame)
      this.#renderer.refresh();
    this.#redraw();
  }

  /** @param {number[]} ids */
  bringIntoView(ids) {
    this.viewpoint.bringIntoView(ids);
  }

  fit() {
    this.viewpoint.fit();
  }

  /** @param {number} factor @param {number} [x] @param {number} [y] the screen point that stays still */
  zoomBy(factor, x, y) {
    this.#move((camera, model) => camera.zoomBy(factor, model.bounds, x, y));
  }

  /** @param {number} dx @param {number} dy */
  panBy(dx, dy) {
    this.#move((camera) => camera.pan(dx, dy));
  }

  /** Where a node or a group is, in client pixels. @param {number | string} name an id or a key */
  screenBox(name) {
    const box = this.model?.find(name);
    if (!box) return null;
    const [{ x, y, w, h }, { left, top }] = [this.camera.toScreen(box), this.canvas.getBoundingClientRect()];
    return { x: left + x, y: top + y, width: w, height: h };
  }

  // What the pointer, the keyboard, the legend and the outline ask for.

  /** @param {number[]} ids @param {boolean} isAdding if all are selected already, they are dropped instead */
  choose(ids, isAdding) {
    const chosen = new Set(isAdding ? this.#selection : []);
    const isDropping = ids.every((id) => chosen.has(id));
    for (const id of ids) chosen[isDropping ? "delete" : "add"](id);
    this.select(chosen);
    this.listeners.onSelect?.([...chosen]);
  }

  /** @param {Box | undefined} box */
  chooseBox(box, isAdding = false) {
    this.choose(box && this.model ? this.model.nodesOf(box) : [], isAdding);
    this.current = box;
  }

  /** Select a box, show it and say what it is. @param {Box} box */
  visit(box) {
    this.chooseBox(box);
    this.#move((camera) => camera.reveal(box, camera.height / 5));
    this.#spoken.textContent = describe(box);
  }

  /** Select a group and show as much of it as can be read. @param {Box | undefined} group none for the whole picture */
  goTo(group) {
    this.chooseBox(group);
    if (group) this.#move((camera) => makeRoomFor(camera, group));
    else this.fit();
    this.#spoken.textContent = group ? describe(group) : "The whole graph";
  }

  /** @param {Box} box */
  toggle(box) {
    if (!box.key) return;
    for (const side of [this.viewpoint, this.viewpoint.partner]) if (side) side.toggled = box.key;
    this.listeners.onToggle?.(box.key, box.kind !== "open");
  }

  /** @param {Box | undefined} box */
  hover(box) {
    if (box === this.#overlay.hovered) return;
    this.#overlay.hovered = box;
    this.canvas.style.cursor = box ? "pointer" : "";
    if (box) this.#tooltip.showSoon(box, this.camera.toScreen(box), this.camera);
    else this.#tooltip.hide();
    this.#redraw();
  }

  /** @param {Link | undefined} link @param {{x: number, y: number}} [point] on screen */
  hoverLink(link, point) {
    if (link === this.#overlay.hoveredLink) return;
    this.#overlay.hoveredLink = link;
    if (link) this.#tooltip.showLinkSoon(link, { ...point, w: 0, h: 6 }, this.camera);
    else if (!this.#overlay.hovered) this.#tooltip.hide();
    this.#redraw();
  }

  /** @param {Rect | undefined} area */
  setMarquee(area) {
    this.#overlay.marquee = area;
    this.#redraw();
  }

  /** @param {Parameters<Viewpoint["move"]>[0]} change */
  #move(change) {
    this.hover(undefined);
    this.hoverLink(undefined);
    this.viewpoint.move(change);
  }

  #list() {
    const actions = { choose: this.visit.bind(this), toggle: this.toggle.bind(this) };
    if (this.model) this.#followInOutline = showOutline(this.#outline, this.model, actions);
    this.#followInOutline(this.#overlay.moment);
  }

  #measure() {
    const { clientWidth, clientHeight } = this.canvas.parentElement ?? this.canvas;
    // Whole pixels, or the browser would resample the canvas and blur its text.
    Object.assign(this.canvas.style, { width: `${clientWidth}px`, height: `${clientHeight}px` });
    this.viewpoint.resize(clientWidth, clientHeight);
  }

  #resize() {
    this.#legend.measure();
    this.#measure();
    this.#draw();
  }

  #restyle() {
    if (this.model) this.#legend.show(this.model.data, Boolean(this.#moment?.tokens));
    this.#renderer.forget();
    this.#redraw();
  }

  #redraw() {
    this.#frame ||= requestAnimationFrame(() => this.#draw());
  }

  #draw() {
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    const { model, camera } = this;
    if (!model || !camera.width || !camera.height) return;
    this.#renderer.draw(model, this.#overlay);
    this.#minimap.draw(model, camera, this.#renderer);
    this.breadcrumbs.follow(model, this.#overlay.selected, camera.view);
    document.documentElement.dataset.drawn ??= "";
  }
}
