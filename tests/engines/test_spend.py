import asyncio
import random
from dataclasses import replace

import pytest
from pydantic import BaseModel

from breakswhen.engines import Answer, Gateway, ModelError, Request
from breakswhen.errors import Refusal
from breakswhen.settings import Settings
from support.bugs import the_bug
from support.model import Fails
from support.model_apis import Said


class Verdict(BaseModel):
    summary: str


QUESTION = Request("test", "Judge this.", "x = 1", Verdict)
PRICE = {"input": 8, "output": 40}


def gateway_to(server, **settings):
    named = {"model": "ollama:scripted", "base_url": server.root, "price": PRICE, "max_output_tokens": 4_000}
    gateway = Gateway(Settings.model_validate({"models": {"m": named}, "cache": False} | settings), {})
    return gateway, gateway.panel(["m"]).models[0]


def ask_together(model, requests):
    async def ask():
        return await asyncio.gather(*map(model.ask, requests), return_exceptions=True)

    return asyncio.run(ask())


@pytest.mark.parametrize("seed", range(8))
def test_no_mix_of_parallel_calls_and_failures_spends_past_the_cap(model, seed):
    dice, billed = random.Random(seed), []
    caps = dice.choice([{"max_cost": dice.uniform(0.3, 1)}, {"max_tokens": dice.randint(20_000, 60_000)}])
    gateway, asked = gateway_to(model, **caps)

    def provider_at_its_dearest(request):
        """It makes a token of every byte, fills the output limit, and bills a call that times out."""
        luck = random.Random(f"{seed} {request.text} {model.requests.count(request)}")
        fate = luck.choice(["good", "good", "nonsense", "cut off", 429, 500, 504])
        used = len(request.text.encode()), request.body["options"]["num_predict"]
        if fate not in (429, 500):
            billed.append(used)
        if isinstance(fate, int):
            return Fails(fate)
        text, stop = '{"summary": ""}' if fate == "good" else "?", "length" if fate == "cut off" else "stop"
        return Said(text, stop, input_tokens=used[0], output_tokens=used[1])

    model.answers(provider_at_its_dearest)
    inputs = [f"{number} " + dice.choice("xé数🙂") * dice.randint(1, 2_000) for number in range(16)]
    outcomes = ask_together(asked, [replace(QUESTION, input=text) for text in inputs])

    assert all(isinstance(outcome, Answer | ModelError | Refusal) for outcome in outcomes)
    assert any(isinstance(outcome, Refusal) for outcome in outcomes)
    tokens_in, tokens_out = map(sum, zip(*billed, strict=True))
    spent = gateway.budget.spent
    assert tokens_in + tokens_out <= spent.tokens <= gateway.budget.max_tokens
    assert (tokens_in * 8 + tokens_out * 40) / 1e6 - 1e-9 <= spent.cost_usd <= gateway.budget.max_cost
    assert spent.tokens == sum(call.usage.tokens for call in gateway.calls)


def test_calls_wait_for_others_to_settle_instead_of_being_refused(model):
    gateway, asked = gateway_to(model, max_tokens=7_000)
    outcomes = ask_together(asked, [replace(QUESTION, task=str(number)) for number in range(6)])
    assert [type(outcome) for outcome in outcomes] == [Answer] * 6
    assert gateway.budget.spent.tokens < 1_000


def test_identical_requests_in_flight_are_paid_once(model):
    _, asked = gateway_to(model)
    first, second = ask_together(asked, [QUESTION, replace(QUESTION, purpose="another")])
    assert first.reply == second.reply
    assert len(model.requests) == 1


def test_a_stored_reply_is_reused_only_for_the_same_question_to_the_same_model(model, tmp_path):
    def calls_made(request=QUESTION, **settings):
        gateway, asked = gateway_to(model, **{"cache": True, "cache_dir": tmp_path / "cache"} | settings)
        asyncio.run(asked.ask(request))
        assert sum(call.usage.tokens for call in gateway.calls + gateway.reused) > 0
        return len(gateway.calls)

    assert [calls_made(), calls_made(), calls_made(max_cost=0)] == [1, 0, 0]
    assert [calls_made(cache=False), calls_made(effort="low"), calls_made(replace(QUESTION, task="?"))] == [
        1
    ] * 3
    for entry in tmp_path.glob("cache/*/*"):
        entry.write_text('["damaged"]')
    assert calls_made() == 1


@pytest.mark.parametrize("name", ["anthropic:claude-fable-5-2", "openai:gpt-6.3-astra"])
def test_the_default_cap_admits_a_large_review_by_the_dearest_model(buggy, model, use, name):
    use(name.partition(":")[0])
    buggy.edit(
        "data.py", "".join(f"value_{n} = compute(first_argument, {n}, flag=True)\n" for n in range(1_500))
    )
    assert buggy.run("--json", "--model", name).json["status"] == "complete"


def test_a_tight_cap_lowers_the_output_limit_before_it_refuses(buggy, model, use):
    use("anthropic")
    assert buggy.run("--max-cost", "0.1").exit_code == 0
    assert 2_000 <= model.requests[0].body["max_tokens"] < 10_000
    run = buggy.run("--max-cost", "0.01", "--no-cache", "--json")
    assert (run.exit_code, len(model.requests)) == (3, 1)
    assert "raise --max-cost" in run.stdout


def test_an_ensemble_shares_one_cap(buggy, model):
    model.answers(lambda _: Said('{"findings": []}', input_tokens=4_000, output_tokens=4_000))
    pair = ("--model", "openai-compatible:one", "--model", "openai-compatible:two")
    run = buggy.run("--json", "--max-tokens", "12000", *pair)
    assert (run.json["status"], len(model.requests)) == ("partial", 1)
    assert "--max-tokens" in run.stdout


def test_a_reply_without_usage_is_charged_its_worst_case(buggy, model):
    reply = {"role": "assistant", "content": '{"findings": []}'}
    model.fails_with(200, body={"choices": [{"message": reply}]})
    report = buggy.run("--json").json
    assert report["status"] == "complete"
    assert report["usage"]["output_tokens"] == model.requests[0].body["max_tokens"]


def test_a_repeated_review_imports_no_sdk_and_no_price_list(buggy, model, use):
    use("anthropic")
    model.finds(the_bug())
    buggy.run()
    _, imports = buggy.spawn(env={"PYTHONPROFILEIMPORTTIME": "1"}).communicate()
    assert "breakswhen.engines.gateway" in imports
    assert not [
        name for name in ("pydantic_ai", "anthropic", "httpx2", "genai_prices") if f" {name}\n" in imports
    ]
    assert len(model.requests) == 1
