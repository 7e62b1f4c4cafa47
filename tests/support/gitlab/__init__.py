"""A strict stand-in for GitLab on loopback: REST, one GraphQL query, quick actions, pipelines and real git.

    request = gitlab.repository({"app.py": "x = 1\\n"}).open_pull({"app.py": "x = 1 / 0\\n"})
    run = repo.run("review", request.url, "--post")
    assert "Divides by zero" in request.comments[0].body

The fixture `gitlab` adds the address and a token to `env`. `tests/gitlab/test_recordings.py` holds its
replies to recorded ones. Its rules, and the routes that were not recorded, follow GitLab's source.
"""

from support.gitlab.server import GitLab

__all__ = ["GitLab"]
