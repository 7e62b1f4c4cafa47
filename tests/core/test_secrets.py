"""Masking hides values, and nothing else."""

import ast
import base64
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from breakswhen.secrets import MASK, Masker, find_secrets
from support.bugs import aws_key

BODY = base64.b64encode(random.Random(1).randbytes(400)).decode()
WORD = "".join(filter(str.isalnum, BODY))
SHAPES = [
    ("{}", aws_key()),
    ("AWS_SECRET_ACCESS_KEY={}", BODY[:40]),
    ("{}", "ghp" + "_" + WORD[:36]),
    ("{}", "github" + "_pat_" + WORD[:82]),
    ("{}", "sk-" + "ant-api03-" + WORD[:80]),
    ("{}", "sk-" + "proj-" + WORD[:60]),
    ("{}", "sk-" + WORD[:48]),
    ("{}", "AI" + "za" + WORD[:35]),
    ("{}", "xox" + "b-1234567890-" + WORD[:24]),
    ("{}", f"eyJ{WORD[:20]}.eyJ{WORD[20:60]}.{WORD[60:103]}"),
    ("postgres://app:{}@db.internal/main", "hunter2"),
    ("redis://:{}@localhost", "p@ss:w0rd"),
]
mask = Masker().mask


def key_block(separator):
    lines = [BODY[start : start + 64] for start in range(0, len(BODY), 64)]
    return separator.join(
        ["-----BEGIN " + "RSA PRIVATE KEY-----", *lines, "-----END RSA PRIVATE KEY-----"]
    ), lines


@given(st.lists(st.tuples(st.sampled_from(SHAPES), st.text("aé \t\u2028(=", max_size=9)), max_size=6))
def test_values_go_while_lines_and_syntax_stay(items):
    def program(hide):
        return "".join(f"v = f({form.format(hide(value))!r})  # {note}\n" for (form, value), note in items)

    masked = mask(program(lambda value: value))
    assert masked == program(lambda value: MASK) == mask(masked)
    assert len(ast.parse(masked).body) == len(items)


@given(st.text())
def test_text_without_secrets_is_unchanged(text):
    assert mask(text) == text


@pytest.mark.parametrize("separator", ["\n", "\r\n", "\\n", '\\n"\n    "', '" +\n"', "\n# ", " "])
def test_a_private_key_goes_however_it_is_laid_out(separator):
    text, lines = key_block(separator)
    masked = mask(text)
    assert not any(line[:12] in masked for line in lines)
    assert masked.count("\n") == text.count("\n")
    assert [secret.kind for secret in find_secrets(text)] == ["a private key"]


@pytest.mark.parametrize(
    "code",
    [
        'token = os.environ["GITHUB_TOKEN"]',
        'url = f"postgres://{user}:{password}@{host}/db"',
        "url = `https://bot:${token}@example.com`",
        'url = "http://localhost:8080/users/@me"',
        'password = "password_confirmation_field"',
        'name = "task-runner-with-a-long-descriptive-name"',
        'START = "-----BEGIN ' + 'PRIVATE KEY-----"\nrun(request.input)\nEND = "-----END PRIVATE KEY-----"',
    ],
)
def test_code_that_only_handles_secrets_is_left_alone(code):
    assert mask(code) == code


def test_our_own_keys_are_masked_whatever_their_shape():
    masker = Masker.for_environment(
        {"BREAKSWHEN_API_KEY": "plain words key", "OTHER_KEY": "dummy", "HOME": "/x" * 9}
    )
    assert masker.mask("plain words key, dummy, /x/x/x/x/x/x/x/x/x") == f"{MASK}, dummy, /x/x/x/x/x/x/x/x/x"


def test_a_documented_example_is_masked_but_not_reported():
    example = "AKIA" + "IOSFODNN7EXAMPLE"
    assert (mask(example), list(find_secrets(example))) == (MASK, [])
