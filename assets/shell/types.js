/** Has the server infer shapes in the background, and shows them when they come. */

import { api, newTicket, passing } from "./api.js";
import { debounced } from "./dom.js";
import { current, onPage, refresh } from "./page.js";

/** Someone who is only passing through a stage needs no shapes for it. */
const HEAD_START = 1000;

/** @type {{subject: string, ticket: string} | null} */
let work = null;

async function infer() {
  const { subject, untyped } = current.page;
  if (!untyped || work?.subject === subject) return;
  if (work) api("cancel", { _of: work.ticket });
  const mine = (work = { subject, ticket: newTicket() });
  const { done } = await api("types", { _ticket: mine.ticket });
  if (work !== mine) return;
  work = null;
  if (!done) return;
  passing._typed = mine.ticket; // The panels that show types list it in `uses`.
  refresh();
}

onPage(debounced(infer, HEAD_START));
