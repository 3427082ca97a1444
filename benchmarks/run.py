"""Runs the benchmarks, and prints a Markdown table. docs/performance.md explains the method.

python benchmarks/run.py [NAME...]
"""

import argparse
import importlib
import os

NAMES = (
    "launch",
    "large",
    "pass_times",
    "shapes",
    "pictures",
    "culprits",
    "files",
    "interaction",
    "executor",
    "proof",
    "playground",
    "classroom",
    "models",
    "uploads",
    "xla",
)


def main() -> None:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    parser = argparse.ArgumentParser(description="Measure passlens, beside its peers where it has any.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}; default: all")
    names = parser.parse_args().names or NAMES
    if unknown := set(names) - set(NAMES):
        parser.error(f"no benchmark is named {', '.join(unknown)}")
    print("| Measure | passlens | Beside | Target | |\n| --- | --- | --- | --- | --- |")
    for name in names:
        for result in importlib.import_module(name).measure():
            print(result, flush=True)


if __name__ == "__main__":
    main()
