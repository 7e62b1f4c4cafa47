"""A strict stand-in for GitHub on loopback: REST, GraphQL and real git over HTTP.

    shop = github.repository("acme/shop", {"app.py": "x = 1\\n"})
    pull = shop.open_pull({"app.py": "x = 1 / 0\\n"}, title="Divide")
    run = repo.run("action", env=github.runner(pull.event("opened")))
    assert "Divides by zero" in pull.comments[0].body

The fixture `github` adds the API's address and a token to `env`. Elsewhere, use `with GitHub(folder)`.
What a test can do is in `world` (repositories, pull requests, comments) and `server` (accounts, faults).
"""

from support.github.server import GitHub

__all__ = ["GitHub"]
