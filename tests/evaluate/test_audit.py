from support.model import finding, look

AUDIT = ("--audit", "openai-compatible:auditor")
HIT = finding("shop.py", "if values is None:", line=2, claim="An empty list divides by zero")
TITLE = finding(
    "shop.py", "return order.name.title()", line=8, confidence=0.77, claim="McCoy loses a capital"
)
GRAMS = finding("shop.py", "return order.grams", line=12, confidence=0.88, claim="Weights are in ounces")


def verdicts(*pairs):
    return {
        "audits": [
            {"finding": number, "reason": "I read it.", "verdict": verdict, "later": later}
            for number, (verdict, later) in enumerate(pairs, 1)
        ]
    }


def audit_requests(model):
    return [request.text for request in model.requests if request.body["model"] == "auditor"]


def test_findings_outside_the_key_are_audited_blind_and_count_towards_precision(shop, model):
    model.finds(HIT, TITLE, GRAMS)
    model.replies_with(verdicts(("false", "unknown"), ("real", "mended")))
    (score,) = shop.evaluate("--json", *AUDIT, cases=[shop.buggy]).json["scores"]
    (result,) = score["results"]
    claims = {each["number"]: each["claim"] for each in result["findings"]}
    assert {claims[each["finding"]]: each["verdict"] for each in result["audits"]} == {
        "Weights are in ounces": "false",
        "McCoy loses a capital": "real",
    }
    figures = score["curves"][0]["points"][0]["audit"]
    assert (figures["real"], figures["false"], figures["mended"]) == (1, 1, 1)
    assert (figures["real_share"]["value"], figures["precision"]["value"]) == (1 / 2, 2 / 3)
    (asked,) = audit_requests(model)
    assert not [each for each in ("0.77", "0.88", "scripted", "divides by zero") if each in asked]


def test_the_auditor_sees_what_came_later_and_looks_at_both_trees(shop, model):
    mended = (shop.repo.path / "shop.py").read_text().replace(".title()", ".strip()")
    files = {"shop.py": mended, "private.py": "MARGIN = 41\n", "names.py": "KEEP_CASE = True\n"}
    shop.repo.commit(files | {".breakswhen.toml": 'ignore = ["private.py"]\n'}, "Keep capitals in names")
    model.finds(TITLE)
    model.looks(look("read", "names.py"), look("search", "LATEST:", pattern="^[A-Z_]+ ="))
    model.replies_with(verdicts(("real", "mended")))
    assert shop.evaluate(*AUDIT, cases=[shop.clean]).exit_code == 0
    first, second = audit_requests(model)
    assert all(part in first for part in ("Keep capitals in names", "+    return order.name.strip()"))
    assert all(part in second for part in ("No regular file has that path", "KEEP_CASE = True"))
    assert "MARGIN" not in second
    assert "Keep capitals" not in model.requests[0].text


def test_a_failed_audit_is_named_and_costs_no_catch(shop, model):
    model.answers(
        lambda r: verdicts() if r.body["model"] == "auditor" else {"summary": "", "findings": [HIT, TITLE]}
    )
    run = shop.evaluate("--json", *AUDIT, cases=[shop.buggy])
    (score,) = run.json["scores"]
    point = score["curves"][0]["points"][0]
    assert (run.exit_code, point["caught"], point["audit"]) == (3, 1, None)
    assert "the audit failed" in score["results"][0]["reasons"][0]


def test_a_backtest_lists_real_findings_that_still_stand(shop, model):
    def answer(request):
        if request.body["model"] == "auditor":
            return verdicts(("real", "mended"), ("real", "stands"))
        return {"summary": "", "findings": [TITLE, GRAMS] if "Capitalise labels" in request.text else []}

    model.answers(answer)
    run = shop.repo.run("backtest", "--judge", "none", *AUDIT)
    assert f"at HEAD:\n  important shop.py:8 in {shop.harmless[:10]}: McCoy loses a capital\n\n" in run.stdout
    assert "Audited precision is 100%" in run.stdout
