"""A free check blocks only when it is certain."""

import pytest

CONFLICT = "<<<<<<< HEAD\na: 1\n=======\na: 2\n>>>>>>> topic\n"


def raised(repo, path, text):
    repo.edit(path, text)
    return [(each["rule"], each["line"]) for each in repo.run("--json", "--no-scan").json["findings"]]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("appsettings.json", '{\n  // Why.\n  "url": "http://x/*", /* a\n b */\n  "b": [1,],\n}\n'),
        ("turbo.json", '// Why.\n{"a": 1}\n'),
        ("events.json", '{"a": 1}\n{"a": 2}\n'),
        ("deploy.json", '{"port": ${PORT}}\n'),
        ("renovate.json", '{"a": 1, b: 2}\n'),
        ("Cargo.toml", 'serde = {\n  version = "1",\n}\n'),
        ("playground/load-error/tsconfig.json", '{"a": }\n'),
        ("job.py", "%pip install x\nimport x\n"),
        ("{{cookiecutter.name}}/a.py", "import {{ cookiecutter.name }}\n"),
        ("a.py", b"caf\xe9 = 1\n"),
        ("a.toml", "password = 8347201934857123\n"),
        ("README.md", f"A conflict looks so:\n\n```\n{CONFLICT}```\n"),
        ("merge.py", f'TEXT = """\n{CONFLICT}"""\n'),
        ("merge.go", f"package a\n\nvar text = `\n{CONFLICT}`\n"),
        ("testdata/both.txt", CONFLICT),
        ("prompt.txt", "<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE\n"),
    ],
)
def test_what_its_reader_may_accept_is_not_accused(repo, path, text):
    assert raised(repo, path, text) == []


@pytest.mark.parametrize(
    ("path", "text", "line"),
    [
        ("package.json", '{\n  // Why.\n  "a": 1\n}\n', 2),
        ("appsettings.json", '{\n  /* a\n b */\n  "a": 1\n  "b": 2\n}\n', 5),
        ("a.py", "# coding: latin-1\ncafé = (\n".encode("latin-1"), 2),
    ],
)
def test_what_no_reader_accepts_is_a_syntax_error(repo, path, text, line):
    assert raised(repo, path, text) == [("syntax-error", line)]


def test_only_a_components_script_is_parsed(repo):
    component = "<p>{} it's :(</p>\n<script>\nrun({}\n</script>\n".format
    repo.commit({"a.vue": component(1, ")")})
    assert raised(repo, "a.vue", component("(", ")")) == []
    assert raised(repo, "a.vue", component(1, "")) == [("syntax-error", 3)]


@pytest.mark.parametrize("path", ["README.md", "a.py", "a.vue", "a.yml", "a.ts", "a.sh", "templates/a.html"])
def test_a_conflict_is_raised(repo, path):
    assert raised(repo, path, CONFLICT) == [("conflict-marker", 1)]
