"""What GitLab acts on in the text of a note or a description."""

import re

from markdown_it import MarkdownIt

_ACTION = re.compile(r"/(merge|approve|close|assign|label|lock|rebase|title|draft)(?: .*)?\s*", re.IGNORECASE)
_REFERENCE = re.compile(r"""(?<!\w)(?:@\w+|[~%](?:\w+|"[^"]+")|[$&]\d+|\^alert#\d+)|[!#]\d+""")


def quick_actions(text):
    """The text without its quick actions, and their names. A line counts if old or new versions run it."""
    text = text.replace("\r", "")
    lines = text.split("\n")
    paragraphs = [
        each.map for each in MarkdownIt().parse(text) if each.type == "paragraph_open" and not each.level
    ]
    # Older versions do not parse. To them a fence ends at the first three ticks, however it began.
    blanked = re.sub(r"(?ms)^```.+?\n```$", lambda block: "\n" * block[0].count("\n"), text).split("\n")
    live = {n for span in paragraphs for n in range(*span)} | {n for n, line in enumerate(blanked) if line}
    found = {n: action[1].lower() for n in sorted(live) if (action := _ACTION.fullmatch(lines[n]))}
    return "\n".join(line for n, line in enumerate(lines) if n not in found).rstrip(), list(found.values())


def references(text):
    """Those outside code. A backslash stops one."""
    phrases = (each for each in MarkdownIt().disable("text_join").parse(text) if each.type == "inline")
    texts = (each.content for phrase in phrases for each in phrase.children if each.type == "text")
    return [found for each in texts for found in _REFERENCE.findall(each)]


def suggestions(text):
    """For each, the lines that it reaches above and below its note, and what takes their place."""
    fences = (each for each in MarkdownIt().parse(text) if each.type == "fence")
    found = ((re.fullmatch(r"suggestion(?::-(\d+)\+(\d+))?", each.info), each.content) for each in fences)
    return [(min(int(m[1] or 0), 100), min(int(m[2] or 0), 100), content) for m, content in found if m]
