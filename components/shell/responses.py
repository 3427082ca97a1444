"""Files for the browser to save."""

import re
from urllib.parse import quote

from flask import Response

from ...graph.wording import printable

_LONGEST_NOTE = 2000


def attachment(
    file_name: str, content: bytes | str, mimetype: str = "application/octet-stream", note: str = ""
) -> Response:
    """The page shows `note` once it has saved the file."""
    safe_name = re.sub(r"[^\w.+-]+", "_", file_name).lstrip("._-")[-150:]
    headers = {
        "X-File-Name": quote(safe_name),
        "X-Note": quote(printable(note[:_LONGEST_NOTE])),
        "Content-Disposition": "attachment",
    }
    return Response(content, mimetype=mimetype, headers=headers)
