"""Every kind of secret in every input, and none in any request, report, trace or stored file."""

import base64
import json
import random
from pathlib import Path

import pytest

from support.bugs import AFTER, BEFORE, QUOTE, aws_key, the_bug
from support.model import finding
from support.model_apis import Said

BODY = base64.b64encode(random.Random(2).randbytes(1200)).decode()
WORD = "".join(filter(str.isalnum, BODY))
OWN_KEY, PASSWORD = WORD[400:430], WORD[440:452]
TOKENS = [
    aws_key(),
    "ghp" + "_" + WORD[:36],
    "sk-" + "ant-api03-" + WORD[40:100],
    "sk-" + "proj-" + WORD[100:160],
    "AI" + "za" + WORD[160:195],
    "xox" + "b-1234567890-" + WORD[200:224],
    f"eyJ{WORD[230:250]}.eyJ{WORD[250:290]}.{WORD[290:330]}",
    OWN_KEY,
]
KEY_LINES = [BODY[start : start + 64] for start in range(800, 1120, 64)]
BLOCK = "\n".join(["-----BEGIN " + "PRIVATE KEY-----", *KEY_LINES, "-----END PRIVATE KEY-----"])
ALL = " ".join([*TOKENS, f"postgres://app:{PASSWORD}@db/main", f"\n{BLOCK}"])
IN_CODE = f'total_keys = """{ALL}"""\n'
NAMED = f"{TOKENS[1]}.py"
PIECES = [PASSWORD, *(piece for each in (*TOKENS, *KEY_LINES) for piece in (each[-12:], each[-20:-8]))]

SCANNER = f"""
words = {ALL!r}
place = {{"physicalLocation": {{"artifactLocation": {{"uri": sys.argv[-1]}}, "region": {{"startLine": 1}}}}}}
result = {{"ruleId": words, "level": "error", "message": {{"text": words}}, "locations": [place]}}
print(json.dumps({{"runs": [{{"results": [result]}}]}}))
print(words, file=sys.stderr)
sys.exit(7 if "crash" in sys.argv else 0)
"""


@pytest.fixture
def planted(repo, model, toolbox):
    toolbox.script("scanner", SCANNER)
    repo.configure_host(
        '[scanners.commands.talks]\ncommand = ["scanner"]\npaths = "orders.py"\n'
        '[scanners.commands.crashes]\ncommand = ["scanner", "crash"]\npaths = "orders.py"\n'
    )
    repo.commit(
        {
            ".gitignore": ".env\n",
            ".breakswhen.toml": f"[[rules]]\ntext = {json.dumps(ALL)}\n",
            "AGENTS.md": ALL,
            "REVIEW.md": ALL.encode("utf-16"),
            "orders.py": BEFORE,
            "old.py": IN_CODE,
            "tests/test_orders.py": f'def test_total():\n    assert total("""{ALL}""")\n',
        },
        message=ALL,
    )
    repo.git("checkout", "-qb", aws_key())
    repo.git("rm", "-q", "old.py")
    repo.commit({"orders.py": AFTER + IN_CODE, NAMED: "x = 1 / 0\n"}, message=ALL)
    repo.edit(f"{aws_key()}.png", b"\0" * 100)
    repo.edit(".env", f"BREAKSWHEN_API_KEY={OWN_KEY}\n")
    return repo


def talkative(request):
    if "text" in (request.schema or {}).get("properties", ()):
        return {"text": ALL}
    if "tools" in request.body and len(request.body["messages"]) < 4:
        return Said(tool="search", arguments={"pattern": "[A-Za-z0-9]{12}"})
    return {
        "summary": ALL,
        "walkthrough": [{"file": "orders.py", "change": ALL}],
        "findings": [
            the_bug(breaks_when=ALL, fix=QUOTE + IN_CODE, rule=1),
            finding(ALL, ALL, claim=ALL),
            finding("MASKED_SECRET.py", "x = 1 / 0"),
            {"claim": ALL},
        ],
        "verdicts": [{"number": 1, "refuted": True, "reason": ALL}],
    }


def leaks(repo, model, run):
    stored = [file for file in Path(repo.env["HOME"]).rglob("*") if file.is_file()]
    places = {file.name: file.read_text(errors="replace") for file in stored}
    places |= {f"request {n}": json.dumps(request.body) for n, request in enumerate(model.requests)}
    places |= {"output": run.stdout, "errors": run.stderr}
    assert "MASKED_SECRET" in str(places)
    return {name: found for name, text in places.items() if (found := [p for p in PIECES if p in text])}


@pytest.mark.parametrize(
    "command",
    [
        ["review", "--show-hidden", "--agent-prompts", "--usage-detail"],
        ["review", "--markdown", "--show-hidden"],
        ["review", "--sarif", "--head", aws_key()],
        ["review", "--json", "--agent", "--verify"],
        ["review", "--show-prompt"],
        ["ask", ALL],
        ["tests"],
    ],
    ids=lambda command: " ".join(command[:2])[:20] if command[0] == "review" else command[0],
)
def test_no_secret_gets_out(planted, model, command):
    model.answers(talkative)
    run = planted.run(*command, "--base", "main", "--debug", Path(planted.env["HOME"], "trace"))
    assert (run.exit_code, leaks(planted, model, run)) == (0, {})


@pytest.mark.parametrize("command", [["review", "--json"], ["describe"]], ids=str)
def test_nor_from_an_error(planted, model, command):
    model.fails_with(401, body={"error": {"message": ALL}})
    run = planted.run(*command, "--base", "main", "--debug", Path(planted.env["HOME"], "trace"))
    assert (run.exit_code > 1, leaks(planted, model, run)) == (True, {})


def test_nor_from_a_commit(planted, model):
    model.answers(lambda request: {"text": ALL, "findings": []})
    planted.edit(NAMED, "x = 2\n")
    run = planted.run("--commit")
    assert (run.exit_code, leaks(planted, model, run)) == (0, {})
    assert "MASKED_SECRET" in planted.git("log", "-1")


def test_nor_from_the_end_of_a_key_in_a_patchs_context(repo, model):
    context = "".join(f" {line}\n" for line in BLOCK.split("\n")[-3:])
    run = repo.run("--diff", "-", stdin=f"--- a/k.txt\n+++ b/k.txt\n@@ -9,3 +9,4 @@\n{context}+more\n")
    assert leaks(repo, model, run) == {}


def test_a_finding_in_a_file_whose_name_is_masked_still_counts(repo, model):
    repo.edit(NAMED, "x = 1 / 0\n")
    model.finds(finding("MASKED_SECRET.py", "x = 1 / 0"))
    assert repo.run("--fail-on", "important").exit_code == 1


@pytest.mark.parametrize(
    ("name", "blocks"), [(".env", 1), ("yarn.lock", 1), ("dist/a.js", 1), ("vendor/lib/a.js", 0)]
)
def test_a_secret_added_to_an_excluded_file_blocks(repo, model, name, blocks):
    repo.commit({name: f"old={TOKENS[1]}\n"})
    repo.edit(name, f"old={TOKENS[1]}\nnew={aws_key()}\n")
    report = repo.run("--json").json
    assert [(each["line"], each["severity"]) for each in report["findings"]] == [(2, "blocking")] * blocks
    assert (aws_key() in str(report), model.requests) == (False, [])


def test_a_file_renamed_into_a_credential_file_blocks(repo):
    repo.commit({"example.txt": f"DB_PASSWORD={PASSWORD}\n"})
    repo.git("mv", "example.txt", ".env")
    assert repo.run("--fail-on", "blocking").exit_code == 1
