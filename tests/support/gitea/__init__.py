"""Real Gitea on loopback, behind a proxy that lists requests and injects faults.

    pull = gitea.repository({"app.py": "x = 1\\n"}).open_pull({"app.py": "x = 1 / 0\\n"})
    run = repo.run("review", pull.url, "--post")
    assert "Divides by zero" in pull.comments[0].body

The fixture `gitea` adds the address and the token of the account `reviewer` to `env`.
"""

from support.gitea.server import Gitea

__all__ = ["Gitea"]
