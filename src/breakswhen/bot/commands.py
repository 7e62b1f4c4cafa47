"""Reading a comment as a command. The verbs are fixed, and no argument names a host, a path or a model."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from breakswhen.errors import UsageError
from breakswhen.findings import Severity, squeeze
from breakswhen.pull_requests.prose import prose

Verb = Literal[
    "review",
    "full review",
    "ignore",
    "resolve",
    "dispute",
    "pause",
    "resume",
    "configure",
    "docstrings",
    "tests",
    "describe",
    "break glass",
    "help",
    "ask",
]
Choices = Mapping[str, str]

MOST_FINDINGS = 50

_NUMBERS = r"(?P<argument>(?:,? (?:and )?#?\d{1,6}\b)*)"
# After a number, any words but a question are the reason. Without one, "ignore the tests" is no command.
_REASON = r"(?P<reason> ?[:,;.(\u2013\u2014-].*| because .*|(?<=\d) [^?]*)?"
_VERBS: Mapping[Verb, str] = {
    "review": "review(?: again)?",
    "full review": "full[ -]review",
    "ignore": f"ignore(?: this| it)?{_NUMBERS}{_REASON}",
    "resolve": f"resolve(?: this| it)?{_NUMBERS}{_REASON}",
    "pause": "pause",
    "resume": "resume",
    "configure": "configure(?P<argument>(?: .*)?)",
    "docstrings": "docstrings",
    "tests": "tests",
    "describe": "describe",
    "break glass": r"break[ -]glass(?P<argument>(?: \w+)?)(?:\W.*)?",
    "help": r"help\??|",
}
_REPLIES: Mapping[Verb, str] = {
    # "Won't fix the crash, will it?" must not mute a finding.
    "resolve": r"(?:(?:(?:i|we) )?(?:won'?t ?fix|will not fix)|acknowledged)\b(?![^.!\n]*\?)",
    "dispute": r"(?:(?:(?:i|we) )?disagree|(?:(?:this|that|it)(?: is|'s) an? )?false[ -]positive)\b(?!\?)",
}
_STARTS_A_SENTENCE = re.compile(r"(?:\A|[.!?,]|\A(?:hey|hi|please))\Z")
_VALUES: Mapping[str, tuple[str, ...]] = {
    "min_severity": tuple(Severity),
    "max_findings": tuple(map(str, range(MOST_FINDINGS + 1))),
    "verify": ("true", "false", "on", "off"),
}
_CONFIGURE_HELP = (
    f"use min_severity=blocking|important|nit, max_findings=0..{MOST_FINDINGS} or verify=true|false; or reset"
)


@dataclass(frozen=True)
class BotCommand:
    """A verb, and the words that follow it in lower case."""

    verb: Verb
    argument: str = ""
    addressed: bool = True
    """False for a reply without a mention, which counts only in a finding's thread."""
    reason: str = field(default="", compare=False)
    """Why a finding is to be muted, as it was written."""

    @property
    def is_review(self) -> bool:
        return self.verb in ("review", "full review")

    @property
    def numbers(self) -> list[int]:
        return [int(number) for number in re.findall(r"\d+", self.argument)]


def parse(body: str, handle: str, *, inline: bool) -> BotCommand | None:
    """The first command in a comment, if it has one. `inline` tells that it stands in a thread."""
    if not inline and f"@{handle.lower()}" not in body.lower():
        return None
    text = prose(body).replace("\u2019", "'")
    mention = re.search(rf"(?<![\w/@])@(?ai:{re.escape(handle)})(?![\w/-]|\.\w)(?i:\[bot\])?[:,]?", text)
    if not mention:
        verb = _reply(text) if inline else None
        return BotCommand(verb, addressed=False, reason=squeeze(text)) if verb else None
    before, after = text[: mention.start()].rpartition("\n")[2].strip(), text[mention.end() :].strip()
    if inline and (verb := _reply(after) or _reply(text)):
        return BotCommand(verb, reason=squeeze(after))
    # "You could try @breakswhen pause" talks about a command, and gives none.
    line, _, rest = after.partition("\n")
    command = _verb(line) if _STARTS_A_SENTENCE.search(before.lower()) else None
    if command and command.verb in ("ignore", "resolve"):
        command = replace(command, reason=squeeze(f"{command.reason} {rest}"))
    return command if command and (after or not before) else BotCommand("ask")


def say(handle: str, words: str) -> str:
    """A command, as our own text shows it. In code it mentions nobody, and commands nothing."""
    return f"`@{handle} {words}`"


def choices(argument: str) -> Choices:
    """The settings that `configure` was given."""
    pairs = [word.partition("=")[::2] for word in re.sub(" ?= ?", "=", argument).replace(",", " ").split()]
    if not pairs or any(key not in _VALUES for key, _ in pairs):
        raise UsageError("that is not something that a comment can configure", remedy=_CONFIGURE_HELP)
    if wrong := [key for key, value in pairs if value not in _VALUES[key]]:
        raise UsageError(f"that is not a value that `{wrong[0]}` can have", remedy=_CONFIGURE_HELP)
    return dict(pairs)


def _verb(line: str) -> BotCommand | None:
    words = squeeze(line.replace("`", "")).rstrip(".! ")
    words = re.sub(r"(?i)\Aplease | please\Z", "", words)
    for verb, pattern in _VERBS.items():
        if match := re.fullmatch(pattern, words.removesuffix(","), re.IGNORECASE):
            said = match.groupdict("")
            reason = re.sub(r"(?i)\A[\s:,;.\u2013\u2014-]*(?:because )?", "", said.get("reason", ""))
            return BotCommand(verb, said.get("argument", "").strip().lower(), reason=reason)
    return None


def _reply(text: str) -> Verb | None:
    return next((verb for verb, words in _REPLIES.items() if re.match(words, text.lower())), None)
