"""Installs passlens in .venv, if need be, and starts it or its tests. It needs only Python.

python3 scripts/launch.py [FILE...] [OPTION...]     the app, or any other passlens command
python3 scripts/launch.py test [PYTEST OPTION...]   the tests
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extras: str) -> None:
    """Does nothing if this very pyproject.toml has been installed before."""
    stamp, wanted = ENVIRONMENT / f"installed{extras}", (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print("Installing passlens in .venv ...", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    if subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", "--editable", f"{ROOT}{extras}"]):
        sys.exit("The installation failed.")
    stamp.write_bytes(wanted)


def main(words: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("passlens needs Python 3.11 or later.")
    if words[:1] == ["test"]:
        install("[test]")
        os.chdir(ROOT)
        command = [str(PYTHON), "-m", "pytest", "--quiet", "-n", "auto", "--dist", "loadfile", *words[1:]]
    else:
        install("[onnx]")
        command = [str(PYTHON), str(ROOT / "app.py"), *words]
    if os.name == "nt":  # There, exec would not keep the console.
        sys.exit(subprocess.call(command))
    os.execv(PYTHON, command)


if __name__ == "__main__":
    main(sys.argv[1:])
