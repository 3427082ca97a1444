"""Files for the browser to save."""

import re
from urllib.parse import quote

from flask import Response


def attachment(file_name: str, content: bytes | str, mimetype: str = "application/octet-stream") -> Response:
    safe_name = re.sub(r"[^\w.+-]+", "_", file_name).lstrip("._-")[-150:]
    headers = {"X-File-Name": quote(safe_name), "Content-Disposition": "attachment"}
    return Response(content, mimetype=mimetype, headers=headers)
