import pytest

from support.bugs import the_bug
from support.model import ModelServer
from support.model_providers import KEY

UNSET = {"BREAKSWHEN_MODEL": None}


@pytest.mark.parametrize(
    ("variable", "path", "name"),
    [
        ("ANTHROPIC_API_KEY", "/v1", "anthropic:claude-sonnet-5-6"),
        ("OPENAI_API_KEY", "/v1", "openai:gpt-6.2-sol"),
        ("GEMINI_API_KEY", "/v1beta/", "google:gemini-3.8-flash"),
    ],
)
def test_the_key_that_is_present_picks_a_model_with_a_known_price(buggy, model, variable, path, name):
    model.finds(the_bug())
    report = buggy.run("--json", "--base-url", model.root + path, env={**UNSET, variable: f" {KEY}\n"}).json
    assert report["findings"][0]["sources"] == [name]
    assert report["usage"]["cost_usd"] > 0
    assert model.requests[0].path.count("/v1") == 1


def test_every_pass_uses_the_chosen_model_and_no_other_providers_key(buggy, model):
    others = {name: f"{KEY}-{name}" for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENAI_ORG_ID")}
    model.finds(the_bug())
    buggy.run("--deep", env=others)
    assert len(model.requests) > 4
    assert {request.body["model"] for request in model.requests} == {"scripted"}
    assert not any(KEY in str(request.headers) for request in model.requests)
    assert not any("temperature" in request.body for request in model.requests)


@pytest.mark.parametrize("provider", ["openai-compatible", "azure"])
def test_openais_account_and_headers_reach_nobody_else(buggy, model, use, provider):
    use(provider)
    headers = "Authorization: Bearer stray\nX-Gateway-Key: stray"
    buggy.run(env={"OPENAI_CUSTOM_HEADERS": headers, "OPENAI_ORG_ID": "stray", "OPENAI_ADMIN_KEY": "stray"})
    assert model.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert "stray" not in str(model.requests[0].headers)


@pytest.mark.parametrize(
    ("name", "has_price"),
    [
        ("gpt-6.2-sol", True),
        ("claude-sonnet-5-6", True),
        ("anthropic/Claude-Opus-5.6:nitro", True),
        ("bedrock/us.anthropic.claude-sonnet-4-5-20250929-v1:0", True),
        ("models/gemini-3.8-flash", True),
        ("gpt-oss-20b", False),
    ],
)
def test_a_proxy_passes_on_the_makers_price_but_open_weights_have_none(buggy, model, name, has_price):
    usage = buggy.run("--json", "--model", f"openai-compatible:{name}").json["usage"]
    assert (usage["calls"], usage["cost_usd"] is not None) == (1, has_price)


def test_a_cap_that_the_user_set_is_refused_until_the_price_is_known(buggy, model):
    run = buggy.run("--max-cost", "0.05")
    assert (run.exit_code, model.requests) == (2, [])
    assert "price = {" in run.stderr
    buggy.configure_host('[models.m]\nmodel = "openai-compatible:m"\nprice = { input = 0, output = 0 }\n')
    assert buggy.run("--max-cost", "0.05", "--model", "m").exit_code == 0


@pytest.mark.parametrize(
    ("unset", "complaint"), [("AWS_REGION", "set AWS_REGION"), ("AWS_ACCESS_KEY_ID", "your AWS credentials")]
)
def test_what_bedrock_lacks_is_named(buggy, model, use, unset, complaint):
    use("bedrock")
    run = buggy.run(env={unset: None})
    assert (run.exit_code, model.requests) == (2, [])
    assert complaint in run.stderr


def test_named_models_each_have_their_own_endpoint_and_key(buggy, model):
    with ModelServer() as other:
        buggy.configure_host(
            f'[models.far]\nmodel = "anthropic"\nbase_url = "{other.root}"\napi_key_env = "FAR"\n'
        )
        buggy.edit("leak.py", f'far = "{KEY}"\n')
        buggy.run("--model", "far", "--model", "openai-compatible:near", env={"FAR": KEY})
    assert KEY in str(other.requests[0].headers)
    assert KEY not in str(model.requests[0].headers) + model.requests[0].text + other.requests[0].text


def test_an_opaque_model_id_takes_the_limits_and_price_that_the_user_states(buggy, model, use):
    use("bedrock")
    buggy.configure_host(
        '[models.mine]\nmodel = "bedrock:arn:aws:bedrock:us-east-1:1:application-inference-profile/x1"\n'
        "window = 100000\nmax_output_tokens = 3000\nprice = { input = 1, output = 5 }\n"
    )
    usage = buggy.run("--json", "--model", "mine").json["usage"]
    assert model.requests[0].body["inferenceConfig"]["maxTokens"] == 3000
    assert "findings" in model.requests[0].schema["properties"]
    assert usage["cost_usd"] == pytest.approx((usage["input_tokens"] + 5 * usage["output_tokens"]) / 1e6)


def test_an_ensemble_goes_ahead_without_a_member_that_lacks_its_key(buggy, model):
    run = buggy.run("--model", "openai-compatible:a", "--model", "anthropic:claude-opus-5-6")
    assert (run.exit_code, len(model.requests)) == (0, 1)
    assert "ANTHROPIC_API_KEY" in run.stdout + run.stderr


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--model anthropic:claude-opus-5-6", "needs a key in ANTHROPIC_API_KEY"),
        ("--model antropic:claude-opus-5-6", "did you mean `anthropic`?"),
        ("--model gpt-6.2-sol", "write PROVIDER:NAME"),
        ("--model ollama:", "is incomplete"),
        ("--model none --model ollama:a", "cannot be part of an ensemble"),
        ("--model ollama:a --model openai:b", "--base-url is one provider's endpoint"),
        ("--base-url localhost:8080", "is not a URL"),
        ("--base-url http://localhost:port", "is not a URL"),
        ("--model vertex:gemini-4-neon", "GOOGLE_CLOUD_PROJECT"),
    ],
)
def test_a_wrong_choice_is_named_and_sends_nothing(buggy, model, flags, complaint):
    run = buggy.run(*flags.split(), env={"OPENAI_API_KEY": KEY, "NO_GCE_CHECK": "true"})
    assert (run.exit_code, model.requests) == (2, [])
    assert complaint in run.stderr


def test_showing_the_prompt_needs_no_key_and_shows_what_is_sent(buggy, model):
    shown = buggy.run("--show-prompt", "--model", "anthropic:claude-opus-5-6")
    assert "about $" in shown.stderr
    buggy.run()
    assert shown.stdout.split() == model.requests[0].text.split()
