import pytest


@pytest.fixture
def github(tmp_path, env):
    """The stand-in for GitHub. The test fails if a request or a reply breaks GitHub's own description."""
    from support.github import GitHub

    with GitHub(tmp_path / "github") as server:
        env.update(server.variables)
        yield server


def connect(github, environ, mirrors, credentials=None, *, clone=None, masker=None, **options):
    """Our client, connected to the stand-in."""
    from breakswhen.forges.fetch import Fetcher
    from breakswhen.forges.github import client
    from breakswhen.forges.github.addresses import Endpoints
    from breakswhen.forges.github.credentials import Token
    from breakswhen.secrets import Masker

    fetcher = Fetcher(environ, mirrors, masker or Masker.for_environment(environ), clone)
    return client.connect(
        Endpoints.of(github.api_url), credentials or Token(github.token), fetcher, **options
    )
