"""What a project tells its reviewer."""

import pytest

from support.bugs import AFTER, BEFORE, aws_key, the_bug

RULES = '[[rules]]\ntext = "Never floor money."\nseverity = "blocking"\npaths = ["{}"]\n'


def test_guideline_files_reach_the_model_once_and_nested_ones_only_for_their_folder(repo):
    documents = {
        "AGENTS.md": "Root words.",
        "CLAUDE.md": "Root words.\r\n",
        "REVIEW.md": f"\ufeffReview words. {aws_key()}",
        ".github/review-brief.md": "Brief words.",
        "LEARNED_PATTERNS.md": "Learned words.",
        "docs/mine.md": "Listed words.",
        "api/AGENTS.md": "Api words.",
    }
    repo.commit(
        {**documents, "web/AGENTS.md": "Web words.", ".breakswhen.toml": 'guidelines = ["./docs/mine.md"]'}
    )
    repo.edit("api/v1/a.py", "x = 1\n")
    prompt = repo.run("--show-prompt").stdout
    assert all(
        prompt.count(f"{word} words.") == 1
        for word in ("Root", "Review", "Brief", "Learned", "Listed", "Api")
    )
    assert not any(text in prompt for text in ("Web words.", aws_key(), "\ufeff"))


def test_guidelines_past_the_cap_or_missing_are_noted(repo, model):
    repo.commit({"AGENTS.md": "Many words. " * 9_000, ".breakswhen.toml": 'guidelines = ["../outside.md"]'})
    (repo.path.parent / "outside.md").write_text("Outside words.")
    repo.edit("a.py", "x = 1\n")
    notes = " ".join(repo.run("--json").json["notes"])
    assert "AGENTS.md was cut" in notes
    assert "../outside.md was not found" in notes
    assert len(model.requests[0].text) < 22_000


def test_a_guideline_that_is_a_link_is_not_followed(buggy, tmp_path):
    (tmp_path / "private").write_text("Private words.")
    (buggy.path / "REVIEW.md").symlink_to(tmp_path / "private")
    assert "Private words." not in buggy.run("--show-prompt").stdout


def test_a_broken_rule_is_a_custom_finding_at_the_rules_severity(repo, model):
    repo.commit({"orders.py": BEFORE, ".breakswhen.toml": RULES.format("*.py")})
    repo.edit("orders.py", AFTER)
    model.finds(the_bug(rule=1, severity="nit", breaks_when=""))
    (found,) = repo.run("--json").json["findings"]
    assert "1. Never floor money." in model.requests[0].text
    assert (found["category"], found["severity"], found["rule"]) == (
        "custom",
        "blocking",
        "Never floor money.",
    )


def test_a_rule_for_other_paths_is_neither_sent_nor_enforced(repo, model):
    repo.commit({"orders.py": BEFORE, ".breakswhen.toml": RULES.format("billing/**")})
    repo.edit("orders.py", AFTER)
    model.finds(the_bug(rule=1))
    assert repo.run("--json").json["findings"] == []
    assert "Never floor money." not in model.requests[0].text


def test_voice_and_language(buggy):
    prompt = buggy.run(
        "--show-prompt", env={"BREAKSWHEN_VOICE": "thorough", "BREAKSWHEN_LANGUAGE": "Finnish"}
    ).stdout
    assert "step by step. Write in Finnish." in prompt


@pytest.mark.parametrize("name", ["{root}/../private.txt", "{outside}", "../private.txt", ".git/description"])
def test_a_repository_cannot_list_a_guideline_outside_its_own_files(buggy, model, tmp_path, name):
    for file in (tmp_path / "private.txt", buggy.path / ".git/description"):
        file.write_text("my own diary")
    listed = name.format(root=buggy.path, outside=tmp_path / "private.txt")
    buggy.edit(".breakswhen.toml", f'guidelines = ["{listed}"]\n')
    assert "was not found" in str(buggy.run("--json").json["notes"])
    assert "diary" not in model.requests[0].text
