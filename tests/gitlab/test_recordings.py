"""Our reading and the stand-in, held to replies of gitlab.com that `.ci/install/gitlab.sh` fetches."""

import re
from collections import defaultdict

import httpx2
import pytest
import yaml

from breakswhen.forges.gitlab import payloads
from support.programs import TOOLS, missing

NEWER = {"pipeline_id", "source", "resolved", "position"}
"""Fields that no recording has. They are in GitLab's source."""


def route(url):
    path = re.sub(r"/(projects|files|commits|statuses|branches)/[^/]+", r"/\1/X", url.partition("?")[0])
    return re.sub(r"/\d+", "/N", path.partition("/api/v4")[2])


@pytest.fixture(scope="module")
def recorded():
    """The replies, by method, route and status."""
    folders = ("test_comments", "test_generic_commands", "test_issues", "test_pull_requests", "test_service")
    files = [file for name in folders for file in (TOOLS / "gitlab-recordings" / name).glob("*.yaml")]
    replies = defaultdict(list)
    for file in files or missing("the recording of gitlab.com"):
        calls = yaml.load(file.read_text(), yaml.CSafeLoader).get("requests.sessions", {}).get("send", {})
        for method, urls in calls.items():
            for url, answers in urls.items():
                for reply in (each["output"] for each in answers):
                    replies[method, route(url), reply["status_code"]].append(reply["_content"])
    return replies


def fields(value, path=()):
    """The path and type of each value that is not null."""
    if isinstance(value, list):
        return {field for item in value for field in fields(item, path)}
    if isinstance(value, dict):
        return {field for key, item in value.items() for field in fields(item, (*path, key))}
    return set() if value is None else {(path, type(value))}


def test_the_stand_in_sends_only_what_gitlab_does(recorded, gitlab):
    project = gitlab.repository({"a.py": "1\n"})
    request = project.open_pull({"a.py": "2\n"}, body="Text")
    request.run_pipeline(test="success")
    note, mr = request.comment(gitlab.me, "Hello").id, "/merge_requests/1"
    calls = [
        *(("GET", path, None) for path in ("", "/merge_requests", mr, "/merge_requests/9", f"{mr}/notes")),
        ("GET", f"{mr}/notes/{note}", None),
        ("PUT", mr, {"description": "New"}),
        ("POST", f"{mr}/notes", {"body": "Hi"}),
        ("PUT", f"{mr}/notes/{note}", {"body": "Hi"}),
        *[("POST", f"{mr}/notes/{note}/award_emoji", {"name": "eyes"})] * 2,
        ("POST", "/issues", {"title": "T", "description": "D"}),
        ("PUT", "/issues/1", {"description": "E"}),
        ("GET", "/issues/1", None),
        *(("GET", f"/repository/{path}", None) for path in ("files/a.py?ref=main", "files/b?ref=main")),
        ("POST", f"/statuses/{request.head}", {"state": "failed", "name": "n", "description": "d"}),
        *(("GET", f"/repository/commits/{request.head}{end}", None) for end in ("", "/statuses")),
    ]
    with httpx2.Client(headers={"Authorization": f"Bearer {gitlab.token}"}, trust_env=False) as http:
        for method, path, body in calls:
            reply = http.request(method, url := f"{gitlab.url}/api/v4/projects/{project.id}{path}", json=body)
            assert recorded[method, route(url), reply.status_code], f"{method} {path} {reply.status_code}"
            # A read and a write answer alike, and some writes were recorded long ago.
            real = fields([recorded[each, route(url), reply.status_code] for each in (method, "GET")])
            assert not {each for each in fields(reply.json()) - real if NEWER.isdisjoint(each[0])}, path


def test_we_read_what_gitlab_sends(recorded):
    def listed(path):
        return [item for page in recorded["GET", f"/projects/X{path}", 200] for item in page]

    # The oldest recordings are from before GitLab 13.2, which added these fields.
    requests = [*recorded["GET", "/projects/X/merge_requests/N", 200], *listed("/merge_requests")]
    pulls = [payloads.merge_request(each) for each in requests if "draft" in each]
    assert {(pull.fork, pull.open) for pull in pulls} == {
        (a, b) for a in (True, False) for b in (True, False)
    }
    assert all(pull.url.endswith(f"/{pull.repository}/-/merge_requests/{pull.number}") for pull in pulls)
    assert [payloads.issue(each) for each in listed("/issues") if "references" in each]
    notes = listed("/merge_requests/N/notes")
    assert (
        0
        < len([payloads.polled_note(each) for each in notes if payloads.is_public_speech(each)])
        < len(notes)
    )
