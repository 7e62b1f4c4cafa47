import json
from datetime import UTC, datetime

import pytest

from support.bugs import the_bug
from support.model import Fails
from support.model_apis import Said
from support.model_providers import KEY, PROVIDERS

each_provider = pytest.mark.parametrize("provider", PROVIDERS)
each_api = pytest.mark.parametrize(
    "provider", [name for name in PROVIDERS if name not in ("azure", "vertex")]
)


@each_provider
def test_a_review_is_one_call_with_a_schema_and_no_temperature(buggy, model, use, provider):
    name = use(provider)
    model.finds(the_bug())
    report = buggy.run("--json").json
    [request] = model.requests
    assert (report["status"], report["usage"]["calls"]) == ("complete", 1)
    assert [(each["line"], each["sources"]) for each in report["findings"]] == [(2, [name])]
    assert report["usage"]["input_tokens"] == len(request.text) // 4
    assert KEY in str(request.headers)
    assert "findings" in request.schema["properties"]
    assert "temperature" not in json.dumps(request.body)
    assert f"Today is {datetime.now(UTC).date()}" in request.text


@each_api
def test_a_cut_off_reply_is_not_read_even_if_it_looks_whole(buggy, model, use, provider):
    use(provider)
    model.replies_with({"findings": []}, stop="length")
    run = buggy.run("--json")
    assert (run.exit_code, run.json["status"], len(model.requests)) == (3, "failed", 2)
    assert "cut off" in run.stdout


@each_provider
def test_only_the_gateway_retries(buggy, model, use, provider):
    use(provider)
    model.fails_with(503)
    run = buggy.run("--json")
    assert (run.exit_code, len(model.requests), run.json["usage"]["calls"]) == (3, 4, 0)
    assert "HTTP 503" in run.stdout


@each_api
def test_a_dropped_connection_is_charged_in_full(buggy, model, use, provider):
    use(provider)
    model.answers(lambda request: Fails(None))
    model.finds(the_bug())
    report = buggy.run("--json").json
    assert (report["status"], report["usage"]["calls"]) == ("complete", 2)
    assert report["usage"]["output_tokens"] > 8_000


@each_api
def test_lenses_fan_out(buggy, model, use, provider):
    use(provider)
    model.finds(the_bug())
    report = buggy.run("--json", "--lens", "logic", "--lens", "tests").json
    assert (report["status"], report["usage"]["calls"], len(report["findings"])) == ("complete", 2, 1)
    assert report["usage"]["input_tokens"] == sum(len(request.text) // 4 for request in model.requests)


@pytest.mark.parametrize("provider", ["anthropic", "openai", "google", "openai-compatible"])
def test_a_refusal_is_not_a_clean_review(buggy, model, use, provider):
    use(provider)
    model.replies_with({"findings": []}, stop="content_filter")
    assert buggy.run("--json").json["status"] == "failed"


@pytest.mark.parametrize(
    ("provider", "sent"),
    [
        ("anthropic", '"effort": "high"'),
        ("openai", '"effort": "high"'),
        ("google", '"HIGH"'),
        ("openai-compatible", '"reasoning_effort": "high"'),
        ("ollama", '"think": "high"'),
        ("bedrock", '"budget_tokens": 16384'),
    ],
)
def test_effort_is_sent_in_each_providers_words(buggy, model, use, provider, sent):
    use(provider)
    buggy.run("--effort", "high")
    assert sent in json.dumps(model.requests[0].body)


def test_effort_reaches_an_azure_deployment_whose_name_tells_nothing(buggy, model, use):
    use("azure")
    buggy.run("--model", "azure:reviews", "--effort", "high")
    assert model.requests[0].body["reasoning"]["effort"] == "high"


@pytest.mark.parametrize("name", ["anthropic:claude-haiku-4-5", PROVIDERS["bedrock"][0]])
def test_a_thinking_budget_fits_the_output_limit_that_the_cap_leaves(buggy, model, use, name):
    use(name.partition(":")[0])
    assert buggy.run("--model", name, "--effort", "xhigh", "--max-tokens", "15000").exit_code == 0
    assert "budget_tokens" in json.dumps(model.requests[0].body)


@pytest.mark.parametrize("provider", ["openai-compatible", "ollama"])
def test_a_temperature_of_zero_is_sent(buggy, model, use, provider):
    use(provider)
    buggy.run("--temperature", "0")
    assert '"temperature": 0.0' in json.dumps(model.requests[0].body)


@pytest.mark.filterwarnings("ignore:Sampling parameters")
@pytest.mark.parametrize("provider", ["anthropic", "openai"])
def test_a_temperature_that_the_model_would_refuse_is_not_sent(buggy, model, use, provider):
    use(provider)
    assert buggy.run("--temperature", "0.2").exit_code == 0
    assert "temperature" not in model.requests[0].body


def test_cache_reads_are_counted_and_priced(buggy, model, use):
    use("anthropic")
    model.answers(lambda _: Said('{"findings": []}', input_tokens=11_000, output_tokens=100, cached=10_000))
    usage = buggy.run("--json").json["usage"]
    assert (usage["input_tokens"], usage["cache_read_tokens"]) == (11_000, 10_000)
    assert usage["cost_usd"] == pytest.approx((1_000 * 2 + 10_000 * 0.1 + 100 * 10) / 1e6)


@pytest.mark.parametrize(
    "counts",
    [
        {"prompt_tokens": 9_000, "completion_tokens": 70, "prompt_tokens_details": {"cached_tokens": 8_000}},
        {"prompt_tokens": 1_000, "completion_tokens": 70, "cache_read_input_tokens": 8_000},
        {"prompt_tokens": 9_000, "completion_tokens": 5, "total_tokens": 9_070, "cached_tokens": 8_000},
    ],
)
def test_each_way_that_compatible_servers_count_gives_the_same_usage(buggy, model, counts):
    parts = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": '{"findings": []}'}]
    model.fails_with(200, body={"choices": [{"message": {"content": parts}}], "usage": counts})
    usage = buggy.run("--json").json["usage"]
    assert (usage["input_tokens"], usage["cache_read_tokens"], usage["output_tokens"]) == (9_000, 8_000, 70)


def test_an_endpoint_that_refuses_max_tokens_gets_its_successor(buggy, model):
    refusal = {"error": {"message": "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'."}}
    model.answers(
        lambda request: Fails(400, body=refusal) if "max_tokens" in request.body else {"findings": []}
    )
    assert buggy.run("--json").json["status"] == "complete"
    assert model.requests[1].body["max_completion_tokens"] == model.requests[0].body["max_tokens"]


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (400, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]"),
        (400, "max_tokens is too large: 32000. This model supports at most 8192 completion tokens."),
        (400, "The maximum context length is 16384 tokens. You requested 33000 (32000 in the completion)."),
        (402, "This request requires more credits, or fewer max_tokens."),
    ],
)
def test_an_output_limit_that_is_too_high_is_lowered(buggy, model, status, message):
    refusal = Fails(status, body={"error": {"message": message}})
    model.answers(lambda request: refusal if request.body["max_tokens"] > 8192 else {"findings": []})
    assert buggy.run("--json").json["status"] == "complete"
    assert [request.body["max_tokens"] for request in model.requests] == [32_000, 16_000, 8_000]


