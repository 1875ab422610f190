"""Serves the built page and opens it in Chromium. tools/release/test-web runs these tests."""

import functools
import http.server
import os
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from visitor import SITE, Visitor

expect.set_options(timeout=30_000)


@contextmanager
def serving(folder):
    """A plain file server, which sets no special header. Gives its URL and the requested paths."""
    paths = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            paths.append(self.path)

    handler = functools.partial(Handler, directory=str(folder))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/", paths
        server.shutdown()


@pytest.fixture
def site():
    with serving(SITE) as served:
        yield served


@pytest.fixture
def other_site(tmp_path):
    with serving(tmp_path) as served:
        yield served


@pytest.fixture(scope="session")
def browser():
    offline = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path="/usr/bin/chromium", args=offline)


@pytest.fixture
def visit(browser, site, tmp_path):
    """Opens the page. Afterwards, it must have had no error, and asked only for its own files."""
    visitors = []

    def open_page(url=site[0], **device):
        visitors.append(Visitor(browser.new_context(**device), url, tmp_path / "downloads"))
        return visitors[-1]

    yield open_page
    for visitor in visitors:
        visitor.page.context.close()
    for visitor in visitors:
        assert visitor.errors == []
        folder = visitor.url.rpartition("/")[0] + "/"
        own = {folder + name for name in ["", *os.listdir(SITE)]}
        assert {url for url in visitor.requests if not url.startswith("blob:")} <= own


@pytest.fixture
def visitor(visit):
    return visit()


@pytest.fixture
def pictures(tmp_path):
    return Path(os.environ.get("GRAPHFERRY_PICTURES") or tmp_path)
