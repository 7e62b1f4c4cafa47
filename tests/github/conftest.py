from contextlib import ExitStack

import pytest

from support.github_fixture import connect


@pytest.fixture
def mirrors(tmp_path):
    return tmp_path / "cache" / "mirrors"


@pytest.fixture
def client(github, env, mirrors):
    """Makes a connection to the stand-in."""
    with ExitStack() as stack:
        yield lambda credentials=None, **options: stack.enter_context(
            connect(github, env, mirrors, credentials, **options)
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
