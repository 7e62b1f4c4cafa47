"""Untrusted text, as GitHub's own Markdown parser reads it."""

import re
from dataclasses import replace
from html import unescape

import cmarkgfm
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from breakswhen.findings import Coverage, Overview, Proof
from breakswhen.report import markdown, sanitize
from support.reviews import EVERYTHING, variant

PIECES = [
    *("@", "&#64;", "team", "#", "12", "GH-", "o/r", "https://", "www.", "x.example", "a@b.example"),
    *("[", "](", ")", "![", "]: ", "[^1]", "<", ">", "<img src=x>", "</details>", "<!-- ", "breakswhen"),
    *("`", "``", "```", "~~~", "suggestion", "mermaid", "\\", "|", "-|-", ":-", "*", "**", "_", "&", "&#10;"),
    *("\n", "\n\n", "\r", "\t", " ", "    ", "- ", "1. ", "> ", "# ", "===", "\u2028", "\x1b", "`" * 300),
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)
HARMLESS = re.compile(r"</?(?:p|em|strong|h\d|[uo]l|li|blockquote|hr|table|thead|tbody|t[rhd])\b[^>]*>")
OURS = re.compile(r"</?(?:details|summary|sub)>")


def html(text):
    return cmarkgfm.github_flavored_markdown_to_html(text, cmarkgfm.Options.CMARK_OPT_UNSAFE)


def assert_inert(page):
    assert not re.search(r'lang="(?:suggestion|mermaid)', page)
    prose = HARMLESS.sub(" ", re.sub(r"(?s)<pre\b.*?</pre>|<code>.*?</code>", " ", page))
    assert "<" not in prose
    assert not re.search(r"@\w|#\d|GH-\d|://|www\.\w", unescape(prose))


@settings(max_examples=300)
@given(TEXTS)
@example("www.&#10;@")
def test_text_cannot_mention_refer_link_embed_or_forge(text):
    for made in (
        sanitize.markdown(text),
        sanitize.inline(text),
        sanitize.code(text),
        sanitize.code_block(text),
    ):
        assert_inert(html(made))
        assert "<!-- breakswhen" not in made
        assert html(f"{made}\n\nAfter.").endswith("<p>After.</p>\n")


@given(TEXTS)
def test_text_stays_in_its_cell(text):
    page = html(
        "| a | b | c |\n|-|-|-|\n" + sanitize.row([sanitize.code(text), sanitize.inline(text), "last"])
    )
    assert_inert(page)
    assert "<td>last</td>\n</tr>\n</tbody>" in page


@given(TEXTS)
def test_every_field_of_a_report_is_inert(text):
    fields = dict.fromkeys(("file", "claim", "breaks_when", "quote", "fix", "rule", "fix_withheld"), text)
    review = replace(
        EVERYTHING,
        **dict.fromkeys(("reasons", "notes", "models"), (text,)),
        overview=Overview(text, walkthrough={text: text}),
        findings=(variant(1, **fields, sources=(text,), proof=Proof("reproduced", *[text] * 5)),) * 2,
        max_findings=1,
        coverage=(Coverage(text, "unreviewed", text), Coverage(text, "excluded", text)),
    )
    assert_inert(OURS.sub("", html(markdown.render(review, prompts=True))))


def test_an_answer_keeps_its_shape_and_its_code():
    answer = (
        "## Why\n\nIt is **slow**, since `a[i] < b` runs *twice*.\n\n1. First\n2. Second\n\n"
        "> Quoted\n\n| Name | Type |\n| --- | --- |\n| `a \\| b` | max_size |\n\n"
        "```python\n@cache\ndef f(): ...  # See #12, <b>https://x.example</b>\n```"
    )
    assert sanitize.markdown(answer) == answer


@pytest.mark.parametrize(
    ("text", "made"),
    [
        ("Ask @org/team about o/r#12.", "Ask `@org/team` about `o/r#12`."),
        ("![chart](https://x.example/a.png)", "chart (`https://x.example/a.png`)"),
        ("See https://x.example/a, or not", "See `https://x.example/a`, or not"),
    ],
)
def test_what_was_active_can_still_be_read(text, made):
    assert sanitize.markdown(text) == made


def test_a_phrase_about_code_loses_no_character():
    phrase = r"f(*args, **kwargs) calls __init__ on List<T> with \d & a_b"
    assert unescape(html(sanitize.inline(phrase))) == f"<p>{phrase}</p>\n"


@pytest.mark.parametrize(
    ("opening", "closing"), [("*a ", " a*"), ("> ", ""), ("- ", ""), ("[", "](x)"), ("*", "*")]
)
def test_deep_nesting_does_not_overflow_the_stack(opening, closing):
    assert_inert(html(sanitize.markdown(f"{opening * 1_500}@team{closing * 1_500}")))


def test_gitlabs_references_and_quick_actions_stay_text():
    assert sanitize.inline("see !12 ~bug %v2") == "see `!12` `~bug` `%v2`"
    assert sanitize.markdown("/merge\n/approve") == "\\/merge\n\\/approve"
