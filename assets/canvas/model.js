/** @import { Box, Edge, Link, PictureData, Ranges, Rect } from "./types.js" */

/** @param {Ranges} ranges */
export function idsIn(ranges = []) {
  const ids = [];
  for (let i = 0; i < ranges.length; i += 2) {
    for (let id = ranges[i]; id < ranges[i + 1]; id++) ids.push(id);
  }
  return ids;
}

/** @param {Rect} a @param {Rect} b */
export const overlap = (a, b) => a.x <= b.x + b.w && b.x <= a.x + a.w && a.y <= b.y + b.h && b.y <= a.y + a.h;

/** @param {Box} box */
export const isRegion = (box) => box.kind === "open" || box.kind === "lane";

/** @param {Rect[]} rects at least one @returns {Rect} */
export function boundsOf(rects) {
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const { x, y, w, h } of rects) {
    [left, top] = [Math.min(left, x), Math.min(top, y)];
    [right, bottom] = [Math.max(right, x + w), Math.max(bottom, y + h)];
  }
  return { x: left, y: top, w: right - left, h: bottom - top };
}

/** @template K, V @param {Map<K, V[]>} map @param {K} key @param {V} value */
function append(map, key, value) {
  const values = map.get(key);
  if (values) values.push(value);
  else map.set(key, [value]);
}

/** A picture, with the indexes that answer "what is here?" and "where is this node?". */
export class Model {
  /** @type {Map<number, Box[]>} */ #own = new Map();
  /** @type {Map<Box, Link[]>} */ #touching = new Map();
  /** @type {Map<Box | undefined, Box[]>} */ #children = new Map();
  /** @type {Map<number, Box> | null} */ #hosts = null;
  /** @type {Map<string, Path2D>} */ #paths = new Map();
  /** @type {OffscreenCanvasRenderingContext2D | null} */ #probe = null;

  /** @param {PictureData} data */
  constructor(data) {
    this.data = data;
    this.boxes = data.boxes;
    this.bounds = { x: 0, y: 0, w: data.width, h: data.height };
    for (const box of this.boxes) {
      if (box.id !== undefined) append(this.#own, box.id, box);
      if (box.kind !== "lane") append(this.#children, this.parentOf(box), box);
    }
    for (const link of data.links) {
      append(this.#touching, this.boxes[link.from], link);
      append(this.#touching, this.boxes[link.to], link);
    }
  }

  /** @param {string} source an SVG path */
  path(source) {
    let path = this.#paths.get(source);
    if (!path) this.#paths.set(source, (path = new Path2D(source)));
    return path;
  }

  /** @param {Box} box */
  parentOf(box) {
    return box.parent === undefined ? undefined : this.boxes[box.parent];
  }

  /** @param {Box | undefined} box undefined for the top */
  childrenOf(box) {
    return this.#children.get(box) ?? [];
  }

  /** @param {Box} box */
  linksOf(box) {
    return this.#touching.get(box) ?? [];
  }

  /** A node's own boxes, one for each open call of its function, or else the box that hides it. @param {number} id */
  boxesOf(id) {
    const own = this.#own.get(id);
    if (own) return own;
    if (!this.#hosts) {
      this.#hosts = new Map();
      for (const box of this.boxes) {
        if (box.kind === "lane" || !(box.nodes || box.within)) continue;
        for (const hidden of [...idsIn(box.within), ...idsIn(box.nodes)]) this.#hosts.set(hidden, box);
      }
    }
    const host = this.#hosts.get(id);
    return host ? [host] : [];
  }

  /** @param {Iterable<number>} ids */
  boxesOfAll(ids) {
    /** @type {Set<Box>} */
    const boxes = new Set();
    for (const id of ids) for (const box of this.boxesOf(id)) boxes.add(box);
    return boxes;
  }

  /** @param {number | string} name a node's id, or a group's key */
  find(name) {
    return typeof name === "string" ? this.boxes.find((box) => box.key === name) : this.boxesOf(name)[0];
  }

  /** The nodes that a click on a box selects. @param {Box} box @returns {number[]} */
  nodesOf(box) {
    if (box.lead !== undefined) return [box.lead];
    const [lists, pending] = [/** @type {number[][]} */ ([]), [box]];
    for (const inner of pending) {
      if (inner.id !== undefined) lists.push([inner.id]);
      else if (inner.nodes) lists.push(idsIn(inner.nodes));
      else for (const child of this.childrenOf(inner)) pending.push(child);
    }
    return lists.flat();
  }

  /** The links that draw an edge. A bundle counts, and so does the line from a Send to its Recv. @param {Edge} edge */
  linksFor(edge) {
    const targets = this.boxesOf(edge[2]);
    const between = this.boxesOf(edge[0]).flatMap((source) =>
      this.linksOf(source).filter(
        (link) => this.boxes[link.from] === source && targets.includes(this.boxes[link.to]),
      ),
    );
    const exact = between.filter((link) =>
      link.edges?.some((own) => own.every((part, i) => part === edge[i])),
    );
    return exact.length ? exact : between.filter((link) => !link.edges || link.style === "transfer");
  }

  /** The innermost box at a point. @param {number} x @param {number} y */
  boxAt(x, y) {
    const point = { x, y, w: 0, h: 0 };
    return this.boxes.findLast((box) => overlap(box, point));
  }

  /** The line that passes within `reach` of a point. @param {number} x @param {number} y @param {number} reach */
  linkAt(x, y, reach) {
    const probe = (this.#probe ??= new OffscreenCanvas(1, 1).getContext("2d"));
    probe.lineWidth = 2 * reach;
    return this.data.links.find(({ hint, bounds, path }) => {
      if (!hint?.length) return false;
      const isNear = Math.max(bounds[0] - x, x - bounds[2], bounds[1] - y, y - bounds[3]) <= reach;
      return isNear && probe.isPointInStroke(this.path(path), x, y);
    });
  }

  /** Whether another picture has the same layout, though it may leave other places empty. @param {Model} other */
  hasLayoutOf(other) {
    const [mine, theirs] = [this.data, other.data];
    return mine.places === theirs.places && mine.width === theirs.width && mine.height === theirs.height;
  }
}
