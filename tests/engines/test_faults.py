import json
import socket
import time

import pytest

from support.bugs import the_bug
from support.model import Fails
from support.model_apis import Said
from support.model_providers import KEY

REVIEW = json.dumps({"findings": [the_bug()]}, indent=1)


def events(repo, name):
    lines = (repo.path / "breakswhen-debug.jsonl").read_text().splitlines()
    return [event for event in map(json.loads, lines) if event["event"] == name]


@pytest.mark.parametrize(
    "text",
    [
        f"```json\n{REVIEW}\n```",
        f"Here is {{my}} review:\r\n\r\n```\r\n{REVIEW}\r\n```\r\nThat is all.",
        f"```json {REVIEW}```",
        f"\ufeff {REVIEW}",
        f"<think>\n{{}} would not do.\n</think>\n{REVIEW}",
        f'A draft:\n{{"findings": []}}\nNo, it crashes.</think>{REVIEW}',
        f"<think>The code strips </think> from\n{{text}}.</think>\n```json\n{REVIEW}\n```",
        json.dumps(
            {
                "findings": [
                    the_bug(claim="It keeps <think>"),
                ],
                "summary": "Drops </think> {x}",
            }
        ),
    ],
)
def test_a_reply_with_wrapping_is_read(buggy, model, text):
    model.replies_with(text)
    assert (len(buggy.run("--json").json["findings"]), len(model.requests)) == (1, 1)


@pytest.mark.parametrize(
    "text",
    [
        "{}",
        "",
        "Looks good!",
        '{"summary": "Fine."}',
        REVIEW[:-4],
        "[]",
        '{"a":' * 5_000 + "}",
        '{"findings": []} No.</think>It crashes',
        '<think>\n{"findings": []}',
    ],
    ids=len,
)
def test_an_unusable_reply_gets_one_more_try_and_is_never_stored(buggy, model, text):
    model.replies_with(text)
    run = buggy.run("--json", "--quick", "--fail-on", "blocking")
    assert (run.exit_code, run.json["status"], len(model.requests)) == (3, "failed", 2)
    model.finds(the_bug())
    assert len(buggy.run("--json", "--quick").json["findings"]) == 1


def test_a_model_that_spent_its_room_on_thinking_gets_more(buggy, model):
    model.replies_with("", stop="length")
    model.finds(the_bug())
    assert len(buggy.run("--json").json["findings"]) == 1
    first, second = (request.body["max_tokens"] for request in model.requests)
    assert second == 2 * first


def test_a_secret_in_a_reply_is_masked_even_when_escaped(buggy, model, tmp_path):
    secret = "ghp_" + "aB3dE6gH9jK2" * 3
    reply = json.dumps({"summary": secret, "findings": [the_bug(claim=f"It prints {secret} and {KEY}")]})
    model.replies_with(reply.replace("ghp_", "\\u0067hp_"))
    run = buggy.run("--json", env={"BREAKSWHEN_API_KEY": KEY})
    stored = "".join(path.read_text() for path in tmp_path.glob("home/.cache/**/entries-*/*"))
    for text in (run.stdout, stored):
        assert "It prints" in text
        assert secret[4:] not in text
        assert KEY not in text


def test_retry_after_is_obeyed(buggy, model):
    arrivals = []
    model.answers(lambda _: arrivals.append(time.monotonic()) or Fails(429, {"Retry-After": "2"}))
    model.answers(lambda _: arrivals.append(time.monotonic()) or {"findings": []})
    assert buggy.run("--json", "--debug").json["status"] == "complete"
    assert 2 <= events(buggy, "retry")[0]["wait"] < 3
    assert arrivals[1] - arrivals[0] >= 2


def test_geminis_wait_is_read_from_the_body(buggy, model, use):
    use("google")
    advice = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "0.2s"}
    error = {"code": 429, "status": "RESOURCE_EXHAUSTED", "message": "Slow down.", "details": [advice]}
    model.fails_with(429, {}, {"error": error})
    model.finds()
    assert buggy.run("--json", "--debug").json["status"] == "complete"
    assert 0.2 <= events(buggy, "retry")[0]["wait"] <= 0.25


@pytest.mark.parametrize(
    ("failure", "attempts"),
    [
        (Fails(429), 4),
        (Fails(429, {"Retry-After": "3600"}), 1),
        (Fails(429, body={"error": {"code": "insufficient_quota", "message": "No credit."}}), 1),
    ],
)
def test_running_out_of_quota_fails_the_review_and_is_announced(buggy, model, failure, attempts):
    model.answers(lambda _: failure)
    run = buggy.run("--debug")
    assert (run.exit_code, len(model.requests), len(events(buggy, "quota"))) == (3, attempts, 1)


def test_a_wrong_key_is_not_retried_or_echoed(buggy, model):
    model.fails_with(401, body={"error": {"message": f"Incorrect key {KEY}" + " <html>" * 1_000}})
    run = buggy.run("--json", env={"BREAKSWHEN_API_KEY": KEY})
    assert (run.exit_code, len(model.requests)) == (3, 1)
    assert "check the key" in run.stdout
    assert KEY not in run.stdout + run.stderr
    assert run.stdout.count("<html>") < 200


