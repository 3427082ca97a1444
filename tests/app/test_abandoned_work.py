"""Work stops when the page that asked for it has gone."""

import http.client
import json
import threading
from urllib.parse import urlsplit

import passlens
from passlens.components.shell.server import Server
from passlens.components.shell.workspace import Workspace

PATIENCE_SECONDS = 120


def test_closing_the_connection_cancels_its_work():
    started, ended, give_up = threading.Event(), threading.Event(), threading.Event()

    @passlens.analysis("endless")
    def endless(ctx):
        """Goes on until it is cancelled."""
        started.set()
        try:
            while not give_up.wait(0.01):
                ctx.step("Still here.")
        finally:
            ended.set()

    server = Server(Workspace(), port=0)
    server.start()
    connection = http.client.HTTPConnection(urlsplit(server.url).netloc)
    try:
        body = json.dumps({"passes": "endless", "stage": 1})
        connection.request("POST", "/api/pictures", body, {"Content-Type": "application/json"})
        assert started.wait(PATIENCE_SECONDS) and not ended.wait(1)
        connection.close()
        assert ended.wait(PATIENCE_SECONDS)
    finally:
        give_up.set()
