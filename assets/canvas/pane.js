/** One picture on a canvas, with its legend, minimap and outline. It knows nothing of Dash or of any server. */
/** @import { Box, MomentData, PictureData, Rect } from "./types.js" */
import { button, make } from "./dom.js";
import {
  frameOpening,
  holdStill,
  makeRoomFor,
  namesInView,
  openingZoom,
  pointsOfInterest,
} from "./framing.js";
import { ZOOM_STEP, listenToKeyboard } from "./keyboard.js";
import { Legend } from "./legend.js";
import { Minimap } from "./minimap.js";
import { Model, boundsOf } from "./model.js";
import { Moment } from "./moment.js";
import { describe, showOutline } from "./outline.js";
import { listenToPointer } from "./pointer.js";
import { Renderer } from "./renderer.js";
import { Tooltip } from "./tooltip.js";

const CANVAS_LABEL =
  "Graph. H, J, K and L move between boxes, Enter folds and unfolds, plus and minus zoom, 0 fits.";

/** Panning or zooming either pane moves the other too. @param {Pane} a @param {Pane} b */
export function linkPanes(a, b) {
  [a.partner, b.partner] = [b, a];
}

export class Pane {
  camera = new Camera();
  canvas = make("canvas", {
    class: "pane-canvas",
    tabindex: 0,
    role: "application",
    "aria-label": CANVAS_LABEL,
  });
  /** @type {Model | null} */ model = null;
  /** @type {Pane | null} */ partner = null;
  /** The box that the keyboard moves from. @type {Box | undefined} */ current;

  /** @type {Set<number>} */ #selection = new Set();
  /** @type {import("./overlays.js").Overlay} */ #overlay = { selected: new Set(), moment: null };
  /** @type {MomentData | null} */ #moment = null;
  /** @type {string | undefined} */ #toggled;
  /** Until the user moves it, the camera follows the picture and the size of the pane. */
  #isUntouched = true;
  #frame = 0;
  #renderer = new Renderer(this.canvas, this.camera, () => this.#redraw());
  #tooltip = new Tooltip();
  #minimap = new Minimap((x, y) => this.#move((camera) => camera.centreOn(x, y)));
  #legend = new Legend((ids, isAdding) => this.choose(ids, isAdding));
  #outline = make("div", { class: "pane-outline", role: "group", "aria-label": "Outline of the graph" });
  #spoken = make("div", { class: "pane-spoken", "aria-live": "polite" });
  #empty = make("p", { class: "pane-empty", hidden: "" }, "There are no nodes here.");
  #resizes = new ResizeObserver(() => this.#resize());
  #themes = new MutationObserver(() => this.#restyle());

