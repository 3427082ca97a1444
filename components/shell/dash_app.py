"""The Dash app, which renders the frame and its panels. It is reached only through `application`."""

import importlib
import os
import pkgutil
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import dash
from flask import Flask

from . import extensions
from .callbacks import connect
from .layout import page
from .workspace import Workspace

_COMPONENTS = Path(__file__).parent.parent
_PACKAGE = __name__.rsplit(".", 2)[0]
_END_OF_DOCUMENT = "{%css%}{%app_entry%}<div hidden>{%config%}{%scripts%}{%renderer%}</div></body></html>"


def import_components() -> None:
    for module in pkgutil.walk_packages([str(_COMPONENTS)], f"{_PACKAGE}."):
        importlib.import_module(module.name)


def _choose_react() -> None:
    """Mantine needs React 19. Dash reads REACT_VERSION on import, which a notebook may have done already."""
    os.environ["REACT_VERSION"] = "19.2.4"
    with redirect_stdout(None):  # Dash prints the version.
        importlib.reload(importlib.import_module("dash._dash_renderer"))
    del os.environ["REACT_VERSION"]


def build_dash(workspace: Workspace, prefix: str) -> Flask:
    import_components()
    _choose_react()
    server: Any = Flask(_PACKAGE, static_folder=None)
    server.extensions["passlens"] = workspace
    app = dash.Dash(
        _PACKAGE,
        server=server,
        url_base_pathname=prefix,
        include_assets_files=False,
        index_string=_END_OF_DOCUMENT,
        update_title=None,
        suppress_callback_exceptions=True,
        add_log_handler=False,
    )
    app.layout = page()
    connect(app)
    for setup in extensions.setups:
        setup(app)
    return server
