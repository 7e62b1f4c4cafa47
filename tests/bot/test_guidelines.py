import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from breakswhen.review.guidelines import organisation as guidelines
from support.bot import summary


@pytest.fixture
def served(tmp_path):
    """The URL of `tmp_path`."""
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(("by_url", "encoding"), [(False, "utf-16"), (True, "utf-8-sig")])
def test_the_hosts_guidelines_reach_the_model(
    reviewer, refund_pull, model, tmp_path, served, by_url, encoding
):
    (tmp_path / "rules.md").write_text("Money is counted in cents.", encoding=encoding)
    reviewer.configure(guidelines=f"{served if by_url else tmp_path}/rules.md")
    reviewer.handle(refund_pull, guidelines={"library": "Times are in UTC."})
    assert "Money is counted in cents." in model.requests[0].text
    assert "Times are in UTC." in model.requests[0].text


def test_a_failed_fetch_is_a_note_that_keeps_the_url_to_itself(reviewer, refund_pull, served):
    reviewer.configure(guidelines=f"{served}/missing.md?signature=private")
    assert reviewer.handle(refund_pull).review.status == "complete"
    assert "the server answered 404" in summary(refund_pull)
    assert "signature" not in summary(refund_pull)


def test_guidelines_that_cannot_be_used_say_why(tmp_path, served):
    (tmp_path / "big.md").write_text("x" * 100_000)
    (tmp_path / "folder").mkdir()
    sources = {
        f"{served}/big.md": "larger than 64,000 bytes",
        f"{tmp_path}/big.md": "larger than 64,000 bytes",
        f"{served}/folder": "answered 301",
        f"{tmp_path}/missing.md": "No such file",
        f"file://{tmp_path}/big.md": "must start with https",
    }
    for source, why in sources.items():
        found, (note,) = guidelines.load(source)
        assert (found, why in note) == ({}, True)
