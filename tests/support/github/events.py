"""Events as a runner gets them: GitHub's own example payloads, with the stand-in's facts put in."""

from dataclasses import dataclass

from support.github import descriptions, shapes


@dataclass
class Event:
    name: str
    payload: dict


def of_pull(pull, action, name, sender):
    repository = pull.repository
    if name == "merge_group":
        ref = f"refs/heads/gh-readonly-queue/main/pr-{pull.number}-{repository.head}"
        merged = repository.storage.commit([ref], repository.head, pull.files, "Merge", pull.hub.now())
        group = {
            "head_sha": merged,
            "head_ref": ref,
            "base_sha": repository.head,
            "base_ref": "refs/heads/main",
        }
        return _event(name, "checks_requested", repository, sender, merge_group=group)
    if name == "workflow_run":
        run = {
            "event": "pull_request",
            "conclusion": "success",
            "head_sha": pull.head,
            "head_branch": pull.branch,
            "head_repository": shapes.head_repository(pull),
            "pull_requests": [] if pull.fork else [{"number": pull.number}],  # GitHub names none for a fork.
        }
        return _event(name, "completed", repository, sender, workflow_run=run)
    return _event(name, action, repository, sender, number=pull.number, pull_request=shapes.pull(pull))


def of_comment(comment, action):
    issue, sender = comment.issue, comment.editor if action == "edited" else comment.author
    if comment.thread:
        name, place = "pull_request_review_comment", {"pull_request": shapes.listed_pull(issue)}
    else:
        name, place = "issue_comment", {"issue": shapes.issue(issue)}
    return _event(name, action, issue.repository, sender, comment=shapes.comment(comment), **place)


def _event(name, action, repository, sender, **facts):
    facts |= {"action": action, "repository": shapes.repository(repository), "sender": shapes.user(sender)}
    return Event(name, _overlay(descriptions.example(name.removesuffix("_target"), action), facts))


def _overlay(example, facts):
    if not (isinstance(example, dict) and isinstance(facts, dict)):
        return facts
    # These two say what kind of thing it is by being there at all.
    kept = {key: value for key, value in example.items() if key not in ("pull_request", "in_reply_to_id")}
    return kept | {key: _overlay(example.get(key), value) for key, value in facts.items()}
