"""The layout process. Each line in is a DOT graph, and each line out the x of its nodes, both as JSON.

It is run as a script, so that it starts without importing passlens, and it ends when its input closes.
"""

import json
import signal
import sys


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    import pygraphviz

    for line in sys.stdin:
        graph = pygraphviz.AGraph(string=json.loads(line))
        plain = graph.draw(format="plain", prog="dot") or b""
        graph.close()
        records = (record.split(maxsplit=3) for record in plain.decode().splitlines())
        xs = {words[1]: round(float(words[2]) * 72) for words in records if words[:1] == ["node"]}
        print(json.dumps(xs), flush=True)


if __name__ == "__main__":
    serve()