  /**
   * @param {HTMLElement} element
   * @param {{onSelect?: (ids: number[]) => void, onToggle?: (key: string, open: boolean) => void}} listeners
   */
  constructor(element, listeners = {}) {
    this.element = Object.assign(element, { pane: this });
    this.listeners = listeners;
    const tool = (
      /** @type {string} */ sign,
      /** @type {string} */ title,
      /** @type {() => void} */ action,
    ) => button({ title, "aria-label": title }, action, sign);
    const tools = make(
      "div",
      { class: "pane-tools" },
      tool("−", "Zoom out (-, or Ctrl and the wheel)", () => this.zoomBy(1 / ZOOM_STEP)),
      tool("+", "Zoom in (+, or Ctrl and the wheel)", () => this.zoomBy(ZOOM_STEP)),
      tool("Fit", "Fit the whole graph (0)", () => this.fit()),
    );
    const stage = make("div", { class: "pane-stage" }, this.canvas, this.#empty);
    this.#legend.element.append(tools);
    stage.append(this.#minimap.element, this.#tooltip.element);
    element.replaceChildren(
      make("div", { class: "pane-frame" }, stage, this.#legend.element, this.#outline, this.#spoken),
    );
    listenToPointer(this);
    listenToKeyboard(this);
    this.#resizes.observe(stage);
    this.#themes.observe(document.documentElement, { attributeFilter: ["data-mantine-color-scheme"] });
  }

  destroy() {
    this.#resizes.disconnect();
    this.#themes.disconnect();
    this.#tooltip.hide();
    if (this.partner) this.partner.partner = null;
    this.model = this.partner = null;
    this.element.replaceChildren();
  }

  /** @param {PictureData} data */
  show(data) {
    const [old, model] = [this.model, new Model(data)];
    const currentName = this.#toggled ?? this.current?.key ?? this.current?.id;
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
    this.#measure();
    this.#reframe(old, model);
    this.#toggled = undefined;
    this.#draw();
  }

  /** Mark nodes as selected, without reporting it. @param {Iterable<number>} ids */
  select(ids) {
    this.#selection = new Set(ids);
    this.#overlay.selected = this.model?.boxesOfAll(this.#selection) ?? new Set();
    if (!this.current || !(this.current.key || this.#overlay.selected.has(this.current)))
      [this.current] = this.#overlay.selected;
    this.#redraw();
  }

  /** Whether a node has a box of its own. @param {number} id */
  has(id) {
    return Boolean(this.model?.ownBoxes(id).length);
  }

  /** @param {MomentData | null} data */
  setMoment(data) {
    const old = this.#overlay.moment;
    const moment = data && this.model && new Moment(this.model, data);
    [this.#moment, this.#overlay.moment] = [data, moment];
    if (old?.altersPicture || moment?.altersPicture) this.#list();
    const isDimmingSame = Boolean(old?.data.dimHighlight) === Boolean(data?.dimHighlight);
    if (old?.altersPicture || moment?.altersPicture || !isDimmingSame) this.#renderer.refresh();
    this.#redraw();
  }

  /** Move as little as it takes to show these nodes legibly; if they are far apart, the first. @param {number[]} ids */
  bringIntoView(ids) {
    const boxes = [...(this.model?.boxesOfAll(ids) ?? [])];
    if (!boxes.length) return;
    const { camera } = this;
    const [all, before] = [boundsOf(boxes), { ...camera }];
    const zoom = camera.zoom < 0.5 ? LEGIBLE : camera.zoom;
    if (zoom !== camera.zoom) camera.frame(camera.fitting(all) >= zoom ? all : boxes[0], zoom);
    camera.reveal(
      all.w * zoom <= camera.width && all.h * zoom <= camera.height ? all : boxes[0],
      camera.height / 4,
    );
    if (before.x === camera.x && before.y === camera.y) return;
    this.#isUntouched = false;
    if (this.#sharesLayout) this.partner?.camera.copy(camera);
    this.#redrawBoth();
  }

  fit() {
    for (const pane of [this, this.partner]) {
      if (!pane?.model) continue;
      pane.camera.frame(pane.model.bounds);
      pane.#isUntouched = false;
    }
    this.#redrawBoth();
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

  /** @param {Box} box */
  toggle(box) {
    if (!box.key) return;
    for (const pane of [this, this.partner]) if (pane) pane.#toggled = box.key;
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

  /** @param {Rect | undefined} area */
  setMarquee(area) {
    this.#overlay.marquee = area;
    this.#redraw();
  }

  get #sharesLayout() {
    return Boolean(this.model && this.partner?.model?.hasLayoutOf(this.model));
  }

  /** Move this camera, and the partner's by as much on screen. @param {(camera: Camera, model: Model) => void} change */
  #move(change) {
    const { camera, model, partner } = this;
    if (!model) return;
    const before = { ...camera };
    change(camera, model);
    this.hover(undefined);
    this.#isUntouched = false;
    if (partner) {
      const [other, ratio] = [partner.camera, camera.zoom / before.zoom];
      const [x, y] = [camera.x + (other.x - before.x) * ratio, camera.y + (other.y - before.y) * ratio];
      other.copy({ x, y, zoom: other.zoom * ratio });
      partner.#isUntouched = false;
    }
    this.#redrawBoth();
  }

  /** @param {Model | null} old @param {Model} model */
  #reframe(old, model) {
    const { camera } = this;
    const isSameBody = old?.data.graph === model.data.graph && old.data.function === model.data.function;
    if (old && isSameBody && camera.width) {
      const toggled = this.#toggled && holdStill(camera, old, model, [this.#toggled]);
      if (toggled) {
        this.#isUntouched = false;
        return makeRoomFor(camera, toggled);
      }
      if (old.hasLayoutOf(model) && !this.#isUntouched) return undefined;
      const names = [...this.#selection].slice(0, 20);
      if (
        holdStill(camera, old, model, this.#isUntouched ? names : [...names, ...namesInView(camera, old)])
      ) {
        this.#isUntouched &&= old.hasLayoutOf(model);
        return undefined;
      }
    }
    this.#isUntouched = true;
    return this.#open();
  }

  /** Two pictures that are near in size open at one zoom, so that like parts look alike. */
  #open() {
    const panes = [this, this.partner].flatMap((pane) =>
      pane?.model && pane.#isUntouched && pane.camera.width ? [{ pane, model: pane.model }] : [],
    );
    const own = panes.map(({ model }) => pointsOfInterest(model));
    const interesting = this.#sharesLayout ? own.map(() => own.flat()) : own;
    const zooms = panes.map(({ pane, model }, i) => openingZoom(pane.camera, model, interesting[i]));
    const least = Math.min(...zooms);
    for (const [i, { pane, model }] of panes.entries()) {
      frameOpening(pane.camera, model, zooms[i] < 1.15 * least ? least : zooms[i], interesting[i]);
    }
    this.#redrawBoth();
  }

  #list() {
    const actions = { choose: this.visit.bind(this), toggle: this.toggle.bind(this) };
    if (this.model) showOutline(this.#outline, this.model, this.#overlay.moment, actions);
  }

  #measure() {
    Object.assign(this.camera, { width: this.canvas.clientWidth, height: this.canvas.clientHeight });
  }

  #resize() {
    const { width } = this.camera;
    this.#legend.measure();
    this.#measure();
    if (this.#isUntouched) this.#open();
    else this.camera.pan((this.camera.width - width) / 2, 0);
    this.#draw();
  }

  #restyle() {
    if (this.model) this.#legend.show(this.model.data);
    this.#renderer.forget();
    this.#redraw();
  }

  #redrawBoth() {
    this.#redraw();
    if (this.partner) this.partner.#redraw();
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
    document.documentElement.dataset.drawn ??= "";
  }
}
