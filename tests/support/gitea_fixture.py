import pytest


@pytest.fixture(scope="session")
def gitea_server():
    from support.gitea import Gitea

    with Gitea() as server:
        yield server


@pytest.fixture
def gitea(gitea_server, env):
    """Real Gitea. It is started once, so each test makes a repository of its own."""
    env.update(gitea_server.variables)
    yield gitea_server
    gitea_server.requests.clear()
    gitea_server.faults.clear()
