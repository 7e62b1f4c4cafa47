from contextlib import ExitStack

import pytest

from breakswhen.forges.github.client import connect
from breakswhen.forges.github.credentials import Token


@pytest.fixture
def mirrors(tmp_path):
    return tmp_path / "cache" / "mirrors"


@pytest.fixture
def client(github, env, mirrors):
    """Makes a connection to the stand-in."""
    with ExitStack() as stack:
        yield lambda credentials=None, **options: stack.enter_context(
            connect(github.api_url, credentials or Token(github.token), env, mirrors=mirrors, **options)
        )


@pytest.fixture
def shop(github):
    return github.repository("acme/shop", {"app.py": "x = 1\n", "lib.py": "y = 1\n"})


@pytest.fixture
def pull(shop):
    return shop.open_pull({"app.py": "x = 1 / 0\nz = 2\n"}, title="Divide", body="By nothing.")


@pytest.fixture
def forge(client, shop):
    return client().forge(shop.name)
