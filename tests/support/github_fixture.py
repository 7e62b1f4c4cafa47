import pytest


@pytest.fixture
def github(tmp_path, env):
    """The stand-in for GitHub. The test fails if a request or a reply breaks GitHub's own description."""
    from support.github import GitHub

    with GitHub(tmp_path / "github") as server:
        env.update(server.variables)
        yield server
