"""Remakes assets/learn/vendor/: CodeMirror as one ES module, with the licences of all that is in it.

Needs npm. The result is committed, so that installing passlens needs no build step.
"""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

VENDOR = Path(__file__).parent.parent / "assets" / "learn" / "vendor"
EXPORTS = {
    "@codemirror/commands@6": "defaultKeymap, history, historyKeymap, indentWithTab",
    "@codemirror/lang-python@6": "pythonLanguage",
    "@codemirror/language@6": "bracketMatching, indentOnInput, indentUnit, syntaxHighlighting",
    "@codemirror/lint@6": "setDiagnostics",
    "@codemirror/state@6": "Compartment, EditorState, StateEffect, StateField",
    "@codemirror/view@6": "Decoration, EditorView, keymap, lineNumbers",
    "@lezer/highlight@1": "classHighlighter",
}


def npm(folder: Path, *words: str) -> None:
    subprocess.run([shutil.which("npm") or "npm", *words], cwd=folder, check=True)


def licence(package: Path) -> str:
    about = json.loads((package / "package.json").read_text(encoding="utf-8"))
    return f"{about['name']} {about['version']}\n\n{(package / 'LICENSE').read_text(encoding='utf-8')}"


def main(folder: Path) -> None:
    (folder / "package.json").write_text("{}")
    npm(folder, "install", "--silent", "esbuild", *EXPORTS)
    lines = [f'export {{ {names} }} from "{spec.rpartition("@")[0]}";' for spec, names in EXPORTS.items()]
    (folder / "entry.js").write_text("\n".join(lines))
    banner = (
        "--banner:js=/* CodeMirror, built by scripts/vendor_editor.py. Licences: codemirror.LICENSE.txt */"
    )
    options = ["--bundle", "--minify", "--format=esm", "--metafile=used.json", banner]
    npm(folder, "exec", "--", "esbuild", "entry.js", *options, f"--outfile={VENDOR / 'codemirror.js'}")
    used = [folder / name for name in json.loads((folder / "used.json").read_text())["inputs"]]
    packages = {
        next(p for p in file.parents if (p / "LICENSE").exists()) for file in used if file.parent != folder
    }
    notices = f"\n{'-' * 80}\n".join(map(licence, sorted(packages)))
    (VENDOR / "codemirror.LICENSE.txt").write_text(notices, encoding="utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
