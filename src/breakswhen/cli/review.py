"""`breakswhen review`: its flags. `reviewing` does the work, and is imported only once they parse."""

from pathlib import Path
from typing import Any

import click

from breakswhen.cli.options import (
    SEVERITY,
    depth_options,
    host_options,
    model_options,
    switch,
    target_options,
)


@click.command("review")
@target_options
@click.option("--intent", metavar="TEXT", help="What the change is meant to do, or @FILE.")
@click.option("--json", is_flag=True, help="Print the report as JSON.")
@click.option("--sarif", is_flag=True, help="Print the report as SARIF 2.1.0.")
@click.option("--markdown", is_flag=True, help="Print the report as Markdown.")
@click.option("--codequality", is_flag=True, help="Print the report in GitLab's Code Quality format.")
@click.option("--fail-on", type=SEVERITY, help="Exit 1 on a finding this severe, and 3 if incomplete.")
@click.option("--min-confidence", type=float, metavar="P", help="Hide less likely findings. Default 0.4.")
@click.option("--min-severity", type=SEVERITY, help="Hide milder findings. Default nit.")
@click.option("--max-findings", type=int, metavar="N", help="List the rest in short. Default 5.")
@click.option("--expand", is_flag=True, help="Show every finding in full, nits too.")
@click.option("--show-hidden", is_flag=True, help="List what was set aside, and why.")
@click.option("--agent-prompts", is_flag=True, help="Print each finding as a prompt for a coding agent.")
@click.option("--usage-detail", is_flag=True, help="List each call, with its tokens and cost.")
@click.option("--show-prompt", is_flag=True, help="Print what would be sent, and send nothing.")
@model_options
@depth_options
@switch("--only-proved", text="As --prove, and show only the findings that were reproduced.")
@click.option(
    "--save-proofs",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="As --prove, and keep the scripts that reproduced a finding.",
)
@switch("--trust-workspace", text="Let scanners load this repository's settings, which can run its code.")
@click.option("--commit", is_flag=True, help="Commit if the review is complete and passes the gate.")
@click.option("-m", "--message", metavar="MESSAGE", help="With --commit. Unset, the model writes it.")
@switch("--apply-fixups", text="Apply the checked fixes of nits.")
@click.option("--fixup-severity", type=SEVERITY, help="With --apply-fixups: fix findings up to this severe.")
@switch("--post", text="Publish the review on the pull request.")
@click.option("--dry-run", is_flag=True, help="Show what --post would publish.")
@click.option("--all-open", is_flag=True, help="Review the open pull requests of --repo.")
@click.option("--repo", metavar="OWNER/REPO", help="With --all-open. A repository's URL will do.")
@click.option("--max-prs", type=click.IntRange(min=1), metavar="N", help="With --all-open: at most N.")
@click.option("--yes", is_flag=True, help="Answer yes to every confirmation.")
@host_options
def command(**options: Any) -> None:
    """Review uncommitted work, commits, a patch, or a PULL_REQUEST (owner/repo#N or its URL).

    The URL may be on GitHub, GitLab or Gitea. With no target and a clean work tree, it reviews the branch.

    Exit 1: a finding tripped the gate. Exit 2: bad usage or settings. Exit 3: the review failed, was
    refused, or is partial under a gate.
    """
    from breakswhen.cli.reviewing import run

    raise SystemExit(run(options))
