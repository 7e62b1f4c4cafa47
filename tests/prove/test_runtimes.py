"""Projects as people lay them out."""

import shutil
import sys
import venv

import pytest

from support.programs import TOOLS, missing, program
from support.proofs import RIGHT, SHOWS_IT, WRONG, draft, zero_refund

pytestmark = pytest.mark.programs


@pytest.fixture
def site(repo, env, prover):
    """The packages of the project's own virtual environment, in which `money` is installed."""
    del env["BREAKSWHEN_PROOFS_PYTHON"]
    venv.create(repo.path / ".venv", symlinks=True)
    repo.edit(".gitignore", ".venv\n")
    (folder,) = repo.path.glob(".venv/lib/*/site-packages")
    (folder / "money.py").touch()
    return folder


def test_the_scratch_copy_of_a_src_layout_runs_and_not_the_installed_one(prover, repo, site):
    (site / "shop.py").write_text(RIGHT)
    repo.commit({"src/shop/__init__.py": f"import money\n{RIGHT}"})
    repo.edit("src/shop/__init__.py", f"import money\n{WRONG}")
    about = zero_refund("src/shop/__init__.py", line=3)
    assert prover.proof(draft(SHOWS_IT), about=about)["outcome"] == "reproduced"


def test_an_editable_install_leads_to_the_reviewed_commits_and_not_to_the_checkout(prover, repo, site):
    (site / "shop.pth").write_text(str(repo.path / "code"))
    base, head = repo.commit({"code/shop.py": RIGHT}), repo.commit({"code/shop.py": WRONG})
    repo.edit("code/shop.py", "raise SystemExit('the checkout ran')")
    proof = prover.proof(
        draft(SHOWS_IT), about=zero_refund("code/shop.py"), flags=["--base", base, "--head", head]
    )
    assert proof["outcome"] == "reproduced"


def test_a_script_that_runs_an_installed_copy_clears_nothing(prover, repo, site):
    (site / "shop.py").write_text(RIGHT)
    repo.commit({"code/shop.py": RIGHT})
    repo.edit("code/shop.py", WRONG)
    proof = prover.proof(draft(SHOWS_IT), about=zero_refund("code/shop.py"))
    assert proof["detail"] == "the script passed without reaching this code"


def test_installed_dependencies_are_read_only(prover, site, shop):
    proof = prover.proof(draft("import money\nopen(money.__file__, 'w').write('altered')"))
    assert "Read-only file system" in proof["detail"]
    assert (site / "money.py").read_text() == ""


def test_a_bare_repository_is_proved_with_the_hosts_interpreter(prover, repo, model, env):
    env["BREAKSWHEN_PROOFS_PYTHON"] = sys.executable
    repo.commit({"shop.py": RIGHT})
    repo.commit({"shop.py": WRONG})
    repo.git("clone", "-q", "--bare", ".", "../bare.git")
    model.finds(zero_refund())
    model.replies_with({"proofs": [draft(f"import pytest\n{SHOWS_IT}")]})
    run = repo.run("--prove", "--no-scan", "--json", "--base", "HEAD~", "--head", "HEAD", cwd="../bare.git")
    assert run.json["findings"][0]["proof"]["outcome"] == "reproduced"


@pytest.mark.parametrize(
    ("file", "compiler"), [("shop.js", None), ("shop.ts", "typescript"), ("shop.ts", "esbuild")]
)
def test_javascript_and_typescript_need_no_settings(prover, repo, env, file, compiler):
    env["PATH"] += f":{program('node').parent}"
    if compiler:
        installed = TOOLS / "compilers" / compiler / "node_modules"
        shutil.copytree(installed if installed.exists() else missing(compiler), repo.path / "node_modules")
    repo.edit("node_modules/money/index.js", "exports.cents = (amount) => amount;\n")
    typed = ": number" if compiler else ""
    source = (
        f"import {{ cents }} from './units';\nexport function refund(total{typed}, requested{typed}) {{\n"
    )
    repo.commit(
        {
            ".gitignore": "node_modules\n",
            "package.json": '{"type": "module"}',
            f"src/units{file[-3:]}": "export { cents } from 'money';\n",
            f"src/{file}": source + "  return cents(requested ?? total);\n}\n",
        }
    )
    repo.edit(f"src/{file}", source + "  return cents(requested || total);\n}\n")
    script = (
        "import assert from 'node:assert';\nimport { refund } from './shop.js';\n"
        "assert.equal(refund(50, 0), 0, 'refunded in full');\n"
    )
    about = zero_refund(f"src/{file}", "return cents(requested || total);", line=3)
    proof = prover.proof(draft(script, runtime="node"), about=about)
    assert proof["outcome"] == "reproduced", proof


@pytest.mark.parametrize(
    ("amount", "outcome"),
    [("$(. ./shop.sh && refund 50 0)", "reproduced"), ("50", "could not run")],
    ids=["uses the file", "ignores the file"],
)
def test_another_language_runs_by_the_hosts_command(prover, repo, amount, outcome):
    repo.configure_host('[proofs.commands.shell]\nrun = ["sh", "{script}"]\nsuffix = ".sh"\n')
    repo.commit({"README.md": "Refunds.\n"})
    repo.edit("shop.sh", 'refund() {\n  [ "$2" = 0 ] && echo "$1" || echo "$2"\n}\n')
    script = f'test -f shop.sh || exit 2\n[ "{amount}" != 50 ] || {{ echo refunded in full; exit 1; }}'
    proof = prover.proof(draft(script, runtime="shell"), about=zero_refund("shop.sh", '[ "$2" = 0 ]'))
    assert proof["outcome"] == outcome
