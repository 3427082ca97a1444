/** @import { Box, Link, MomentData } from "./types.js" */
/** @import { Model } from "./model.js" */
import { idsIn } from "./model.js";

/** One moment of a pass or a run, resolved to the boxes and links of a picture. */
export class Moment {
  /** @type {Set<Box | Link>} */ absent = new Set();

  /** @param {Model} model @param {MomentData} data */
  constructor(model, data) {
    this.data = data;
    this.focusBoxes = model.boxesOfAll(data.focusNodes ?? []);
    const links = (data.focusEdges ?? []).flatMap((edge) => model.linksFor(edge));
    this.focusLinks = new Set(links.filter((link) => link.path)); // The others would cut across the nodes.
    this.breakpoints = model.boxesOfAll(data.breakpoints ?? []);
    if (data.absentNodes?.length || data.absentEdges?.length) this.#findAbsent(model);
  }

  /** Otherwise it only marks breakpoints. A step's badges and tokens need the room that types take. */
  get isStep() {
    return Boolean(this.data.focusNodes);
  }

  /** Whether the picture under the overlays differs from the plain one. */
  get altersPicture() {
    return this.absent.size > 0 || Object.keys(this.data.labels ?? {}).length > 0;
  }

  /** @param {Model} model */
  #findAbsent(model) {
    const nodes = new Set(this.data.absentNodes);
    const edges = new Set((this.data.absentEdges ?? []).map(String));
    for (const box of model.boxes.toReversed()) {
      const isGone = () => {
        if (box.id !== undefined) return nodes.has(box.id);
        if (box.kind === "open") return model.childrenOf(box).every((child) => this.absent.has(child));
        return (
          box.kind === "folded" &&
          nodes.has(box.nodes?.[0] ?? -1) &&
          idsIn(box.nodes).every((id) => nodes.has(id))
        );
      };
      if (isGone()) this.absent.add(box);
    }
    for (const link of model.data.links) {
      const lacksEnd = this.absent.has(model.boxes[link.from]) || this.absent.has(model.boxes[link.to]);
      const isCut = link.edges?.every(
        (edge) => nodes.has(edge[0]) || nodes.has(edge[2]) || edges.has(String(edge)),
      );
      if (lacksEnd || isCut) this.absent.add(link);
    }
  }
}
