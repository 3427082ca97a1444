/** Starts the debugger. */

import "./breakpoints.js";
