import pytest

from breakswhen.review.prove.tripwire import with_tripwire

PYTHON = 'name = "é"\r\ndef f(x):\r\n\tif x: return 1\r\n\treturn g(\r\n\t\tx)\r\n'
TYPESCRIPT = "#!/bin/node\nimport a from 'é';\nfunction f(x: T) {\n switch (x) {\n case 1:\n  go();\n}}"


@pytest.mark.parametrize(
    ("path", "text", "line", "statement"),
    [
        ("a.py", PYTHON, None, "name ="),
        ("a.py", PYTHON, 3, "if x:"),
        ("a.py", PYTHON, 5, "return g("),
        ("a.py", '"""Doc."""\nfrom __future__ import annotations\nimport os\n', None, "import os"),
        ("a.py", "def f(x):\n    if x:\n        return  # return early\n", 3, "return  #"),
        ("a.py", "def f(x):\n    g()\n    return '%s' % x\n", 3, "return '%s'"),
        ("a.py", "def f(x):\n    g()\n    type(x).seen = True\n", 3, "type(x)"),
        ("a.py", "def f(a, b): return a or b\n", 1, "return a"),
        ("a.py", "@cache\ndef f(a,\n      b):\n    'Doc.'\n    return a\n", 3, "return a"),
        ("a.py", "@cache\ndef f(a):\n    return a\n", 1, "@cache"),
        ("a.py", "if a:\n    pass\nelse: b(); c()  # b()\n", 3, "b(); c()"),
        ("a.js", "'use strict'\ngo()\n", None, "go()"),
        ("a.js", "switch (a) {\n case 1: go(); // go();\n}", 2, "go(); //"),
        ("a.js", "a();\n/x/.test(y)\n", 2, "/x/"),
        ("a.js", "export const f = (a) => {\n  return a\n}\n", 1, "return a"),
        ("a.ts", "abstract class A {\n m() {\n  go()\n }\n}\nexport { A }\n", None, "export"),
        ("a.ts", TYPESCRIPT, None, "import a"),
        ("a.ts", TYPESCRIPT, 5, "switch (x)"),
        ("a.ts", TYPESCRIPT, 6, "go();"),
    ],
)
def test_the_tripwire_stands_just_before_the_statement(path, text, line, statement):
    wired = with_tripwire(path, text.encode(), line).decode()
    assert wired.partition('tripwire", 1)')[2].lstrip("; \t\n").startswith(statement)
    if path.endswith(".py"):
        compile(wired, path, "exec")


@pytest.mark.parametrize(("line", "statement"), [(2, "name ="), (5, "if x:")])
def test_a_loose_tripwire_asks_for_a_call_unless_the_line_is_the_heading(line, statement):
    wired = with_tripwire("a.py", PYTHON.encode(), line, exact=False).decode()
    assert wired.partition('tripwire", 1)')[2].lstrip().startswith(statement)
