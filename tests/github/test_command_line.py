"""`breakswhen review owner/repo#N`."""

import asyncio
import os
import pty
import re

import pytest

from breakswhen import Reviewer
from support.bot import FAULTY, MENDED, REFUND, ZERO
from support.bugs import AFTER, BEFORE, aws_key, the_bug
from support.github import GitHub


@pytest.fixture
def shop(github):
    return github.repository("acme/shop", {"orders.py": BEFORE})


@pytest.fixture
def pull(shop, model):
    model.finds(the_bug(severity="nit", fix="    return sum(prices) // max(1, len(prices))"))
    return shop.open_pull({"orders.py": AFTER}, title="Round totals down", body="Cents confuse people.")


@pytest.fixture
def clone(repo, shop, pull):
    repo.git("pull", "-q", shop.storage.path, "main")
    repo.git("remote", "add", "upstream", "git@git.example:Acme/shop.git")
    return repo


def test_it_prints_posts_nothing_and_pays_once(repo, pull, github, model):
    for name in pull.name, "acme/shop/1", f"{pull.url}/files":
        run = repo.run("review", name, "--json", cwd="..")
        assert [(each["file"], each["line"]) for each in run.json["findings"]] == [("orders.py", 2)]
    [request] = model.requests
    assert "Round totals down" in request.text
    assert "Cents confuse people." in request.text
    assert github.writes == []


def test_show_prompt_sends_nothing(repo, pull, model):
    assert "sum(prices) // len(prices)" in repo.run("review", pull.name, "--show-prompt").stdout
    assert model.requests == []


def test_the_token_is_in_no_output_no_trace_and_no_prompt(repo, pull, github, model):
    pull.push({"notes.py": f"NOTE = '{github.token}'\n"})
    run = repo.run("review", pull.name, "--debug", "trace.jsonl")
    assert "NOTE" in model.requests[0].text
    assert (
        github.token
        not in run.stdout + run.stderr + (repo.path / "trace.jsonl").read_text() + model.requests[0].text
    )


def test_without_a_token_the_error_says_how_to_get_one(repo, pull):
    run = repo.run("review", pull.name, env={"GH_TOKEN": None})
    assert run.exit_code == 2
    assert "set GH_TOKEN, or run `gh auth login`" in run.stderr


def test_a_dry_run_shows_what_is_then_posted_for_free(repo, pull, github, model):
    pull.repository.commit({".breakswhen.toml": 'fail_on = "nit"'})  # Only then does a nit get a thread.
    shown = repo.run("review", pull.name, "--dry-run").stdout
    assert github.writes == []
    assert "Posted to" in repo.run("review", pull.name, "--post").stderr
    assert pull.threads[0].body in shown
    assert "… -->\n## breakswhen" in shown
    assert len(model.requests) == len(pull.comments) == 1


def test_a_dry_run_keeps_json_clean(repo, pull):
    run = repo.run("review", pull.name, "--dry-run", "--json")
    assert run.json["status"] == "complete"
    assert "Would post" in run.stderr


def test_enterprise_server(repo, model, tmp_path):
    with GitHub(tmp_path / "enterprise", enterprise=True) as server:
        pull = server.repository("acme/shop", {"orders.py": BEFORE}).open_pull({"orders.py": AFTER})
        repo.configure_host("post = true")
        assert repo.run("review", pull.url, env=server.variables).exit_code == 0
    assert len(pull.comments) == 1
    assert {request.path.split("/")[2] for request in server.requests} == {"v3", "graphql", "shop.git"}


def test_a_link_to_another_host_sends_nothing_there(repo, github, tmp_path):
    with GitHub(tmp_path / "other") as other:
        assert repo.run("review", f"{other.url}/acme/shop/pull/1").exit_code == 2
    assert other.requests == github.requests == []


def test_a_denied_owner_is_skipped_before_any_request(repo, pull, github):
    repo.configure_host('github.deny_owners = ["ACME"]')
    assert repo.run("review", pull.name, "--json", "--yes").json["status"] == "skipped"
    assert "deny_owners" in repo.run("review", pull.name, "--show-prompt").stderr
    assert github.requests == []


def test_an_old_name_does_not_get_round_the_deny_list(repo, pull, github):
    repo.configure_host('github.deny_owners = ["acme"]')
    github.fail(301, "/repos/old/shop", headers={"Location": f"{github.url}/repos/acme/shop/pulls/1"})
    assert repo.run("review", "old/shop#1", "--json").json["status"] == "skipped"
    assert not any(request.is_git for request in github.requests)


def test_an_owner_off_the_allow_list_needs_a_confirmation(repo, pull, github):
    repo.configure_host('github.allow_owners = ["ourselves"]')
    refused = repo.run("review", pull.name)
    assert (refused.exit_code, github.requests) == (2, [])
    assert "--yes" in refused.stderr
    assert repo.run("review", pull.name, "--yes", "--json").json["status"] == "complete"


@pytest.mark.parametrize(("answer", "asks_github"), [("n", False), ("y", True)])
def test_a_terminal_is_asked(repo, github, answer, asks_github):
    repo.configure_host('github.allow_owners = ["ourselves"]')
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{answer}\n".encode())
    _, said = repo.spawn("review", "acme/shop#1", stdin=terminal).communicate()
    os.close(keyboard)
    os.close(terminal)
    assert "The owner acme is not in github.allow_owners. Go on?" in said
    assert bool(github.requests) == asks_github


