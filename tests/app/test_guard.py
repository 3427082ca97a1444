"""Who gets an answer. These use Flask's test client, so no packet is sent anywhere."""

import re
from urllib.parse import urljoin

import pytest

import passlens


@pytest.fixture(scope="module")
def local():
    return passlens.wsgi_app().test_client()


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8050", 200),
        ("127.0.0.1", 200),
        ("[::1]:80", 200),
        ("evil.test", 403),
        ("localhost.evil.test", 403),
    ],
)
def test_without_a_token_only_loopback_names_are_answered(local, host, status):
    assert local.get("/", headers={"Host": host}).status_code == status


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://localhost"}, 200),
        ({"Origin": "http://localhost:9"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ],
)
def test_another_site_may_not_post(local, headers, status):
    assert local.post("/api/pulse", json={}, headers=headers).status_code == status


@pytest.mark.parametrize(
    "path", ["/assets/../pyproject.toml", "/assets/%2e%2e/app.py", "/assets/..%2fapp.py"]
)
def test_the_assets_route_serves_nothing_else(local, path):
    assert b"passlens.cli" not in local.get(path).data


@pytest.mark.parametrize("graph", ["file:../pyproject.toml", "sample:../tests/conftest", "pyproject.toml"])
def test_a_url_cannot_name_a_path(local, graph):
    assert local.post("/api/page", json={"graph": graph}).json.keys() - {"lost"} == {"error"}


def test_a_token_is_traded_for_a_cookie_under_a_prefix():
    client = passlens.wsgi_app(token="secret", prefix="/graphs").test_client()
    assert client.get("/graphs/").status_code == 403
    assert client.get("/graphs/?token=wrong").status_code == 403
    assert client.post("/graphs/api/page", json={}).status_code == 403
    assert client.get("/graphs/?token=secret&stage=2").location == "?stage=2"
    scripts = [urljoin("/graphs/", src) for src in re.findall(r' src="(.*?)"', client.get("/graphs/").text)]
    assert {script.split("/")[2] for script in scripts} == {"assets", "_dash-component-suites"}
    assert {client.get(script, buffered=True).status_code for script in scripts} == {200}
    assert client.post("/graphs/api/page", json={}).json["graph"] == "sample:tour"
