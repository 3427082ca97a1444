"""The menu's way to a graph that is pasted as text. assets/dumps/paste.js has the rest."""

import dash_mantine_components as dmc

from ..shell.extensions import slot
from ..shell.view import View
from ..shell.widgets import does


@slot("graph-menu", order=40)
def paste_item(view: View) -> dmc.MenuItem:
    return dmc.MenuItem("Paste text… (or Ctrl+V on the page)", **does("paste-text"), id="paste-text")
