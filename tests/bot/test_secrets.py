"""Secrets in all that people write, and a search for them in all that leaves or is kept."""

import base64
import re
import zlib
from pathlib import Path

import pytest

from support.bot import BEFORE, REFUND, ZERO
from support.bugs import aws_key
from support.model import finding

OWN_KEY = "known-only-to-" + "this-host"


def unpacked(text):
    """With the content of each marker."""
    markers = re.findall(r" summary (\S+) -->", text)
    return "".join([text, *(zlib.decompress(base64.b64decode(each)).decode() for each in markers)])


def kept(folder):
    """All but the events and git's objects, which are the runner's and the repository's own."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != "event.json")
    return [path.read_text() for path in files if not any(part.endswith(".git") for part in path.parts)]


@pytest.mark.parametrize("kind", ["known shape", "our own keys"])
def test_no_secret_reaches_a_model_a_post_a_log_or_a_record(reviewer, github, model, repo, tmp_path, kind):
    secrets = [aws_key()] if kind == "known shape" else [OWN_KEY, github.token]

    def planted(place):
        return f"In the {place}: {' and '.join(secrets)}"

    def act(event):
        variables = github.runner(event) | reviewer.variables | {"BREAKSWHEN_API_KEY": OWN_KEY}
        run = repo.run("action", "--debug", Path(variables["RUNNER_TEMP"], "trace.jsonl"), env=variables)
        assert run.exit_code in (0, 1), run.stderr
        outputs.extend([run.stdout, run.stderr, *kept(Path(variables["RUNNER_TEMP"]))])

    outputs = []
    (tmp_path / "rules.md").write_text(planted("host's guidelines"))
    reviewer.configure(check=True, learn=True, linked_issues=True, guidelines=tmp_path / "rules.md")
    shop = github.repository(files={"refund.py": BEFORE, "AGENTS.md": planted("repository's guidelines")})
    shop.open_issue(planted("issue's title"), planted("issue's body"))
    files = {"refund.py": f"{REFUND}# {planted('code')}\n"}
    pull = shop.open_pull(files, title=planted("title"), body=f"Fixes #1\n\n{planted('body')}")
    model.finds(
        ZERO, finding("refund.py", "", claim=planted("claim"), line=None), summary=planted("model's summary")
    )
    act(pull.event())
    thread = pull.threads[0]
    thread.reply("outsider", planted("thread"))
    model.replies_with({"text": planted("answer")})
    act(thread.reply("maintainer", f"@breakswhen why? {planted('question')}").event())
    model.replies_with({"verdicts": [{"number": 1, "refuted": True, "reason": planted("verdict")}]})
    act(thread.reply("maintainer", f"I disagree. {planted('objection')}").event())

    asked = "\n".join(request.text for request in model.requests)
    places = ("host's guidelines", "repository's guidelines", "issue's title", "issue's body", "code")
    for place in (*places, "title", "body", "thread", "question", "objection"):
        assert f"In the {place}: MASKED_SECRET" in asked
    posts = [request.data.decode() for request in github.writes]
    for text in map(unpacked, (asked, *posts, *outputs)):
        assert not any(secret in text for secret in secrets)
