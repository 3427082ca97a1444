"""Graphs from the browser."""

from typing import Any

from ..shell.activity import current_activity
from ..shell.extensions import route
from ..shell.receiving import received_files
from ..shell.view import View


@route("upload")
def upload(view: View) -> dict[str, Any]:
    with received_files(view.workspace.files) as folder:
        current_activity().begin("Reading the file")
        bundle = view.workspace.files.add_upload(folder)
    # A link may name it by either key.
    return {"graph": f"file:{bundle.key}", "alias": f"file:{bundle.content_key}", "title": bundle.title}
