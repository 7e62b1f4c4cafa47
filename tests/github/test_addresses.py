"""Naming a pull request, finding the token, and where the token may go."""

import os
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from breakswhen.errors import UsageError
from breakswhen.forges.github.addresses import Endpoints
from breakswhen.forges.github.credentials import Token
from breakswhen.forges.table import Address, locate_pull_request
from breakswhen.settings import Settings
from support.programs import program

PUBLIC = Settings()


@pytest.mark.parametrize(
    "text",
    [
        "acme/my.shop#12",
        "acme/my.shop/12",
        " acme/my.shop#12\n",
        "https://github.com/acme/my.shop/pull/12",
        "https://www.GitHub.com/acme/my.shop/pull/12/",
        "github.com/acme/my.shop/pull/12/files?w=1#diff-1",
        "https://github.com/acme/my.shop/pull/12/commits/0123abc",
        "https://github.com/acme/my.shop/pull/12#issuecomment-3",
    ],
)
def test_ways_to_name_a_pull_request(text):
    assert locate_pull_request(text, PUBLIC) == Address("github", "acme/my.shop", 12)


@pytest.mark.parametrize(
    "text",
    [
        *("main", "acme/shop", "acme/shop#0", "acme/..#1", "../shop#1", "-x/shop#1", "acme/shop#1 --post"),
        "https://github.com/acme/shop/issues/12",
        "https://github.com@evil.example/acme/shop/pull/12",
    ],
)
def test_what_is_not_a_pull_request(text):
    with pytest.raises(UsageError, match="is not a pull request"):
        locate_pull_request(text, PUBLIC)


@pytest.mark.parametrize("host", ["github.com.evil.example", "evilgithub.example", "github.com:8443"])
def test_a_look_alike_host_does_not_get_the_token(host):
    with pytest.raises(UsageError, match=f"is on {host}, and the token is for github.com"):
        locate_pull_request(f"https://{host}/acme/shop/pull/1", PUBLIC)


NOISE = st.sampled_from(["/", "..", "#", "?", "@", "\\", "%2f", ":", "\n", "evil.example", "9" * 5000])


@given(
    st.sampled_from(["acme/shop#12", "acme/shop/12", "https://github.com/acme/shop/pull/12/files"]),
    st.lists(st.tuples(st.integers(0, 42), st.integers(0, 10), NOISE | st.text(max_size=2)), max_size=3),
)
def test_a_mangled_name_is_refused_or_stays_within_one_repository(text, edits):
    for start, length, insert in edits:
        text = text[:start] + insert + text[start + length :]
    try:
        spec = locate_pull_request(text, PUBLIC)
    except UsageError:
        return
    assert re.fullmatch(r"\w[\w.-]*/[\w.-]+", spec.repository, re.ASCII)
    assert spec.repository.partition("/")[2] not in (".", "..")
    assert 0 < spec.number < 2**31
    assert "/pull/" not in text or "github.com/" in text.lower() or text.count("/") == 2


@pytest.mark.parametrize(
    ("api", "graphql", "server"),
    [
        ("https://api.github.com", "https://api.github.com/graphql", "https://github.com"),
        ("https://api.acme.ghe.com/", "https://api.acme.ghe.com/graphql", "https://acme.ghe.com"),
        (
            "https://api.acme.example/api/v3",
            "https://api.acme.example/api/graphql",
            "https://api.acme.example",
        ),
    ],
)
def test_the_other_addresses_follow_from_the_apis(api, graphql, server):
    assert Endpoints.of(api) == Endpoints(api.rstrip("/"), graphql, server)


@pytest.mark.parametrize(
    "url", ["http://git.example/api/v3", "git.example", "https://me:pw@git.example", "https://[", ""]
)
def test_an_address_that_would_expose_the_token_is_refused(url):
    with pytest.raises(UsageError, match="the address of GitHub") as caught:
        Endpoints.of(url)
    assert "pw" not in str(caught.value)


def test_gh_token_comes_before_github_token():
    assert Token.find({"GH_TOKEN": "one\r\n", "GITHUB_TOKEN": "two"}, "github.com").text == "one"
    assert Token.find({"GH_TOKEN": "", "GITHUB_TOKEN": "two"}, "github.com").text == "two"


def test_a_malformed_token_is_refused_without_being_quoted():
    with pytest.raises(UsageError) as caught:
        Token("first\nsecond")
    assert "first" not in str(caught.value)


@pytest.mark.programs
def test_gh_is_asked_for_the_token_of_that_very_host(env, tmp_path):
    (tmp_path / "config.yml").write_text('version: "1"\n')
    (tmp_path / "hosts.yml").write_text("git.example:\n  user: me\n  oauth_token: dummy\n")
    env |= {"GH_CONFIG_DIR": str(tmp_path), "PATH": os.pathsep.join([str(program("gh").parent), env["PATH"]])}
    assert Token.find(env, "git.example").text == "dummy"
    with pytest.raises(UsageError, match=r"no token for other\.example"):
        Token.find(env, "other.example")
