from support.model import finding

JUDGE = ("--judge", "openai-compatible:judge")
RIGHT = finding(
    "shop.py", "return sum(values) / len(values)", line=4, confidence=0.77, claim="Divides by zero"
)
WRONG = finding(
    "shop.py", "if values is None:", line=2, confidence=0.88, claim="None hides a caller's mistake"
)


def verdict(findings, holds=True, bug=1):
    return {
        "verdicts": [{"bug": bug, "reason": "An empty list.", "label_holds": holds, "findings": findings}]
    }


def test_the_judge_decides_hits_by_meaning_and_sees_no_confidence_or_source(shop, model):
    model.finds(RIGHT, WRONG)
    model.replies_with(verdict([2]))
    report = shop.evaluate("--json", *JUDGE, cases=[shop.buggy]).json
    (result,) = report["scores"][0]["results"]
    assert [f["claim"] for f in result["findings"] if f["number"] in result["catches"][0]["hits"]] == [
        "Divides by zero"
    ]
    assert report["judge"] == "openai-compatible:judge"
    asked = model.requests[-1].text
    assert all(part in asked for part in ("Fix the mean of an empty order", "== 0", "Accept a missing list"))
    assert not [secret for secret in ("0.77", "0.88", "scripted") if secret in asked]


def test_the_judge_is_not_sent_a_file_that_the_host_ignores(shop, model):
    head = shop.repo.commit({"private.py": "MARGIN = 41\n"})
    fix = shop.repo.commit({"private.py": "MARGIN = 42\n"})
    shop.repo.configure_host('ignore = ["private.py"]\n')
    model.finds(RIGHT)
    model.replies_with(verdict([]))
    assert shop.evaluate(*JUDGE, cases=[shop.buggy | {"head": head, "fix": fix}]).exit_code == 0
    assert model.requests[-1].body["model"] == "judge"
    assert "MARGIN" not in model.requests[-1].text


def test_one_request_judges_all_the_models_and_clean_cases_need_none(shop, model):
    model.answers(lambda r: verdict([]) if r.body["model"] == "judge" else {"summary": "", "findings": []})
    run = shop.evaluate("--model", "openai-compatible:one", "--model", "openai-compatible:two", *JUDGE)
    assert [request.body["model"] for request in model.requests].count("judge") == 1
    assert "model-judged" in run.stdout


def test_a_bug_whose_label_does_not_hold_leaves_that_slice_without_becoming_clean(shop, model):
    model.finds(WRONG)
    model.replies_with(verdict([], holds=False))
    curves = shop.evaluate("--json", *JUDGE, cases=[shop.buggy]).json["scores"][0]["curves"]
    assert [(c["name"], c["bugs"], c["clean_changes"]) for c in curves] == [
        ("all", 1, 0),
        ("label holds", 0, 0),
    ]


def test_a_verdict_that_makes_no_sense_fails_the_case_and_is_asked_for_again(shop, model):
    model.finds(RIGHT)
    model.replies_with(verdict([7]))
    model.replies_with(verdict([1]))
    first = shop.evaluate(*JUDGE, cases=[shop.buggy])
    assert first.exit_code == 3
    assert "the judge failed" in first.stdout
    assert shop.evaluate(*JUDGE, cases=[shop.buggy]).exit_code == 0


def test_a_credential_file_in_the_fix_does_not_reach_the_judge(shop, model):
    fix = shop.repo.commit({".env": "PASSWORD=swordfish\n", "shop.py": "def mean(values): ...\n"})
    model.finds(RIGHT)
    model.replies_with(verdict([1]))
    shop.evaluate(*JUDGE, cases=[shop.buggy | {"fix": fix}])
    assert "mean(values): ..." in model.requests[-1].text
    assert "swordfish" not in model.requests[-1].text
