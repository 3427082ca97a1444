/** The state of the page, which is its URL's parameters. */

/** @typedef {Record<string, string>} State */
/** @typedef {Record<string, string | number | boolean | null | undefined>} Changes */

/** These say how the screen is arranged, so they outlive a change of graph. */
const ARRANGEMENT = ["mode", "main", "explore", "detail", "left", "right", "single", "learn", "code"];
/** A step means nothing in another run. */
const ENDS_STEPPING = ["passes", "stage", "mode", "program"];
/** Places in a stage's lists of changes and problems. */
const POSITIONS = ["change", "from", "problem"];

/** @type {State} Read it freely; change it only with `go`. */
export const state = fromUrl();

/** @type {((changed: string[]) => void)[]} */
const listeners = [];
let writeTimer = 0;
/** Whether the address is a link that could not be shown. It stays, and the user's next move adds an entry. */
let keepsAddress = false;
let arrival = href();

/** @param {(changed: string[]) => void} listener Gets the names of the parameters that were set. */
export function onChange(listener) {
  listeners.push(listener);
}

/**
 * Changes some parameters. Null, false and "" remove one.
 * @param {Changes} changes
 * @param {{replace?: boolean, quiet?: boolean}} [how] `replace` adds no entry to the history;
 *   `quiet` also tells no listener and resets nothing.
 */
export function go(changes, { replace = false, quiet = false } = {}) {
  const spelled = Object.fromEntries(
    Object.entries(changes ?? {}).map(([key, value]) => [key, spell(value)]),
  );
  const differs = (key) => key in spelled && spelled[key] !== (state[key] ?? "");
  let kept = { ...state };
  if (!quiet && differs("graph")) kept = Object.fromEntries(ARRANGEMENT.map((key) => [key, state[key]]));
  if (!quiet && ENDS_STEPPING.some(differs)) delete kept.step;
  if (!quiet && [...ENDS_STEPPING, "shut"].some(differs)) delete kept.stepped;
  if (!quiet && ["passes", "stage"].some(differs)) for (const key of POSITIONS) delete kept[key];
  if (!replace && !quiet) flushUrl();
  const changed = become({ ...kept, ...spelled });
  if (quiet || (replace && !keepsAddress)) writeUrlSoon();
  else if (changed.length) {
    keepsAddress = false;
    arrival = null;
    history.pushState(null, "", href());
  }
  // Asking again for the same nodes should still bring them into view.
  if (spelled.reveal && !changed.includes("reveal")) changed.push("reveal");
  if (changed.length && !quiet) notify(changed);
}

/**
 * @param {State} earlier A state to return to, in place of the current one.
 * @param {{keepAddress?: boolean}} [how] `keepAddress` leaves the URL for a reload to try again.
 */
export function restore(earlier, { keepAddress = false } = {}) {
  flushUrl();
  const changed = become(earlier);
  keepsAddress = keepAddress;
  if (!keepAddress) history.replaceState(null, "", href());
  if (changed.length) notify(changed);
}

/** Whether the user came to this state by a link, a reload or the history, and has not moved since. */
export function isFromAddress() {
  return keepsAddress || arrival === href();
}

function spell(value) {
  return value === true ? "1" : value === false ? "" : String(value ?? "");
}

function become(next) {
  const changed = Object.keys({ ...state, ...next }).filter(
    (key) => (state[key] ?? "") !== (next[key] ?? ""),
  );
  for (const key of changed) {
    if (next[key]) state[key] = next[key];
    else delete state[key];
  }
  return changed;
}

function notify(changed) {
  for (const listener of listeners) listener(changed);
}

function fromUrl() {
  return Object.fromEntries(new URLSearchParams(location.search));
}

function href() {
  const query = new URLSearchParams(state).toString();
  return `?${query.replace(/%(3A|2C|2F|40)/g, decodeURIComponent)}`;
}

/** Browsers refuse a flood of history updates, which holding a key down would cause. */
function writeUrlSoon() {
  if (writeTimer || keepsAddress) return;
  history.replaceState(null, "", href());
  writeTimer = setTimeout(flushUrl, 350);
}

function flushUrl() {
  if (!writeTimer) return;
  clearTimeout(writeTimer);
  writeTimer = 0;
  history.replaceState(null, "", href());
}

addEventListener("popstate", () => {
  clearTimeout(writeTimer);
  writeTimer = 0;
  keepsAddress = false;
  const changed = become(fromUrl());
  arrival = href();
  notify(changed);
});
