"""`python app.py ARGS` is `passlens ARGS`."""

import sys

from passlens.cli.main import main  # pyright: ignore[reportMissingImports]

if __name__ == "__main__":
    sys.exit(main())
