"""Keeping the scripts that reproduced a finding, as regression tests."""

from collections.abc import Iterable
from pathlib import Path

from breakswhen.errors import Error
from breakswhen.findings import Finding


def save_proofs(findings: Iterable[Finding], folder: Path) -> list[Path]:
    """Save the scripts that reproduced a finding.

    Write each under the path that it had in the repository, since its imports start from there.
    """
    proofs = [each.proof for each in findings if each.proof and each.proof.outcome == "reproduced"]
    for proof in proofs:
        file = folder / proof.path
        if not file.resolve().is_relative_to(folder.resolve()):
            raise Error(f"cannot save the proof {file}: a link leads out of {folder}")
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(proof.script.rstrip() + "\n", encoding="utf-8")
        except OSError as error:
            raise Error(f"cannot save the proof {file}: {error.strerror}") from error
    return [folder / proof.path for proof in proofs]
