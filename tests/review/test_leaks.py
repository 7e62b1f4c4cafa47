"""Which secrets a change is accused of."""

import base64
import json
import random

import pytest

from support.bot import REFUND, summary

WORD = "".join(filter(str.isalnum, base64.b64encode(random.Random(6).randbytes(300)).decode()))
TOKEN, OTHER = ("ghp" + "_" + WORD[start : start + 36] for start in (0, 40))
INSTALLATION = "ghs" + f"_12345_eyJ{WORD[:20]}.eyJ{WORD[20:60]}.{WORD[60:103]}"
SOPS = f"db_password: ENC[AES256_GCM,data:{WORD[:24]},iv:{WORD[24:67]}=,tag:{WORD[70:92]}==,type:str]\n"


def secrets(repo, *arguments):
    report = repo.run("--model", "none", "--no-scan", "--json", *arguments).json
    assert WORD[:12] not in json.dumps(report)
    return [
        each for each in report["findings"] if (each["category"], each["severity"]) == ("secret", "blocking")
    ]


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("ci.py", f'GITHUB_TOKEN = "{TOKEN}"\n'),
        ("ci.py", f'GITHUB_TOKEN = "{INSTALLATION}"\n'),
        ("ask.py", f'client = Client(api_key="sk-{"ant"}-api03-{WORD[:80]}")\n'),
        ("clone.sh", f"git clone https://ci:{TOKEN}@host.test/a.git\n"),
        ("deploy.ps1", f'$token = "{TOKEN}"\r\n'.encode("utf-16")),
        ("app/controllers/vendor/api.rb", f'TOKEN = "{TOKEN}"\n'),
        ("app.min.js", f'var a="{TOKEN}"\n'),
        ("plot.ipynb", json.dumps({"cells": [{"cell_type": "code", "source": ["a"], "outputs": [TOKEN]}]})),
    ],
    ids=range(8),
)
def test_an_added_token_blocks(repo, path, content):
    repo.edit(path, content)
    assert [(each["file"], each["line"]) for each in secrets(repo)] == [(path, 1)]


def test_a_token_swapped_for_another_is_a_new_finding(repo):
    repo.commit({"ci.py": f'TOKEN = "{TOKEN}"\n'})
    repo.edit("ci.py", f'# For the nightly job.\nTOKEN = "{TOKEN}"\n')
    assert secrets(repo) == []

    repo.edit("ci.py", f'TOKEN = "{OTHER}"\n')
    [first] = secrets(repo)
    repo.edit("ci.py", f'TOKEN = "{OTHER[:-2]}zz"\n')
    [second] = secrets(repo)
    assert first["id"] != second["id"]


@pytest.mark.parametrize(
    ("path", "content", "is_accused"),
    [
        ("chart/templates/secret.yaml", "kind: Secret\ndata:\n  password: {{ .Values.password }}\n", False),
        ("k8s/secret.yaml", "kind: ExternalSecret\nspec:\n  data:\n    - secretKey: password\n", False),
        (
            "k8s/secret.yaml",
            f"kind: SealedSecret\nspec:\n  encryptedData:\n    token: Ag{WORD[90:]}\n",
            False,
        ),
        ("secrets.yaml", SOPS, False),
        ("locales/de/credentials.json", '{"password": "Passwort"}\n', False),
        (".env", "PORT=8080\nDB_PASSWORD=\nAPI_KEY=your-key-here\nTOKEN=${CI_TOKEN}\n", False),
        ("ca.pem", f"-----BEGIN CERTIFICATE-----\n{WORD[:64]}\n-----END CERTIFICATE-----\n", False),
        (".env", f"DB_PASSWORD={WORD[:12]}\n", True),
        ("secrets.yaml", "db:\n  password: marmalade\n", True),
        (".pgpass", "db.internal:5432:shop:app:marmalade\n", True),
        ("config/master.key", random.Random(7).randbytes(16).hex(), True),
        ("release.jks", bytes.fromhex("feedfeed000000020000000106" + "0a2b060104012a02110105"), True),
    ],
    ids=range(12),
)
def test_a_file_named_for_credentials_is_accused_by_its_content(repo, path, content, is_accused):
    repo.edit(path, content)
    assert len(secrets(repo)) == is_accused


@pytest.mark.parametrize("commits_the_removal", [True, False])
def test_a_token_that_only_a_commit_holds_is_reported_with_that_commit(repo, commits_the_removal):
    repo.commit({"app.py": "a = 1\n"})
    repo.git("checkout", "-qb", "work")
    repo.commit({"ci.py": f'TOKEN = "{TOKEN}"\n'})
    commit = repo.git("rev-parse", "HEAD")[:10]
    repo.commit({"ci.py": f'TOKEN = "{TOKEN}"\nRETRIES = 2\n'})
    repo.git("rm", "-q", "ci.py")
    if commits_the_removal:
        repo.git("commit", "-qm", "Remove it")

    for _ in ("the first round", "a repeat"):
        [found] = secrets(repo, "--base", "main")
        assert (found["file"], commit in found["claim"]) == ("ci.py", True)
    assert repo.run("--base", "main", "--fail-on", "blocking").exit_code == 1


def test_a_branch_is_not_accused_of_a_token_that_its_base_had(repo):
    repo.commit({"old.py": f'TOKEN = "{TOKEN}"\n'})
    repo.git("checkout", "-qb", "work")
    repo.git("mv", "old.py", "new.py")
    repo.git("commit", "-qm", "Move it")
    repo.commit({"new.py": "TOKEN = None\n"})
    assert secrets(repo, "--base", "main") == []


def test_on_a_pull_request_the_summary_names_the_commit_until_the_branch_is_rewritten(reviewer, refund_pull):
    reviewer.handle(refund_pull)
    refund_pull.push({"refund.py": f'TOKEN = "{TOKEN}"\n'})
    commit = refund_pull.head[:10]
    refund_pull.push({"refund.py": REFUND})

    [found] = reviewer.handle(refund_pull).review.findings
    assert (found.rule, commit in found.claim) == ("secret-in-history", True)
    assert (commit in summary(refund_pull), TOKEN in summary(refund_pull)) == (True, False)

    refund_pull.force_push()
    assert reviewer.handle(refund_pull).review.findings == ()
