"""A syntax error is raised without a model only where the change surely caused it."""

import pytest

from breakswhen.evidence.syntax import syntax_errors

GO = "package a\n\nfunc f() {\n\tg()\n}\n"


def raised(repo, path, before, after):
    repo.commit({path: before} if before else {})
    repo.edit(path, after)
    return [each["line"] for each in repo.run("--json", "--no-scan").json["findings"]]


@pytest.mark.parametrize(
    ("path", "before", "after", "line"),
    [
        ("a.py", "x = 1\n", "x = 1\nif x\n    pass\n", 2),
        ("tests/test_a.py", "", "def f(:\n", 1),
        ("a.json", '{"a": 1}\n', '{\n"a": 1\n"b": 2}\n', 3),
        ("a.toml", "a = 1\n", "a = 1\na = 2\n", 2),
        ("a.go", GO, GO.replace("g()", "g("), 4),
    ],
)
def test_a_new_error_is_raised_at_its_line(repo, path, before, after, line):
    assert raised(repo, path, before, after) == [line]


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.py", "print 'a'\n", "print 'a'\nprint 'b'\n"),
        ("a.py", "x = 1\n", "type Pair[T] = tuple[T, T]\n"),
        ("tests/fixtures/a.py", "", "def f(:\n"),
        ("tsconfig.json", "{}\n", "{ // strict\n}\n"),
        ("a.c", "int f(void);\n", "int f(void) MY_PURE MY_HOT(1) int;\n"),
        ("a.go", GO, GO.replace("g()", 'g("(") // )}')),
    ],
    ids=["already broken", "newer Python", "a fixture", "a dialect", "a macro", "brackets in text"],
)
def test_what_may_be_right_is_not_raised(repo, path, before, after):
    assert raised(repo, path, before, after) == []


@pytest.mark.parametrize(
    ("path", "text", "errors"),
    [
        ("a.c", "int f() {\n  if (x) {\n  g();\n}\n", [1]),
        ("a.java", "class A {\n  // ast-grep-ignore\n  int f() { return 1 }\n}\n", [3]),
        ("a.go", "package a\nfunc f() { g(``) }\n", []),
        ("a.yml", "a: [1\nb: 2\n", [1]),
    ],
)
def test_a_token_that_the_grammar_had_to_assume_is_an_error(path, text, errors):
    assert syntax_errors(path, tuple(text.splitlines())) == errors


def test_deeply_nested_code_is_reviewed(repo, model):
    repo.edit("a.ts", "f(() =>\n" * 5_000 + "1" + ")" * 5_000)
    assert repo.run("--json").json["status"] == "complete"
