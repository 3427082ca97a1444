import nbclient
import nbformat

CELLS = [
    "import passlens\nfrom passlens.teaching.samples import load_sample\ngraph = load_sample('tour')\ngraph",
    "passlens.run_pipeline(graph, 'loops partition')",
    "shown = passlens.show(graph, 'frames')\nshown",
    """
import json, urllib.parse, urllib.request
parts = urllib.parse.urlsplit(shown.url)
state = json.dumps(dict(urllib.parse.parse_qsl(parts.query))).encode()
headers = {"Content-Type": "application/json"}
request = urllib.request.Request(f"http://{parts.netloc}/api/page", state, headers)
opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
json.load(opener.open(request))["panes"][1]["size"]
""",
]


def test_a_notebook_shows_a_graph_a_pipeline_and_the_app(tmp_path):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in CELLS])
    nbclient.NotebookClient(notebook, timeout=180, resources={"metadata": {"path": tmp_path}}).execute()
    graph, pipeline, app, size = (cell.outputs[-1]["data"] for cell in notebook.cells)
    assert "LoopCond" in graph["image/svg+xml"]
    assert "srcdoc=" in pipeline["text/html"]
    assert 'src="http://127.0.0.1:' in app["text/html"]
    assert size["text/plain"] == "23"
