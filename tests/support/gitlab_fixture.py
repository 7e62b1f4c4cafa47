import pytest


@pytest.fixture
def gitlab(tmp_path, env):
    """The stand-in for GitLab. The test fails on a route or a parameter that GitLab does not have."""
    from support.gitlab import GitLab

    with GitLab(tmp_path / "gitlab") as server:
        env.update(server.variables)
        yield server
