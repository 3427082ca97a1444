"""The beginning of the page's HTML, which is enough to draw pictures. Dash writes the end."""

import html
import json
from urllib.parse import quote

from ...graph.wording import printable
from ...views.modules import ASSETS, module_urls

_ENTRY = "shell/main.mjs"

# It has the shape of the frame in layout.py, so that the panes stay put when that takes its place.
_STAND_IN = """<div id="opening">
<header class="top"><h1 class="brand">passlens</h1></header>
<div class="side left"><p class="hint">Loading the panels…</p></div>
<main class="centre"><div class="toolbar-row"></div><div id="panes"></div><div class="bar"></div></main>
<div class="side right"></div>
</div>"""


def beginning() -> str:
    # Inline, because Chromium asks for a linked icon again at every change of URL.
    icon = quote((ASSETS / "icon.svg").read_text("utf-8"))
    styles = "".join((ASSETS / name).read_text("utf-8") for name in _assets("*/*.css"))
    # A request for each module would take longer than drawing most graphs.
    later = [name for name in _assets("*/*.mjs") if name != _ENTRY]
    held = {name: url for name, url in module_urls([_ENTRY, *later]).items() if name not in later}
    imports = held | {f"./assets/{name}": url for name, url in held.items()}  # As the other files name them.
    # A module that is not `async` waits for the end of the document.
    scripts = f'<script type="module" async>import "{_ENTRY}";</script>' + "".join(
        f'<script type="module" src="assets/{name}"></script>' for name in later
    )
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>passlens</title>
<link rel="icon" href="data:image/svg+xml,{icon}">
<style>{styles}</style>
<script type="importmap">{json.dumps({"imports": imports})}</script>
</head>
<body>{_STAND_IN}{scripts}
"""


def failed_end(error: Exception) -> str:
    words = html.escape(printable(f"The panels could not be loaded: {error!r}"))
    notice = f'<div class="notices"><div class="notice error" role="alert">{words}</div></div>'
    return f"{notice}<style>#opening .hint {{ display: none }}</style></body></html>"


def _assets(*patterns: str) -> list[str]:
    files = (file for pattern in patterns for file in sorted(ASSETS.glob(pattern)))
    return [file.relative_to(ASSETS).as_posix() for file in files]
