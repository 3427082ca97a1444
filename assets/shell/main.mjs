/** Starts the page. The first request goes out at once, before Dash has loaded. */

import "./ahead.js";
import "./commands.js";
import "./dialogs.js";
import "./download.js";
import "./full_names.js";
import "./panes.js";
import "./scrolling.js";
import "./search.js";
import "./theme.js";
import "./types.js";
import "./upload.js";
import { startDocks } from "./docks.js";
import { start } from "./page.js";
import { go, state } from "./state.js";

// For Dash's clientside callbacks, which cannot import modules.
window.passlens = { go, state };
start();
startDocks();