def test_an_output_limit_that_stays_too_high_is_named_and_never_dropped(buggy, model):
    model.fails_with(400, body={"error": {"message": "The valid range of max_tokens is [1, 4096]"}})
    run = buggy.run("--json")
    assert (run.exit_code, len(model.requests)) == (3, 3)
    assert "state the model's `max_output_tokens`" in run.stdout


def test_an_endpoint_that_refuses_to_stream_its_usage_is_asked_without(buggy, model):
    refusal = Fails(422, body={"error": {"message": "Extra inputs are not permitted: stream_options"}})
    model.answers(lambda request: refusal if "stream_options" in request.body else {"findings": []})
    assert buggy.run("--json").json["status"] == "complete"


def test_a_filtered_review_goes_to_a_fallback_or_names_the_category(buggy, model, use):
    use("anthropic")
    model.answers(lambda r: Said(stop="content_filter") if "sonnet" in r.body["model"] else {"findings": []})
    assert "(cyber)" in buggy.run("--json").stdout
    buggy.configure_host('fallback_models = ["anthropic:claude-opus-5-6"]\n')
    assert (buggy.run("--json").json["status"], len(model.requests)) == ("complete", 3)


def test_an_endpoint_that_refuses_a_schema_is_told_it_in_words(buggy, model):
    model.fails_with(400, body={"error": {"message": "This response_format type is unavailable now"}})
    model.finds(the_bug())
    assert buggy.run("--json").json["status"] == "complete"
    assert "response_format" not in model.requests[1].body
    assert '"breaks_when"' in model.requests[1].text


def test_ollama_gets_a_context_that_holds_the_whole_prompt(buggy, model, use):
    use("ollama")
    buggy.edit("data.py", "".join(f"value_{number} = {number}\n" for number in range(2_000)))
    buggy.run()
    [request] = model.requests
    options = request.body["options"]
    assert options["num_ctx"] > len(request.text) // 3 + options["num_predict"] > 10_000


def test_ollama_gets_more_context_for_text_that_proves_dense(buggy, model, use):
    use("ollama")
    buggy.edit("data.txt", "数据处理失败\n" * 1_000)
    model.fails_with(400, body={"error": "the input length exceeds the context length"})
    model.finds()
    assert buggy.run("--json").json["status"] == "complete"
    first, second = (request.body["options"]["num_ctx"] for request in model.requests)
    assert second > first


def test_ollama_is_found_at_a_bare_host_and_port(buggy, model):
    model.fails_with(404, body={"error": "model 'absent' not found"})
    host = {"BREAKSWHEN_BASE_URL": None, "OLLAMA_HOST": model.root.removeprefix("http://")}
    assert "ollama pull absent" in buggy.run("--model", "ollama:absent", "--json", env=host).stdout
