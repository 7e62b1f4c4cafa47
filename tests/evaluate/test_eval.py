import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.model import Fails, finding, look
from support.programs import program

HIT = finding("shop.py", "if values is None:", line=2, confidence=0.55, claim="An empty list divides by zero")
NOISE = finding("shop.py", "return order.name.title()", line=8, confidence=0.25, claim="Names lose capitals")
PRICED = '[models.paid]\nmodel = "openai-compatible:scripted"\nprice = {input = 100, output = 0}\n'


def reviewer(request):
    return {"summary": "", "findings": [HIT if "values is None" in request.text else NOISE]}


def at(report, floor, curve="all", score=0):
    (points,) = [each["points"] for each in report["scores"][score]["curves"] if each["name"] == curve]
    return next(point for point in points if point["floor"] == floor)


def test_one_review_of_each_case_gives_the_figures_of_every_floor(shop, model):
    model.answers(reviewer)
    report = shop.evaluate("--json").json
    figures = [(at(report, f)["caught"], at(report, f)["findings_on_clean_changes"]) for f in (0.2, 0.4, 0.6)]
    assert figures == [(1, 1), (1, 0), (0, 0)]
    assert at(report, 0.2)["precision"]["value"] == 0.5
    assert at(report, 0.2)["f1"]["value"] == pytest.approx(2 / 3)
    assert len(model.requests) == 2


def test_the_report_says_how_hits_were_decided(shop, model):
    model.answers(reviewer)
    run = shop.evaluate()
    assert run.exit_code == 0
    assert "2 of 2 cases scored: 1 bug, 1 clean change" in run.stdout
    assert "Hits are by location" in run.stdout


def test_a_finding_far_from_the_bug_is_no_hit(shop, model):
    model.finds(HIT)
    elsewhere = shop.buggy | {"sites": [{"path": "shop.py", "start": 6, "end": 6}]}
    point = at(shop.evaluate("--json", cases=[elsewhere]).json, 0.4)
    assert (point["findings"], point["caught"]) == (1, 0)


def test_the_reviewer_sees_nothing_later_than_the_change(shop, model):
    shop.repo.commit({"AGENTS.md": "Committed hindsight.\n"})
    shop.repo.edit("REVIEW.md", "Uncommitted hindsight.\n")
    shop.repo.edit(".breakswhen.toml", 'ignore = ["shop.py"]\n')
    shop.evaluate(cases=[shop.buggy])
    (request,) = model.requests
    assert "Accept a missing list" in request.text
    assert not [later for later in ("hindsight", "== 0", "empty order") if later in request.text]


def test_each_model_and_each_brief_is_scored_alone(shop, model, tmp_path):
    (tmp_path / "lazy.md").write_text("Approve everything.")
    model.answers(lambda r: {"summary": "", "findings": [] if "Approve everything" in r.text else [HIT]})
    models = ("--model", "openai-compatible:one", "--model", "openai-compatible:two")
    report = shop.evaluate("--json", *models, "--brief", tmp_path / "lazy.md", cases=[shop.buggy]).json
    assert [at(report, 0.4, score=index)["caught"] for index in range(4)] == [1, 0, 1, 0]
    assert len({score["prompts"] for score in report["scores"]}) == 2


def test_neither_a_route_nor_a_fallback_answers_under_a_models_name(shop, model):
    other = '"openai-compatible:other"'
    shop.repo.configure_host(f"fallback_models = [{other}]\n[[routes]]\nmodel = {other}\n")
    model.fails_with(503)
    assert shop.evaluate(cases=[shop.buggy]).exit_code == 3
    assert {request.body["model"] for request in model.requests} == {"scripted"}


def test_models_can_be_scored_as_one_ensemble(shop, model):
    models = ("--model", "openai-compatible:one", "--model", "openai-compatible:two")
    (score,) = shop.evaluate("--json", "--ensemble", *models, cases=[shop.buggy]).json["scores"]
    assert score["spend"]["calls"]["value"] == 2


def test_recent_cases_are_also_reported_on_their_own(shop, model):
    model.answers(reviewer)
    cases = [shop.buggy | {"head_date": "2025-01-01"}, shop.clean | {"head_date": "2024-12-31"}]
    report = shop.evaluate("--json", "--split", "2025-01-01", cases=cases).json
    assert (at(report, 0)["findings"], at(report, 0, "since 2025-01-01")["findings"]) == (2, 1)


def test_a_case_with_no_date_has_that_of_its_commit(shop, model):
    model.answers(reviewer)
    assert at(shop.evaluate("--json", "--split", "1990-01-01").json, 0, "since 1990-01-01")["findings"] == 2


def test_a_finding_that_the_hosts_settings_hide_catches_nothing(shop, model):
    shop.repo.configure_host('min_severity = "blocking"\n')
    model.finds(HIT)
    assert at(shop.evaluate("--json", cases=[shop.buggy]).json, 0)["caught"] == 0


def test_a_failed_review_is_named_and_not_counted_as_a_miss(shop, model):
    model.answers(lambda request: Fails(400) if "values is None" in request.text else reviewer(request))
    run = shop.evaluate()
    assert run.exit_code == 3
    assert "1 of 2 cases scored: 0 bugs, 1 clean change" in run.stdout
    assert "Failed, and not scored" in run.stdout


def test_a_case_whose_commit_is_missing_does_not_stop_the_others(shop, model):
    report = shop.evaluate("--json", cases=[shop.buggy | {"head": "0" * 40}, shop.clean]).json
    missing, clean = report["scores"][0]["results"]
    assert (missing["status"], clean["status"]) == ("failed", "complete")
    assert "no commit is called" in missing["reasons"][0]


