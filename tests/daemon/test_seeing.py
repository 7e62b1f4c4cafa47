import json
import logging
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from breakswhen.daemon import audit, logs, status, telemetry
from breakswhen.forges.errors import NotFound
from breakswhen.secrets import Masker
from breakswhen.settings.daemon import Telemetry
from support.daemon import open_pull


def test_outside_text_in_a_log_is_masked_bounded_and_on_one_line():
    key = "k" * 40
    hostile = f'\n{{"event": "forged"}}\x1b[2J\u2028\u202e{"x" * 460}{key}{"y" * 9_000}'
    record = logging.LogRecord("x", logging.INFO, "", 0, "ran", ({"detail": hostile},), None)
    line = logs.Formatter(Masker().knowing(key)).format(record)

    assert line.isascii()
    assert line.isprintable()
    assert json.loads(line)["event"] == "ran"
    assert len(json.loads(line)["detail"]) == logs.LONGEST_TEXT
    assert "kkk" not in line


def test_each_run_is_appended_to_the_audit_record(desk, shop):
    desk.open()
    pull = open_pull(shop)
    desk.work()
    (first,) = desk.audit
    open_pull(shop)
    desk.open().work()

    assert [first] == desk.audit[:-1]
    expected = {"format": 1, "repository": "acme/shop", "number": 1, "login": "author", "commit": pull.head}
    assert first.items() >= (expected | {"status": "complete", "findings": 1, "tokens": 10_000}).items()


def test_a_run_is_settled_even_if_its_audit_record_cannot_be_written(desk, shop, caplog):
    desk.open()
    (desk.fleet.folder / "state" / audit.FILE).mkdir()
    open_pull(shop)
    desk.work()
    assert (desk.status.queue["done"], desk.status.windows[0].held) == (1, 0)
    assert "audit record not written" in caplog.text


def test_status_reads_at_a_glance(desk, shop):
    desk.open()
    open_pull(shop)
    desk.work()
    assert status.render(desk.status).split("\n") == [
        "service       full",
        "workers       none",
        "queue         0 waiting, 0 running, 1 done, 0 skipped, 0 failed",
        "breaker       closed",
        "allowance     day: 10,000 tokens of 10,000,000 tokens (0%)",
        f"repositories  {desk.host}/acme/shop: $0.00, 10,000 tokens in 1 run this week",
        f"contributors  {desk.host}/author: $0.00, 10,000 tokens in 1 run this week",
    ]


def test_status_names_a_repository_for_as_long_as_it_cannot_be_polled(desk, github):
    desk.open()
    github.fail(404, "GET .*/pulls$", headers={})
    with pytest.raises(NotFound):
        desk.poll()
    assert f"unreachable   {desk.host}/acme/shop: " in status.render(desk.status)

    desk.poll()
    assert not desk.status.unreachable


@pytest.mark.parametrize("detail", [False, True])
def test_a_span_has_urls_and_error_text_only_if_asked(detail):
    received = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Collector) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        settings = Telemetry(endpoint=f"http://127.0.0.1:{server.server_port}/v1/traces", detail=detail)
        with telemetry.spans(settings, Masker()) as record:
            record(
                1,
                2,
                {"repository": "acme/shop", "url": "https://a.invalid/1", "detail": "it broke", "usd": None},
            )

    (body,) = received
    assert b"acme/shop" in body
    assert (b"a.invalid" in body, b"it broke" in body) == (detail, detail)


def test_stats_counts_what_the_daemon_has_raised(desk, shop, repo):
    desk.open()
    open_pull(shop)
    desk.work()
    stats = repo.run("stats", "--daemon", "--json", env=desk.fleet.configure()).json
    assert stats["raised"] == stats["by_host"][desk.host]["raised"] == 1
