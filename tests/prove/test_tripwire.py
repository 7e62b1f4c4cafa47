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
        ("a.ts", TYPESCRIPT, None, "import a"),
        ("a.ts", TYPESCRIPT, 5, "switch (x)"),
        ("a.ts", TYPESCRIPT, 6, "go();"),
    ],
)
def test_the_tripwire_stands_just_before_the_statement(path, text, line, statement):
    wired = with_tripwire(path, text.encode(), line).decode()
    assert wired.partition('tripwire", 1)')[2].lstrip().startswith(statement)
    if path.endswith(".py"):
        compile(wired, path, "exec")
