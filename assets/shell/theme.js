/** Light or dark. Mantine and the panes both follow one attribute of <html>. */

import { currentTheme } from "../canvas/brush.js";
import { addAction, bindKey } from "./keys.js";

const STORED = "mantine-color-scheme-value";

function toggleTheme() {
  const theme = currentTheme() === "dark" ? "light" : "dark";
  document.documentElement.dataset.mantineColorScheme = theme;
  try {
    localStorage.setItem(STORED, theme);
    dispatchEvent(new StorageEvent("storage", { key: STORED, newValue: theme, storageArea: localStorage }));
  } catch {
    // Storage can be forbidden; the choice then lasts as long as the page.
  }
}

document.documentElement.dataset.mantineColorScheme ??= matchMedia("(prefers-color-scheme: dark)").matches
  ? "dark"
  : "light";
addAction("theme", toggleTheme);
bindKey("Page", ["t"], "Light or dark", toggleTheme);