def test_all_open_asks_above_five_and_leaves_drafts(repo, shop, model):
    for index in range(7):
        shop.open_pull({f"f{index}.py": f"n = {index}\n"}, draft=index == 6)
    every = ("review", "--all-open", "--repo", "acme/shop")
    assert "would review 6 pull requests" in repo.run(*every).stderr
    assert model.requests == []
    shown = repo.run(*every, "--max-prs", 2).stdout
    assert re.findall(r"── acme/shop#(\d) ──|(draft)", shown) == [
        ("7", ""),
        ("", "draft"),
        ("6", ""),
        ("5", ""),
    ]
    assert len(model.requests) == 2
    assert repo.run(*every, "--yes").exit_code == 0
    assert len(model.requests) == 6


def test_one_failure_does_not_stop_the_others(repo, shop, pull, github, model):
    shop.open_pull({"other.py": "n = 1\n"})
    github.fail(404, "/pulls/2$")
    assert repo.run("review", "--all-open", "--repo", "acme/shop").exit_code == 3
    assert len(model.requests) == 1


def test_a_full_clone_keeps_its_history(clone, shop, pull):
    shop.commit({"later.py": "n = 1\n"})
    refs = clone.git("for-each-ref")
    assert clone.run("review", pull.name, "--json").json["status"] == "complete"
    assert clone.git("rev-parse", "--is-shallow-repository") == "false"
    assert clone.git("for-each-ref") == refs


def test_fixups_leave_a_branch_in_the_clone(clone, pull, github):
    branch = f"breakswhen/fixups-1-{pull.head[:10]}"
    assert f"{branch} in {clone.path}" in clone.run("review", pull.name, "--apply-fixups").stderr
    assert "max(1, len(prices))" in clone.git("show", f"{branch}:orders.py")
    assert (clone.git("rev-parse", f"{branch}~"), clone.git("status", "--porcelain")) == (pull.head, "")
    assert github.writes == []


def test_without_a_clone_fixups_leave_a_branch_in_the_mirror(repo, pull):
    said = repo.run("review", pull.name, "--apply-fixups").stderr
    branch, _, mirror = said.strip().rpartition("on the new branch ")[2].partition(" in ")
    assert "max(1, len(prices))" in repo.git("--git-dir", mirror, "show", f"{branch}:orders.py")


def test_a_printed_review_knows_the_mutes_guidelines_and_issues_of_a_posted_one(
    reviewer, refund_pull, repo, github, model, tmp_path
):
    (tmp_path / "rules.md").write_text("Money is in cents.")
    reviewer.configure(learn=True, linked_issues=True, guidelines=tmp_path / "rules.md")
    shop = refund_pull.repository
    issue = shop.open_issue("Refunds", "Each one is logged.")
    model.finds(ZERO)
    reviewer.act(refund_pull.event())
    reviewer.is_told(refund_pull, "@breakswhen ignore 1")
    later = shop.open_pull({"refund.py": REFUND}, body=f"Fixes #{issue.number}")
    own_token = reviewer.variables | {"GH_TOKEN": github.token_for("author")}
    before, writes = len(model.requests), len(github.writes)
    for pull, learn in (refund_pull, "false"), (later, "true"):
        run = repo.run("review", pull.name, "--json", env=own_token | {"BREAKSWHEN_GITHUB_LEARN": learn})
        assert (run.json["status"], run.json["findings"]) == ("complete", [])
    asked = "".join(request.text for request in model.requests[before:])
    assert ("Money is in cents." in asked, "Each one is logged." in asked) == (True, True)
    assert len(github.writes) == writes


def test_python_reviews_a_pull_request_with_its_mutes(reviewer, refund_pull, github, model, env, tmp_path):
    model.finds(ZERO)
    reviewer.act(refund_pull.event())
    reviewer.is_told(refund_pull, "@breakswhen ignore 1")
    own = Reviewer.as_user(tmp_path, env, {"cache_dir": tmp_path / "cache"})
    review = asyncio.run(own.review(pull_request=refund_pull.url))
    assert (review.findings, [each.mute.by for each in review.hidden]) == ((), ["maintainer"])


def test_stats_counts_open_and_closed_pull_requests(reviewer, refund_pull, repo, github, model):
    shop = refund_pull.repository
    mended, forged = (shop.open_pull({"refund.py": REFUND}) for _ in range(2))
    model.finds(ZERO)
    for pull in refund_pull, mended:
        reviewer.act(pull.event())
    reviewer.is_told(refund_pull, "@breakswhen ignore 1")
    forged.comment("outsider", refund_pull.comments[0].body)
    mended.push({"refund.py": REFUND.replace(FAULTY, MENDED)})
    model.finds(fixed=[1])
    reviewer.act(mended.event("synchronize"))
    mended.update(open=False)
    stats = repo.run("stats", "--repo", shop.url, "--json", env={"GH_TOKEN": github.token_for("author")}).json
    assert (stats["raised"], stats["fixed"], stats["dismissed"]) == (2, 1, 1)


@pytest.mark.parametrize("place", ["..", "."])
def test_a_default_of_sha256_does_not_break_the_fetch(clone, pull, place):
    clone.git("config", "--global", "init.defaultObjectFormat", "sha256")
    assert clone.run("review", pull.name, "--json", cwd=place).json["status"] == "complete"


def test_a_secret_that_a_later_commit_removed_is_reported(repo, pull):
    pull.push({"keys.py": f"KEY = '{aws_key()}'\n"})
    pull.push({"keys.py": None})
    repo.run("review", pull.name, "--post", cwd="..")
    assert ("keys.py" in pull.comments[0].body, aws_key() in pull.comments[0].body) == (True, False)
