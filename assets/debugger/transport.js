/** The debugger's bar: buttons, keys, scrubber and sentence. It needs no server. */

import { element, iconButton } from "../shell/dom.js";
import { bindKey } from "../shell/keys.js";
import { icon } from "./icons.js";
import { destination } from "./moves.js";
import { spoken } from "./tables.js";

/** Each move, with its keys forward and back. */
const CONTROLS = [
  { move: "step", keys: ["ArrowRight", "ArrowLeft"], labels: ["Step forward", "Step back"] },
  { move: "over", keys: ["s", "S"], labels: ["Step over a phase", "Step back over a phase"] },
  { move: "out", keys: ["u", "U"], labels: ["Step out of the phase", "Back to the start of the phase"] },
  { move: "edit", keys: ["e", "E"], labels: ["Run to the next edit", "Back to the last edit"] },
  { move: "run", keys: ["c", "C"], labels: ["Run to a breakpoint", "Back to a breakpoint"] },
];
const SPEEDS = [1, 2, 5, 10, 30];
const MOST_HIT_MARKS = 200;

export class Transport {
  /** @type {import("./moves.js").Outline | null} Null while the debugger is closed. */
  outline = null;
  step = 0;
  hits = [];
  #playing = null;

  /**
   * @param {HTMLElement} parent
   * @param {object} handlers
   * @param {(step: number) => void} handlers.onSeek
   * @param {(step: "0" | "1" | "end") => void} handlers.onOpen A control was used while the debugger was closed.
   * @param {() => void} handlers.onClose
   * @param {(id: number) => void} handlers.onNode
   */
  constructor(parent, handlers) {
    this.parent = parent;
    this.handlers = handlers;
    this.extras = element("span.extras");
    this.sentence = element("p.sentence", { id: "step-sentence", "aria-live": "polite" });
    this.counter = element("span.counter", { id: "step-counter" });
    this.marks = element("div.marks");
    this.slider = element("input", {
      type: "range",
      min: 0,
      "aria-label": "Step",
      oninput: () => this.#scrub(),
    });
    this.speed = element("select", { "aria-label": "Speed", title: "Speed ({ and })" });
    this.speed.append(
      ...SPEEDS.map((rate) => element("option", { value: rate, selected: rate === 2 && "" }, `${rate}/s`)),
    );
    this.playButton = iconButton(icon("play"), "Play or pause (Space)", () => this.togglePlay());
    this.opener = element(
      "button.button.opener",
      { onclick: () => handlers.onOpen("1") },
      icon("play"),
      "Step through",
    );
    const closer = iconButton("×", "Stop stepping (d)", handlers.onClose);
    const scrubber = element("div.scrubber", {}, this.marks, this.slider);
    const row = element(
      "div.controls",
      {},
      this.#buttons(),
      this.speed,
      scrubber,
      this.counter,
      this.extras,
      closer,
    );
    const invitation = element("span.hint", {}, "Watch it work one step at a time, forwards and backwards.");
    parent.append(element("div.closed", {}, this.opener, invitation), row, this.sentence);
    this.#bindKeys();
  }

