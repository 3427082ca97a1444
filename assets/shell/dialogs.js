/** The filter over a dialog's choices. */

/** Choices whose name matches are preferred to those that only mention the words. */
function filterChoices(dialog, text) {
  const wanted = text.trim().toLowerCase();
  const choices = [...dialog.querySelectorAll(".choice")];
  const holds = (part) => part.textContent.toLowerCase().includes(wanted);
  const byName = choices.filter((choice) => holds(choice.querySelector("b")));
  const kept = byName.length ? byName : choices.filter(holds);
  for (const choice of choices) choice.hidden = !kept.includes(choice);
}

/** Takes the choice with exactly that name, or else the first on show. */
function choose(dialog, text) {
  const shown = [...dialog.querySelectorAll(".choice:not([hidden])")];
  const exact = shown.find((choice) => choice.querySelector("b").textContent === text);
  (exact ?? shown[0])?.click();
}

addEventListener("input", ({ target }) => {
  if (target.id === "choice-filter") filterChoices(target.closest("#panel-dialog"), target.value);
});

addEventListener("keydown", ({ key, target, isComposing }) => {
  if (key !== "Enter" || isComposing || target.id !== "choice-filter") return;
  const text = target.value.trim().toLowerCase();
  if (text) choose(target.closest("#panel-dialog"), text);
});
