"""The ES modules of `assets/` as an import map, so that a page can hold them itself."""

import base64
import posixpath
import re
from collections.abc import Iterable
from pathlib import Path

ASSETS = Path(__file__).parent.parent / "assets"

_IMPORT = re.compile(r'(\bfrom |^import )"(\.[^"]+)"', re.MULTILINE)


def module_urls(entries: Iterable[str]) -> dict[str, str]:
    """A data URL for these modules and all that they import, by their paths in `assets/`.

    A data URL has no folder, so relative imports become those paths. `import()` is left as it is.
    """
    urls: dict[str, str] = {}
    pending = list(entries)
    for name in pending:

        def bare(match: re.Match[str], folder: str = posixpath.dirname(name)) -> str:
            imported = posixpath.normpath(posixpath.join(folder, match[2]))
            if imported not in pending:
                pending.append(imported)
            return f'{match[1]}"{imported}"'

        source = _IMPORT.sub(bare, (ASSETS / name).read_text("utf-8")) + f"\n//# sourceURL=assets/{name}"
        urls[name] = f"data:text/javascript;charset=utf-8;base64,{base64.b64encode(source.encode()).decode()}"
    return urls
