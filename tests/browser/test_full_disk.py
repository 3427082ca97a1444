"""A server that can write no more than a kilobyte to any file."""

import resource
import subprocess

import pytest
from playwright.sync_api import expect

from support.browser import serving


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("scratch")


@pytest.fixture(scope="module")
def full_url(browser, scratch):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1024, 1024))

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TMPDIR", str(scratch))
        patch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # Python would keep the files that were cut short.
        with serving(preexec_fn=fill_disk, stderr=subprocess.DEVNULL) as url:
            yield url


@pytest.mark.parametrize(("size", "words"), [(10**4, "cannot store the upload"), (10**7, "disk full")])
def test_an_upload_fails_with_the_cause_and_the_app_goes_on(app, full_url, scratch, tmp_path, size, words):
    file = tmp_path / "g.pbtxt"  # On disk, since Playwright takes a second to hand the page each megabyte.
    file.write_bytes(b" " * size)
    app.open(full_url)
    with app.page.expect_file_chooser() as choosing:
        app.page.keyboard.press("o")
    choosing.value.set_files(file)
    expect(app.page.locator("#message")).to_contain_text(words)
    app.faults[:] = [fault for fault in app.faults if "net::ERR_" not in fault]
    assert [path for path in scratch.rglob("*") if path.is_file()] == []
    assert app.go(stage=0).text("#pane-after h2").startswith("Input")
