"""What a commit message admits: that it fixes a bug, and which change caused it."""

import re
from collections.abc import Iterator

_FIX = re.compile(
    r"\b(?:(?:bug|hot)?fix(?:e[sd])?|bug|regression(?! test)|crash|panic|leak)\b", re.IGNORECASE
)
_HOUSEKEEPING = re.compile(
    r"^(?:revert|(?:docs?|tests?|ci|style)\b\S*:)"
    r"|\b(?:lint\w*|checkstyle|javadoc|comments?|typos?|spelling|formatting|warnings?)\b",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"\n\s*\n|(?<=[.!?])\s|\n(?=[A-Z*-])")
_ACCUSATION = re.compile(
    r"""(?: \b(?: regress(?:ions?|ed) | bug(?:fix)? | broken? | breakage | (?P<neutral> introduced | caused ))
            (?:\ (?:was|is|added|back|accidentally|it|this))*
            (?P<preposition> \ (?:in|by|from|since|with|after|due\ to) )? (?:\ (?:for|of))?
          | \bfixes(?=:?\ (?:commit\ )?[0-9a-f]{7,40}\b) )
        [:,]?\ (?:(?:the|my|commit|change|pull\ request)\ )* [(\[`]?
        (?: https://[\w.-]+/(?P<repo>[\w.-]+/[\w.-]+)/(?=pull/|commit/) )?
        (?: (?:\#|PR\ \#?|pull/)(?P<pull>\d+) | (?:commit/)?(?P<commit>[0-9a-f]{7,40}) )\b""",
    re.IGNORECASE | re.VERBOSE,
)
_FAILURE = re.compile(
    r"\b(?:fix\w*|bugs?|regress\w*|br(?:oke|eak)\w*|crash\w*|panic\w*|issue|problem|error|mistake\w*"
    r"|incorrect\w*|leak|race|deadlock|accidental\w*|inadvertent\w*)\b"
    r"|^\W*(?:(?:this|it) (?:was|is) )?$",
    re.IGNORECASE,
)
_PULL_REQUEST = re.compile(r"Merge pull request (#\d+) |.*\((#\d+)\)$")


def subject(message: str) -> str:
    return message.partition("\n")[0].strip()


def is_fix(message: str) -> bool:
    return bool(_FIX.search(subject(message))) and not _HOUSEKEEPING.search(subject(message))


def pull_request(message: str) -> str | None:
    """`#N`, if the commit merges or squashes that pull request."""
    match = _PULL_REQUEST.match(subject(message))
    return match and (match[1] or match[2])


def accused(message: str, remotes: str) -> Iterator[str]:
    """The commit ids and `#N` that `message` blames for a bug. A link counts if it leads to a remote."""
    if _HOUSEKEEPING.search(subject(message)):
        return
    for text in _SENTENCE_END.split(message):
        sentence = " ".join(text.split())
        for match in _ACCUSATION.finditer(sentence):
            # "Introduced in X" also describes features, unless it stands alone or follows a failure.
            describes_feature = match["neutral"] and not _FAILURE.search(sentence[: match.start()])
            # "Fix regression (#12)" names the fix itself, and "bug #12" the report.
            names_report = (match["pull"] or match["commit"]).isdigit() and not match["preposition"]
            foreign = match["repo"] and match["repo"].lower() not in remotes.lower()
            if not (describes_feature or names_report or foreign):
                yield f"#{match['pull']}" if match["pull"] else match["commit"]
