"""Reviews as values, for testing what is made of them."""

from dataclasses import replace

from breakswhen.budget import Call, Usage
from breakswhen.findings import (
    Closed,
    Coverage,
    Finding,
    Hidden,
    Opinion,
    Overview,
    Proof,
    Review,
    Scan,
    Severity,
)

MODELS = ("anthropic:one", "openai:two", "google:three")

REFUND = Finding(
    file="billing/refund.py",
    severity=Severity.BLOCKING,
    category="logic",
    confidence=0.9,
    claim="A refund of zero is treated as a full refund",
    breaks_when="refund(order, requested=0)",
    sources=MODELS[:1],
    line=42,
    end_line=42,
    quote="    amount = requested or order.total",
    fix="    amount = order.total if requested is None else requested",
    id="5d41402abc4b2a76",
    number=1,
)

ORDINARY = Review(
    "complete",
    target="uncommitted changes",
    overview=Overview("Lets a caller ask for part of a refund.", "high", 2),
    findings=(REFUND,),
    hidden=(Hidden(replace(REFUND, claim="The total may be stale", line=9), "confidence 0.2 is under 0.4"),),
    coverage=(Coverage("billing/refund.py", "reviewed"), Coverage("uv.lock", "excluded", "lockfile")),
    models=MODELS[:1],
    calls=(Call(MODELS[0], "review", Usage(1, 8_000, 400, cost_usd=0.03), 4.2),),
)

CLEAN = replace(ORDINARY, overview=Overview("Renames a helper.", "low", 1), findings=(), hidden=())

FAILED = Review(
    "failed",
    reasons=("anthropic:one answered 401: invalid key",),
    coverage=(Coverage("billing/refund.py", "unreviewed", "the model did not answer"),),
    models=MODELS[:1],
)


def variant(number, **changes):
    return replace(REFUND, **{"number": number, "id": f"{number:016x}", "fix": None} | changes)


EVERYTHING = Review(
    "partial",
    target="main...topic",
    reasons=("1 file was not reviewed",),
    overview=Overview("Adds partial refunds.", "high", 4, {"billing/refund.py": "Takes `a | b` amounts"}),
    findings=(
        replace(
            REFUND,
            sources=MODELS[:2],
            opinions=(Opinion(MODELS[0], REFUND.claim, 0.9), Opinion(MODELS[1], "Zero is falsy", 0.7)),
            proof=Proof(
                "reproduced",
                "it fails on the change and passes on the base",
                "proof_1.py",
                "assert refund(order, 0) == 0, 'refunded in full'\n",
                "python proof_1.py",
                "AssertionError: refunded in full",
            ),
        ),
        variant(
            2,
            file="api/view s.py",
            category="security",
            cwe=862,
            claim="Anyone can refund any order, because the check of the owner was removed from the view",
            breaks_when="a user posts to /orders/7/refund for an order of another user",
            quote="    if order.owner != user:\n        raise Forbidden",
            line=99,
            end_line=99,
            old_line=99,
            fix_withheld="it does not parse",
            proof=Proof("could not run", "ModuleNotFoundError: No module named 'django'"),
        ),
        variant(
            3,
            severity=Severity.IMPORTANT,
            claim="Undefined name `log`",
            breaks_when="this line runs",
            sources=("ruff",),
            rule="F821",
            line=50,
            end_line=50,
            quote="    log(amount)",
            fix="",
        ),
        variant(
            4,
            file="README.md",
            severity=Severity.NIT,
            category="requirement",
            claim="Refunds are not documented",
            line=None,
            end_line=None,
            quote="",
            proof=Proof("not reproduced"),
        ),
    ),
    max_findings=3,
    hidden=ORDINARY.hidden,
    closed=(
        Closed(variant(5, claim="The currency is dropped")),
        Closed(variant(6, claim="A negative amount is accepted"), silenced=True, how="its test was deleted"),
    ),
    coverage=(
        *ORDINARY.coverage,
        Coverage("api/view s.py", "reviewed"),
        Coverage("billing/ledger.py", "unreviewed", "over budget (--max-cost)"),
        *(Coverage(f"vendor/{index}.js", "excluded", "vendored") for index in range(9)),
    ),
    scans=(Scan("ruff", "ran"), Scan("semgrep", "missing"), Scan("eslint", "failed", "exit code 2")),
    notes=("This change edits .breakswhen.toml, so the base's settings were used.",),
    models=MODELS,
    calls=(
        Call(MODELS[0], "review", Usage(1, 12_000, 900, 9_000, 3_000, 0.05), 6.0),
        Call(MODELS[1], "review", Usage(1, 11_000, 700), 5.5),
    ),
    gate=Severity.BLOCKING,
    tripped=True,
)