def test_a_server_that_is_down_costs_nothing(buggy, model):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        run = buggy.run("--json", "--debug", "--base-url", f"http://127.0.0.1:{closed.getsockname()[1]}/v1")
    waits = [event["wait"] for event in events(buggy, "retry")]
    assert (run.exit_code, run.json["usage"]["input_tokens"]) == (3, 0)
    assert "cannot connect" in run.stdout
    assert waits[2] > 1.5 * waits[1] > 2 * waits[0] > 0


@pytest.mark.parametrize("provider", ["openai", "google", "openai-compatible", "ollama"])
def test_an_endpoint_that_is_no_model_fails_with_a_report(buggy, model, use, provider):
    use(provider)
    model.fails_with(200, body={"unexpected": True})
    run = buggy.run("--json")
    assert (run.exit_code, run.json["status"]) == (3, "failed")


def test_a_slow_reply_times_out_once(buggy, model):
    model.delay = 3
    run = buggy.run("--json", "--timeout", "1")
    assert (run.exit_code, len(model.requests)) == (3, 1)
    assert "raise --timeout" in run.stdout


def test_a_long_call_has_a_heartbeat_in_a_log(buggy, model, monkeypatch):
    monkeypatch.setattr("breakswhen.cli.progress._HEARTBEAT_SECONDS", 0.05)
    model.delay = 0.5
    run = buggy.run("--json")
    assert "Asking openai-compatible:scripted" in run.stderr
    assert ("\x1b" in run.stderr, run.json["status"]) == (False, "complete")


@pytest.mark.parametrize(
    ("provider", "message"),
    [
        ("openai-compatible", "This model's maximum context length is 8000 tokens."),
        ("openai-compatible", "the request exceeds the available context size, try increasing it"),
        ("anthropic", "prompt is too long: 9000 tokens > 8000 maximum"),
        ("google", "The input token count (9000) exceeds the maximum number of tokens allowed (8000)."),
    ],
)
def test_a_prompt_past_the_window_is_split(buggy, model, use, provider, message):
    use(provider)
    for name in "ab":
        buggy.edit(f"{name}.py", "".join(f"{name}_{number} = {number}\n" for number in range(300)))
    too_long = Fails(400, body={"error": {"type": "invalid_request_error", "code": 400, "message": message}})
    model.answers(lambda r: too_long if "a_9 =" in r.text and "b_290 =" in r.text else {"findings": []})
    report = buggy.run("--json").json
    assert (report["status"], report["usage"]["calls"], len(model.requests)) == ("complete", 2, 3)


@pytest.mark.parametrize(
    "reply",
    [
        Said('{"findings": []}', input_tokens=4_096),
        Said('{"findings": []}', input_tokens=1_500),
        Said(stop="length"),
        Fails(
            429, body={"error": {"message": "Request too large for m on tokens per min (TPM): Limit 5000"}}
        ),
    ],
    ids=[
        "prompt cut at a context size",
        "prompt cut elsewhere",
        "reply cut twice",
        "never under the rate limit",
    ],
)
def test_a_change_that_the_model_cannot_take_whole_is_split_or_else_does_not_pass(buggy, model, reply):
    for name in "ab":
        buggy.edit(f"{name}.py", "".join(f"{name}_{number} = f({number})\n" for number in range(500)))
    model.answers(lambda r: reply if "a_9 =" in r.text and "b_490 =" in r.text else {"findings": [the_bug()]})
    report = buggy.run("--json").json
    assert (report["status"], len(report["findings"])) == ("complete", 1)
    model.answers(
        lambda r: reply if not isinstance(reply, Said) or reply.stop != "stop" else cut_to_a_third(r)
    )
    assert buggy.run("--json", "--no-cache").json["status"] != "complete"


def cut_to_a_third(request):
    return Said('{"findings": []}', input_tokens=len(request.text) // 12)


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    ("code", "attempts", "words"), [(502, 4, "502"), ("429", 4, "429"), (402, 1, "Upstream")]
)
def test_an_error_inside_a_200_counts_as_its_own_status(buggy, model, code, attempts, words, streamed):
    model.answers(
        lambda _: Fails(200, body={"error": {"code": code, "message": "Upstream"}}, streamed=streamed)
    )
    run = buggy.run("--json")
    assert (run.exit_code, len(model.requests)) == (3, attempts)
    assert words in run.json["reasons"][0]


def test_a_fallback_of_the_same_provider_answers_and_is_named(buggy, model):
    buggy.configure_host('fallback_models = ["ollama:other", "openai-compatible:spare"]\n')
    model.answers(
        lambda request: {"findings": [the_bug()]} if request.body["model"] == "spare" else Fails(529)
    )
    run = buggy.run("--json")
    assert [request.body["model"] for request in model.requests] == ["scripted"] * 4 + ["spare"]
    assert run.json["findings"][0]["sources"] == ["openai-compatible:spare"]
    assert "spare answered in place of openai-compatible:scripted" in run.stdout


def test_an_error_that_would_not_pass_gets_no_fallback(buggy, model):
    buggy.configure_host('fallback_models = ["openai-compatible:spare"]\n')
    model.fails_with(403)
    assert (buggy.run().exit_code, len(model.requests)) == (3, 1)