  #buttons() {
    const button = ({ move, keys, labels }, back) => {
      const label = `${labels[back]} (${{ ArrowRight: "→", ArrowLeft: "←" }[keys[back]] ?? keys[back]})`;
      return iconButton(icon(move, Boolean(back)), label, () => this.move(move, back ? -1 : 1));
    };
    const [step, ...longer] = CONTROLS;
    return element(
      "span.buttons",
      {},
      iconButton(icon("end", true), "To the start (Home)", () => this.#jump("0")),
      button(step, 1),
      this.playButton,
      button(step, 0),
      iconButton(icon("end"), "To the end (End)", () => this.#jump("end")),
      element("span.divider"),
      ...longer.map((control) => button(control, 0)),
      button(longer.at(-1), 1),
    );
  }

  #bindKeys() {
    const bind = (key, label, action) => bindKey("Debugger", [key], label, action);
    bind("d", "Start or stop stepping", () =>
      this.outline ? this.handlers.onClose() : this.handlers.onOpen("0"),
    );
    for (const { move, keys, labels } of CONTROLS) {
      bind(keys[0], labels[0], () => this.move(move, 1));
      bind(keys[1], labels[1], () => this.move(move, -1));
    }
    bind("Home", "To the start", () => this.#jump("0"));
    bind("End", "To the end", () => this.#jump("end"));
    bind(" ", "Play or pause", () => this.togglePlay());
    bind("{", "Slower", () => (this.speed.selectedIndex = Math.max(this.speed.selectedIndex - 1, 0)));
    bind(
      "}",
      "Faster",
      () => (this.speed.selectedIndex = Math.min(this.speed.selectedIndex + 1, SPEEDS.length - 1)),
    );
  }

  /** @param {import("./moves.js").Outline | null} outline */
  setOutline(outline) {
    if (outline === this.outline) return;
    if (this.outline) this.#pause();
    this.outline = outline;
    this.parent.toggleAttribute("data-open", Boolean(outline));
    this.sentence.replaceChildren();
    this.sentence.style.minHeight = "";
    this.counter.replaceChildren();
    this.slider.max = outline?.count ?? 0;
    this.setHits([]);
  }

  /** @param {number[]} hits The steps at which a breakpoint holds. */
  setHits(hits) {
    this.hits = hits;
    const left = (step) => `left: ${(100 * step) / Math.max(this.outline.count, 1)}%`;
    const mark = (kind, step, title) =>
      element(kind, { style: left(step), title, onclick: () => this.#seek(step) });
    const stride = Math.ceil(hits.length / MOST_HIT_MARKS);
    this.marks.replaceChildren(
      ...(this.outline?.phases ?? []).map(({ step, depth, text }) =>
        mark(depth ? "i.phase.inner" : "i.phase", step, text),
      ),
      ...hits
        .filter((_, index) => index % stride === 0)
        .map((step) => mark("i.hit", step, `Breakpoint at ${step}`)),
    );
  }

  /** @param {{step: number, kind: string, sentence: import("./tables.js").Fragments, short: import("./tables.js").ShortNames}} moment */
  showMoment(moment) {
    const { step, kind } = moment;
    this.counter.textContent = `${step.toLocaleString("en")} / ${this.outline.count.toLocaleString("en")}`;
    this.sentence.dataset.kind = kind;
    this.sentence.replaceChildren(element("span.kind", {}, kind), ...spoken(moment, this.handlers.onNode));
    this.sentence.style.minHeight = `${this.sentence.offsetHeight}px`;
    if (this.#playing !== null) this.#playOn(step);
  }

  /** @param {number} step */
  setStep(step) {
    this.step = this.slider.value = step;
  }

  move(move, direction) {
    if (!this.outline) return this.handlers.onOpen(direction > 0 ? "1" : "end");
    this.#pause();
    this.#seek(destination(move, this.outline, this.step, direction, this.hits));
  }

  togglePlay() {
    if (this.#playing === null) this.play();
    else this.#pause();
  }

  play() {
    if (this.parent.hidden) return; // There is nothing to play.
    clearTimeout(this.#playing);
    this.#playing = 0;
    this.playButton.replaceChildren(icon("pause"));
    if (!this.outline) this.handlers.onOpen("1");
    else this.#seek(this.step < this.outline.count ? this.step + 1 : 0);
  }

  /** The next step is asked for only once this one is on screen, so playing never runs ahead. */
  #playOn(step) {
    clearTimeout(this.#playing);
    if (step >= this.outline.count || this.hits.includes(step)) this.#pause();
    else this.#playing = setTimeout(() => this.#seek(step + 1), 1000 / this.speed.value);
  }

  #pause() {
    clearTimeout(this.#playing);
    this.#playing = null;
    this.playButton.replaceChildren(icon("play"));
  }

  #jump(end) {
    this.#pause();
    if (this.outline) this.#seek(end === "end" ? this.outline.count : 0);
    else this.handlers.onOpen(end);
  }

  #scrub() {
    this.#pause();
    this.#seek(this.slider.valueAsNumber);
  }

  #seek(step) {
    this.setStep(step);
    this.handlers.onSeek(step);
  }
}
