"""osv-scanner: the real one on a small database, and a script for what only its online service knows."""

import json
import zipfile

import pytest


def advisory(name, package, *events, **more):
    ranges = [{"type": "ECOSYSTEM", "events": [dict([event]) for event in events]}]
    affected = [{"package": {"ecosystem": "PyPI", "name": package}, "ranges": ranges}]
    return {"id": name, "modified": "2026-01-01T00:00:00Z", "affected": affected, **more}


CRITICAL = [{"type": "CVSS_V3", "score": "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"}]
ADVISORIES = [
    advisory(
        *("TEST-1", "fast-parser", ("introduced", "0"), ("fixed", "1.2"), ("introduced", "2.0")),
        ("fixed", "2.10"),
        summary="Parsing runs code.",
        severity=CRITICAL,
        database_specific={"cwe_ids": ["CWE-502"]},
    ),
    advisory("TEST-2", "slow-matcher", ("introduced", "0"), aliases=["TEST-3"]),
    advisory("TEST-3", "slow-matcher", ("introduced", "0"), aliases=["TEST-2"]),
]


def lockfile(**versions):
    return "".join(
        f'[[package]]\nname = "{name.replace("_", "-")}"\nversion = "{version}"\n'
        for name, version in versions.items()
    )


def scan(repo, *args):
    report = repo.run("review", "--model", "none", "--json", *args).json
    (osv,) = (each for each in report["scans"] if each["scanner"] == "osv-scanner")
    return report, osv


@pytest.fixture
def database(repo, toolbox, tmp_path):
    toolbox.install("osv-scanner")
    # The folder was renamed in a later release.
    for name in ("osv-scanner", "osv-scalibr"):
        folder = tmp_path / "database" / name / "PyPI"
        folder.mkdir(parents=True)
        with zipfile.ZipFile(folder / "all.zip", "w") as archive:
            for each in ADVISORIES:
                archive.writestr(f"{each['id']}.json", json.dumps(each))
    repo.configure_host(f'[scanners]\nadvisories = "{tmp_path}/database"\n')


@pytest.mark.programs
def test_each_new_advisory_in_a_lockfile_is_one_finding(repo, database):
    repo.commit({"api, v2/poetry.lock": lockfile(fast_parser="1.5")})
    repo.edit("api, v2/poetry.lock", lockfile(fast_parser="2.9", slow_matcher="1.0"))
    repo.edit("api, v2/osv-scanner.toml", '[[IgnoredVulns]]\nid = "TEST-1"\n')

    report, _ = scan(repo)

    assert [(each["severity"], each["cwe"], each["claim"]) for each in report["findings"]] == [
        ("blocking", 502, "fast-parser 2.9 has advisory TEST-1: Parsing runs code. Fixed in 2.10"),
        ("important", None, "slow-matcher 1.0 has advisory TEST-2. No fixed version is known"),
    ]
    assert {"file": "api, v2/poetry.lock", "status": "excluded", "reason": "lockfile"} in report["coverage"]


@pytest.mark.programs
def test_a_change_to_a_lockfile_alone_trips_the_gate(repo, database, model):
    repo.edit("poetry.lock", lockfile(fast_parser="2.9"))
    assert repo.run("review", "--fail-on", "blocking").exit_code == 1


@pytest.mark.programs
@pytest.mark.parametrize(("before", "found"), [("slow-matcher==1.0\n", 0), ("# none yet\n", 1)])
def test_an_advisory_that_the_base_had_is_not_new(repo, database, before, found):
    repo.commit({"requirements.txt": before})
    repo.edit("requirements.txt", "slow-matcher==1.1\n")
    report, osv = scan(repo)
    assert (len(report["findings"]), osv["status"]) == (found, "ran")


@pytest.mark.programs
def test_a_database_that_lacks_an_ecosystem_is_no_all_clear(repo, database):
    packages = {"node_modules/left": {"version": "1.0.0"}}
    repo.edit("package-lock.json", json.dumps({"lockfileVersion": 3, "packages": packages}))
    repo.edit("requirements.txt", "slow-matcher==1.0\n")

    report, osv = scan(repo)

    assert (report["status"], osv["status"], len(report["findings"])) == ("partial", "failed", 1)
    assert "npm" in osv["detail"]


@pytest.mark.programs
def test_a_lockfile_that_does_not_parse_is_no_all_clear(repo, database):
    repo.edit("package-lock.json", "{")
    assert scan(repo)[1]["status"] == "failed"


@pytest.mark.programs
def test_requirements_cannot_include_a_file_from_outside_the_change(repo, database, tmp_path):
    (tmp_path / "private.txt").write_text("slow-matcher==1.0\n")
    repo.edit(
        "requirements.txt", "\ufefffast-parser==2.9 \\\r\n  --hash=sha256:00\r\n-r ../../private.txt\r\n"
    )
    assert [finding["rule"] for finding in scan(repo)[0]["findings"]] == ["TEST-1"]


def test_nothing_goes_online_until_the_host_says_so(repo, toolbox, tmp_path):
    for name in ("osv-scanner", "semgrep"):
        toolbox.script(name, f"Path('{tmp_path}/ran').touch()")
    repo.edit("requirements.txt", "slow-matcher==1.0\n")
    repo.edit("app.py", "a = 1\n")

    assert repo.run("review", "--model", "none").stdout.count("scanners.network") == 2
    assert not (tmp_path / "ran").exists()


def test_a_licence_outside_the_allow_list_is_flagged(repo, toolbox):
    toolbox.script(
        "osv-scanner",
        """
        assert "--licenses=MIT,ISC" in sys.argv and "--offline" not in sys.argv
        used = {"package": {"name": "strict", "version": "1.0"}, "license_violations": ["AGPL-3.0"]}
        source = {"path": os.path.abspath("poetry.lock")}
        print(json.dumps({"results": [{"source": source, "packages": [used]}]}))
        sys.exit(1)
        """,
    )
    repo.configure_host('[scanners]\nnetwork = true\nlicenses = ["MIT", "ISC"]\n')
    repo.edit("poetry.lock", lockfile(strict="1.0"))

    (finding,) = scan(repo)[0]["findings"]

    assert finding["claim"].startswith("strict 1.0 has the licence AGPL-3.0")
