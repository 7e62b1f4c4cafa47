"""Text stays text: GitLab runs none of it, and links nothing."""

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from breakswhen.forges.gitlab.quick_actions import disarm
from breakswhen.report import sanitize
from support.gitlab import text
from support.model import finding

HOSTILE = (
    'Done.\n/merge\n\r/approve\n/clo\rse\nSee !1, a/b!2, ~bug, ~"a b", %v1, %"v 2", $3, &4, ^alert#5 and @all'
)
SCRIPT = 'HELP = """\n```\n/merge\n"""\n'
PIECES = st.sampled_from(
    ["/merge", "/close now", "\n", "\n\n", "\r", "```", "````", "~~~", "`", "> ", "- ", "x", "\t"]
)


def test_the_stand_in_runs_quick_actions_and_makes_references(gitlab):
    request = gitlab.repository().open_pull({"a.py": "1\n"})
    note = request.comment("author", HOSTILE)
    assert [action for _, action in request.actions] == ["merge", "approve", "close"]
    assert (request.state, len(request.references), "/merge" in note.body) == ("merged", 10, False)


def test_nothing_that_a_model_or_a_change_says_is_acted_on(gitlab, repo, model):
    request = gitlab.repository().open_pull({"help.py": SCRIPT})
    bug = finding(
        "help.py",
        SCRIPT.strip(),
        claim=HOSTILE,
        breaks_when=HOSTILE,
        fix=SCRIPT.strip().replace("HELP", "TEXT"),
    )
    model.finds(bug, summary="/merge")
    run = repo.run("review", request.url, "--post", env={"BREAKSWHEN_GITLAB_DESCRIBE": "true"})
    assert run.exit_code == 0, run.stderr
    assert (request.state, request.actions, request.references) == ("opened", [], [])
    assert "/merge" in request.description
    (thread,) = request.threads
    assert text.suggestions(thread.body) == [(0, 3, SCRIPT.replace("HELP", "TEXT"))]
    assert thread.position["new_line"] == 1


def test_an_outsiders_description_is_not_run_with_our_rights(gitlab, env):
    from support.beds import connect

    request = gitlab.repository().open_pull({"a.py": "1\n"}, body="Please\n/approve", fork=True)
    with connect("gitlab", env) as connection:
        connection.forge(request.project.name).describer.describe(1, f"{request.description}\n\nOur block")
    assert (request.actions, request.description) == ([], "Please\n /approve\n\nOur block")


@given(st.lists(PIECES, max_size=14).map("".join))
def test_any_text_is_disarmed_for_good(document):
    assert text.quick_actions(disarm(document))[1] == []
    assert disarm(disarm(document)) == disarm(document)


@given(st.lists(PIECES, max_size=14).map("".join))
def test_a_code_block_keeps_its_content(code):
    block = f"Text\n\n{sanitize.code_block(code, 'suggestion')}\n\n/merge"
    assert MarkdownIt().render(disarm(block)) == MarkdownIt().render(block)
