"""Replies as weak models write them. A real defect is shown, or else the gate does not open."""

import json

import pytest

from support.bugs import AFTER, BEFORE, QUOTE, the_bug

FILE = "shop/orders.py"
BUG = the_bug(file=FILE)
WHOLE = json.dumps({"findings": [BUG]})


@pytest.fixture
def shop(repo):
    repo.commit({FILE: BEFORE})
    repo.edit(FILE, AFTER)
    return repo


@pytest.mark.parametrize(
    "slip",
    [
        *(
            {"file": name}
            for name in ("orders.py", f"`{FILE}`", f"{FILE}:2", "shop\\orders.py", f"/app/{FILE}")
        ),
        *({"quote": text} for text in (f"`{QUOTE.strip()}`", f"```python\n{QUOTE}\n```", f"2+{QUOTE}")),
        *({"line": line} for line in ("2", "2-3", -1)),
    ],
    ids=str,
)
def test_a_careless_name_quote_or_line_still_lands(shop, model, slip):
    model.finds(BUG | slip)
    assert [(each["file"], each["line"]) for each in shop.run("--json").json["findings"]] == [(FILE, 2)]


def test_a_name_that_fits_two_files_is_not_guessed(shop, model):
    shop.edit("admin/orders.py", AFTER)
    model.finds(the_bug())
    assert shop.run("--fail-on", "important").exit_code == 3


@pytest.mark.parametrize("fix", ["", " ", "N/A", "None"])
def test_a_way_of_saying_no_fix_is_not_applied(repo, model, fix):
    repo.edit("a.py", "start()\nstop()\n")
    model.finds(the_bug(file="a.py", quote="start()", severity="nit", fix=fix))
    (found,) = repo.run("--json", "--apply-fixups").json["findings"]
    assert (found["fix"], (repo.path / "a.py").read_text()) == (None, "start()\nstop()\n")


@pytest.mark.parametrize(
    "reply",
    [
        json.dumps([BUG]),
        json.dumps(BUG),
        json.dumps({"issues": [BUG]}),
        json.dumps({"findings": BUG}),
        json.dumps({"findings": [BUG["claim"]]}),
        json.dumps({"findings": [BUG | {"severity": "high", "confidence": 90}]}),
        str({"findings": [BUG]}),
        WHOLE.replace("}]", "},]"),
        f'<think>\n{{"findings": []}}\n</think>\n{WHOLE}',
        f"{WHOLE}\nI hope that {{this}} helps!",
        WHOLE.replace("}]", '}], "findings": []'),
        "I cannot review this code.",
    ],
    ids=range(12),
)
def test_no_form_of_reply_turns_a_defect_into_a_pass(shop, model, reply):
    model.replies_with(reply)
    assert shop.run("--fail-on", "important").exit_code in (1, 3)
