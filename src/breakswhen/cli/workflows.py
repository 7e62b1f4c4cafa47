"""The CI job that `breakswhen init` writes for each forge.

Each function takes the model's provider, and the URL and commit that breakswhen was installed from, if known.
"""

import re
from dataclasses import dataclass
from importlib import resources

from breakswhen.engines.providers import PROVIDERS

_UNPINNED = "OWNER/breakswhen@COMMIT"
_SOURCE = "https://HOST/OWNER/breakswhen.git"
_PINS = "a repository that holds breakswhen and a commit of it"


@dataclass(frozen=True)
class Workflow:
    """A file to write, and what its user has to do then."""

    path: str
    text: str
    next_steps: str


def for_github(provider: str, url: str, commit: str) -> Workflow:
    secret = PROVIDERS[provider].keys[0]
    text = template("review.yml").replace("anthropic-", f"{provider}-").replace("ANTHROPIC_API_KEY", secret)
    steps = f"Store your key as the repository secret {secret}"
    if commit and (home := re.search(r"[/@]github\.com[:/]([\w.-]+/[\w.-]+?)(?:\.git)?\Z", url)):
        text = text.replace(_UNPINNED, f"{home[1]}@{commit}")
    else:
        steps += f", and replace {_UNPINNED} with {_PINS}"
    return Workflow(".github/workflows/breakswhen.yml", text, f"{steps}.")


def for_gitea(provider: str, url: str, commit: str) -> Workflow:
    secret = PROVIDERS[provider].keys[0]
    text = template("gitea.yml").replace("ANTHROPIC_API_KEY", secret)
    steps = f"Store your key as the repository secret {secret}, and the reviewer's token as REVIEW_TOKEN."
    if _is_fetchable(url, commit):
        text = text.replace(_SOURCE, url).replace("COMMIT: COMMIT", f'COMMIT: "{commit}"')
    else:
        steps += f" In the file, set SOURCE and COMMIT to {_PINS}."
    return Workflow(".gitea/workflows/breakswhen.yml", text, steps)


def for_gitlab(provider: str, url: str, commit: str) -> Workflow:
    path, is_known = ".gitlab/breakswhen.yml", _is_fetchable(url, commit)
    steps = (
        f"Store your key as the CI/CD variable {PROVIDERS[provider].keys[0]}, and the reviewer's token as "
        f"GITLAB_TOKEN. Then add this to .gitlab-ci.yml{'' if is_known else f', with {_PINS}'}:\n"
        f"    include:\n      - local: {path}\n        inputs:\n"
        f"          source: {url if is_known else _SOURCE}\n"
        f'          commit: "{commit if is_known else "COMMIT"}"'
    )
    return Workflow(path, template("gitlab.yml"), steps)


def template(name: str) -> str:
    return (resources.files("breakswhen.cli") / "templates" / name).read_text(encoding="utf-8")


def _is_fetchable(url: str, commit: str) -> bool:
    """Whether a runner can fetch that commit, from an address that holds no credential."""
    return bool(commit and re.fullmatch(r"https://[\w.:/-]+", url))
