"""`ask`, `describe`, `docstrings` and `tests`."""

import pytest

from support.model import finding, look

COMMANDS = [("ask", "Is it safe?"), ("describe",), ("docstrings",), ("tests",)]
TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"


def writes(model, text, *findings):
    review = {"summary": "", "findings": list(findings)}
    model.answers(lambda request: {"text": text} if "text" in request.schema["properties"] else review)


@pytest.fixture
def edited(repo):
    repo.commit({"shop/orders.py": "def mean(prices):\n    return 0\n"})
    repo.edit("shop/orders.py", "def mean(prices):\n    return sum(prices) / len(prices)\n")
    return repo


@pytest.mark.parametrize("command", COMMANDS)
def test_an_assist_prints_from_the_masked_change_and_alters_nothing(edited, model, command):
    edited.edit("deploy.py", f"login('{TOKEN}')\n")
    writes(model, f"# Title\n\n\x1b[2J{TOKEN}")
    before = edited.git("status", "--short"), edited.git("diff")

    run = edited.run(*command)

    assert (run.exit_code, run.stdout) == (0, "# Title\n\n\\x1b[2JMASKED_SECRET\n")
    assert "sum(prices) / len(prices)" in model.requests[-1].text
    assert not any(TOKEN in request.text for request in model.requests)
    assert (edited.git("status", "--short"), edited.git("diff")) == before


def test_a_question_is_sent_with_the_open_findings_and_paid_for_once(edited, model):
    writes(model, "Yes.", finding("shop/orders.py", "return sum(prices) / len(prices)"))
    edited.run("review")
    answers = [edited.run("ask", "Is #1 real?").stdout for _ in range(2)]

    assert (answers, len(model.requests)) == (["Yes.\n"] * 2, 2)
    assert all(
        part in model.requests[1].text for part in ("Is #1 real?", "#1 shop/orders.py:2", "len(prices)")
    )


def test_tests_start_from_the_breaking_inputs_and_the_nearest_existing_tests(repo, model):
    others = {f"tests/test_a{number}.py": "import unrelated\n" for number in range(3)}
    repo.commit({**others, "tests/test_orders.py": "from house_framework import case\n"})
    repo.edit("orders.py", "share = 1 / count\n")
    writes(model, "Tests.", finding("orders.py", "share = 1 / count", breaks_when="count is 0: it raises"))

    repo.run("tests")
    repo.run("review")

    assert len(model.requests) == 2
    assert "count is 0: it raises" in model.requests[1].text
    assert "house_framework" in model.requests[1].text


@pytest.mark.parametrize(("command", "printed"), [("describe", "merged"), ("docstrings", "part\n\npart")])
def test_a_change_too_large_for_one_request_is_covered_whole(repo, model, command, printed):
    for name in ("first", "second"):
        repo.edit(f"{name}.txt", "".join(f"{name} line {number} {'word ' * 20}\n" for number in range(500)))
    model.answers(lambda request: {"text": "merged" if "untrusted-draft" in request.text else "part"})

    assert repo.run(command).stdout == f"{printed}\n"
    assert all(
        any(f"{name} line 499" in each.text for each in model.requests) for name in ("first", "second")
    )


def test_a_description_reads_a_branch_and_its_messages(edited, model):
    writes(model, "Some words.")
    edited.commit(message="Average the prices")
    assert edited.run("describe", "--base", "HEAD~", "--head", "HEAD").stdout == "Some words.\n"
    assert "Average the prices" in model.requests[0].text


@pytest.mark.parametrize(
    ("arguments", "exit_code", "cause"),
    [
        (("ask", " "), 2, "question is empty"),
        (("ask", "why " * 3_000), 3, "longer than 10,000"),
        (("describe", "--staged"), 2, "no changes"),
        (("describe", "--model", "none"), 2, "no model"),
        (("describe", "--max-tokens", "10"), 3, "over budget"),
    ],
)
def test_what_cannot_be_written_is_refused_before_any_call(edited, model, arguments, exit_code, cause):
    run = edited.run(*arguments)
    assert (run.exit_code, cause in run.stderr, run.stdout, model.requests) == (exit_code, True, "", [])


def test_an_empty_answer_is_a_failure(edited, model):
    writes(model, " ")
    run = edited.run("describe")
    assert (run.exit_code, run.stdout) == (3, "")


def test_the_model_may_look_before_it_answers_a_question(repo, model):
    repo.commit({"ops/limits.txt": "at most 17 orders\n"})
    repo.edit("orders.py", "share = 1 / count\n")
    model.looks(look("read", "ops/limits.txt"))
    model.replies_with({"text": "Seventeen."})

    assert repo.run("ask", "How many orders?").stdout == "Seventeen.\n"
    assert ["at most 17 orders" in request.text for request in model.requests] == [False, True]
