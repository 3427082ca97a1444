/** The debugger's symbols, drawn rather than typed, since fonts disagree about them. */

const PATHS = {
  end: "M3 3l7 5-7 5zM12.5 3v10",
  step: "M6 3l5 5-5 5",
  over: "M2 10a6 5.5 0 0 1 11-2M13.5 4v4.5h-4.5M8 12.5h.01",
  out: "M8 10V2M4.5 5.5L8 2l3.5 3.5M8 13.5h.01",
  edit: "M2 8h6M5.5 5l3 3-3 3M12.5 5v6M10.5 8h4",
  run: "M2.5 4l4 4-4 4M11.5 6a2 2 0 1 0 0 4 2 2 0 0 0 0-4",
  play: "M4.5 2.5l8.5 5.5-8.5 5.5z",
  pause: "M5 3v10M11 3v10",
};

/**
 * @param {keyof PATHS} name
 * @param {boolean} [backwards]
 */
export function icon(name, backwards = false) {
  const make = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const [svg, path] = [make("svg"), make("path")];
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("class", backwards ? "symbol backwards" : "symbol");
  path.setAttribute("d", PATHS[name]);
  svg.append(path);
  return svg;
}