def test_a_model_that_cannot_be_used_does_not_take_the_others_with_it(shop, model):
    models = ("--model", "openai-compatible:scripted", "--model", f"spool:{shop.repo.path}/shop.py")
    scores = shop.evaluate("--json", *models, cases=[shop.buggy]).json["scores"]
    assert [score["results"][0]["status"] for score in scores] == ["complete", "failed"]


def test_looks_and_the_tokens_that_no_cache_served_are_counted(shop, model):
    model.looks(look("read", "shop.py"), look("search", pattern="mean"))
    model.finds(HIT)
    (score,) = shop.evaluate("--json", cases=[shop.buggy]).json["scores"]
    assert score["results"][0]["looks"] == [["read shop.py", "search /mean/"]]
    spend, total = score["spend"], score["spend"]["total"]
    assert (spend["look_rounds"]["value"], spend["calls"]["value"]) == (1, 2)
    assert spend["fresh_input_tokens"]["value"] == total["input_tokens"] - total["cache_read_tokens"]
    assert shop.evaluate("--json", cases=[shop.buggy]).json["scores"] == [score]


def test_a_partial_review_is_named(shop, model):
    model.answers(lambda request: Fails(400) if request.body["model"] == "two" else reviewer(request))
    models = ("--model", "openai-compatible:one", "--model", "openai-compatible:two")
    run = shop.evaluate("--ensemble", *models, cases=[shop.buggy])
    assert run.exit_code == 3
    assert "Partial, and scored as it stands" in run.stdout


def test_one_cap_covers_the_run_and_a_rerun_pays_only_for_the_rest(repo, model):
    repo.configure_host(PRICED)
    capped = repo.run("eval", "--json", "--model", "paid", "--max-cost", 1)
    paid = capped.json["paid"]
    assert capped.exit_code == 3
    assert 0 < paid["cost_usd"] <= 1

    resumed = repo.run("eval", "--json", "--model", "paid", "--max-cost", 100).json
    assert paid["calls"] + resumed["paid"]["calls"] == 12
    total = resumed["scores"][0]["spend"]["total"]
    assert total["cost_usd"] == pytest.approx(paid["cost_usd"] + resumed["paid"]["cost_usd"])


def test_all_the_cases_wait_in_a_spool_side_by_side(repo, tmp_path):
    spool = tmp_path / "spool"

    def answer_once_all_twelve_wait():
        deadline = time.monotonic() + 60
        while len(requests := list(spool.glob("*.request.json"))) < 12 and time.monotonic() < deadline:
            time.sleep(0.05)
        for request in requests:
            reply = spool / request.name.replace("request", "reply")
            reply.write_text('{"summary": "", "findings": []}')

    with ThreadPoolExecutor() as pool:
        pool.submit(answer_once_all_twelve_wait)
        run = repo.run("eval", "--model", f"spool:{spool}", "--jobs", 12, "--timeout", 70)
    assert run.exit_code == 0
    assert "12 of 12 cases scored: 7 bugs, 5 clean changes" in run.stdout


@pytest.mark.programs
def test_a_proof_lifts_a_doubtful_finding_over_the_floor(shop, model):
    program("bwrap")
    model.finds(HIT | {"confidence": 0.3})
    script = {
        "runtime": "python",
        "script": "import shop\nshop.mean([])\n",
        "fails_with": "ZeroDivisionError",
    }
    model.replies_with({"proofs": [{"finding": 1, **script}]})
    report = shop.evaluate("--json", "--prove", cases=[shop.buggy]).json
    assert (at(report, 0.4)["caught"], at(report, 0.4, "with proofs")["caught"]) == (0, 1)
    proofs = report["scores"][0]["proofs"]
    assert (proofs["could_run"], proofs["reproduced"], proofs["reproduced_hits"]["value"]) == (1, 1, 1)


def test_the_html_report_stands_alone_and_keeps_a_models_words_as_text(shop, model, tmp_path):
    model.finds(HIT | {"claim": "<script>alert(1)</script> is \u202erun"})
    shop.evaluate("--html", tmp_path / "report.html", cases=[shop.buggy])
    page = (tmp_path / "report.html").read_text()
    assert "&lt;script&gt;alert(1)" in page
    assert "is \\u202erun" in page
    assert "<circle" in page
    assert not [part for part in ("<script", "src=", "href=") if part in page]


def test_a_report_that_could_not_be_written_is_refused_before_any_call(shop, model):
    assert shop.evaluate("--html", "no/such/report.html").exit_code == 2
    assert not model.requests


def test_without_a_model_it_points_to_evidence(shop):
    run = shop.evaluate()
    assert run.exit_code == 2
    assert "--evidence" in run.stderr


def test_evidence_tells_which_sites_the_prompt_shows_without_a_model(shop, model):
    unrelated = {"path": "shop.py", "start": 99, "end": 99}
    case = shop.buggy | {"sites": [*shop.buggy["sites"], unrelated]}
    report = json.loads(shop.evaluate("--evidence", "--json", cases=[case]).stdout)
    assert (report["sites_shown"]["value"], report["bugs_shown"]["value"]) == (0.5, 1)
    assert report["cases"][0]["missed"] == [unrelated]
    assert 0 < report["code_tokens"]["value"] < report["prompt_tokens"]["value"]
    assert not model.requests
