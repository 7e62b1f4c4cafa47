"""The few linter rules whose breach breaks something, and what it breaks."""

from collections.abc import Mapping, Sequence
from typing import Any

from breakswhen.findings import Severity
from breakswhen.scanners.results import LINT, Meaning, Output, Result


def _raises(error: str) -> Meaning:
    return Meaning(f"this line runs: it raises {error}")


def _suspect(breaks_when: str) -> Meaning:
    """The meaning of a lint rule whose breach is often a slip, and sometimes meant."""
    return Meaning(breaks_when, Severity.NIT, confidence=0.6)


_DOES_NOT_COMPILE = Meaning("the file is imported: it raises SyntaxError", Severity.BLOCKING, confidence=0.95)
_DUPLICATE_KEY = Meaning("the key is looked up: its earlier value is lost", confidence=0.8)
_ALWAYS_THE_SAME = Meaning("the condition should go the other way: it never does", confidence=0.8)
_SWALLOWS = Meaning("the `try` block raises an error: it is discarded", confidence=0.7, cwe=584)
_DEAD_BRANCH = Meaning("input is meant for this branch: an earlier one takes it", confidence=0.8, cwe=561)

# F811, B006 and B023 are left out: released code that works breaches them too often.
RUFF: Mapping[str, Meaning] = {
    **dict.fromkeys(("F404", "F407", "F622", "F701", "F702", "F706", "F707"), _DOES_NOT_COMPILE),
    **dict.fromkeys(("PLE0115", "PLE0117", "PLE0118", "PLE1700"), _DOES_NOT_COMPILE),
    **dict.fromkeys(("F501", "F509", "F521", "F525"), _raises("ValueError")),
    **dict.fromkeys(("F502", "F503", "F506", "F507", "F508", "F901", "B016"), _raises("TypeError")),
    **dict.fromkeys(("F505", "F524"), _raises("KeyError or IndexError")),
    **dict.fromkeys(("F601", "F602"), _DUPLICATE_KEY),
    **dict.fromkeys(("F631", "F634"), _ALWAYS_THE_SAME),
    **dict.fromkeys(("PLE1205", "PLE1206"), Meaning("this is logged: a logging error replaces the message")),
    "F632": Meaning("the value equals the literal but is another object: `is` gives False", cwe=597),
    "F821": Meaning("this line runs: it raises NameError", confidence=0.8),
    "F822": _suspect("the module is imported with `*`: it raises AttributeError"),
    "F823": _raises("UnboundLocalError"),
    "B012": _SWALLOWS,
    "B015": _suspect("the comparison is false: nothing notices"),
    "B025": _DEAD_BRANCH,
    "B030": Meaning("the `try` block raises an error: the handler raises TypeError"),
    "PLE0101": Meaning("the class is called: it raises TypeError"),
    "PLE0302": Meaning("Python calls the method: it raises TypeError"),
}

ESLINT: Mapping[str, Meaning] = {
    **dict.fromkeys(("no-const-assign", "no-import-assign", "no-obj-calls"), _raises("TypeError")),
    **dict.fromkeys(("constructor-super", "no-this-before-super"), _raises("ReferenceError")),
    **dict.fromkeys(("use-isnan", "valid-typeof", "no-constant-binary-expression"), _ALWAYS_THE_SAME),
    **dict.fromkeys(("no-dupe-keys", "no-dupe-class-members"), _DUPLICATE_KEY),
    **dict.fromkeys(("no-dupe-else-if", "no-duplicate-case"), _DEAD_BRANCH),
    "for-direction": Meaning("the loop is entered: its counter moves away from the limit", cwe=835),
    "getter-return": Meaning("the property is read: it gives undefined"),
    "no-cond-assign": _suspect("the condition is tested: it assigns instead of comparing"),
    "no-invalid-regexp": _raises("SyntaxError"),
    "no-loss-of-precision": _suspect("the number is used: it is not the one written"),
    "no-new-native-nonconstructor": _raises("TypeError"),
    "no-self-assign": _suspect("the value should change: it does not"),
    "no-unreachable": _suspect("this code should run: it never does"),
    "no-unsafe-finally": _SWALLOWS,
    "no-unsafe-negation": Meaning("the test runs: `!` applies to the left operand alone", cwe=783),
    "no-unsafe-optional-chaining": Meaning("the chain gives undefined: it raises TypeError", cwe=476),
}
_ESLINT_CONFIGURED = {**ESLINT, "no-undef": _raises("ReferenceError")}
"""Only a project's own settings tell which globals exist."""


def judge_ruff(rule: str, level: str, tags: list[str]) -> Meaning:
    return RUFF.get(rule, LINT)


def read_eslint(files: Sequence[Mapping[str, Any]]) -> Output:
    """ESLint's own JSON, because its SARIF needs a plug-in."""
    messages = [(str(file["filePath"]), message) for file in files for message in file["messages"]]
    results = (
        Result(
            path,
            rule,
            str(each["message"]),
            _ESLINT_CONFIGURED.get(rule, LINT),
            each["line"],
            each.get("endLine"),
        )
        for path, each in messages
        # A comment that names a plug-in's rule draws this complaint when plug-ins are not loaded.
        if (rule := each["ruleId"]) and not each["message"].startswith("Definition for rule")
    )
    return Output(tuple(results), frozenset(path for path, each in messages if each.get("fatal")))
