import pytest
from hypothesis import given
from hypothesis import strategies as st

from breakswhen.bot.commands import BotCommand, choices, parse
from breakswhen.errors import UsageError

SHA = "0123456789abcdef0123456789abcdef01234567"


def read(body, inline=False):
    return parse(body, "breakswhen", inline=inline)


@pytest.mark.parametrize(
    ("body", "verb", "argument"),
    [
        ("@breakswhen review", "review", ""),
        ("\ufeff@BreaksWhen  Review!\r\n\r\nThanks.", "review", ""),
        ("Pushed a fix. @breakswhen please review", "review", ""),
        ("Hey @breakswhen, review please", "review", ""),
        ("> an earlier remark\n\n@breakswhen[bot] full review", "full review", ""),
        ("- **@breakswhen** pause", "pause", ""),
        ("@breakswhen ignore #2, 3 and 4", "ignore", "#2, 3 and 4"),
        ("@breakswhen ignore 2: the caller checks for 0", "ignore", "2"),
        ("@breakswhen resolve this", "resolve", ""),
        ("@breakswhen configure reset", "configure", "reset"),
        (f"@breakswhen break glass `{SHA.upper()}` - the site is down", "break glass", SHA),
        ("@breakswhen", "help", ""),
        ("@breakswhen review the locking: is it safe?", "ask", ""),
        ("@breakswhen\nWhy is this slow?", "ask", ""),
        ("@breakswhen tests are missing, aren't they?", "ask", ""),
        ("Is this safe, @breakswhen", "ask", ""),
        (f"Never write @breakswhen break glass {SHA}", "ask", ""),
        ("@breakswhen review https://github.com.evil.example/a/b --model command:sh", "ask", ""),
    ],
)
def test_a_mention_is_read_as_people_write_it(body, verb, argument):
    assert read(body) == BotCommand(verb, argument)


@pytest.mark.parametrize(
    "body",
    [
        "`@breakswhen pause`",
        "```\n@breakswhen pause\n```",
        "~~~\n@breakswhen pause",
        "    @breakswhen pause",
        "> @breakswhen pause",
        "> Someone said\n@breakswhen pause",
        "- > @breakswhen pause",
        "<!-- @breakswhen pause -->",
        "Try <code>@breakswhen pause</code>",
        "<blockquote>\n\n@breakswhen pause\n\n</blockquote>",
        "![@breakswhen pause](x.png)",
        "me@breakswhen pause",
        "@breakswhen-staging pause",
        "@breakswhen/team pause",
        "https://example.com/@breakswhen pause",
        "won't fix",
        "> Hm </code>. @breakswhen pause",
        "> </blockquote>\n>\n> @breakswhen pause",
        "<blockquote>\n\nHm </q>. @breakswhen pause\n\n</blockquote>",
        "[pause](@breakswhen)",
    ],
)
def test_what_is_quoted_or_meant_for_another_is_no_command(body):
    assert read(body) is None


@pytest.mark.parametrize(
    ("body", "verb"),
    [
        ("Won\u2019t fix.", "resolve"),
        ("wontfix: it is legacy", "resolve"),
        ("Acknowledged", "resolve"),
        ("> A refund of zero\n\nI disagree, it is checked above", "dispute"),
        ("This is a false positive.", "dispute"),
        ("Not a false positive", None),
        ("False positive?", None),
        ("Won't fix the crash, will it?", None),
        ("Won't fix. Any objections?", "resolve"),
        ("I don't disagree", None),
        ("> won't fix\n\nWhy not?", None),
    ],
)
def test_a_reply_in_a_thread_needs_no_mention(body, verb):
    assert read(body, inline=True) == (verb and BotCommand(verb, addressed=False))


def test_configure_takes_its_three_keys():
    chosen = choices(
        read("@breakswhen configure min_severity = Important, max_findings=0 verify=on").argument
    )
    assert chosen == {"min_severity": "important", "max_findings": "0", "verify": "on"}


@pytest.mark.parametrize(
    "argument",
    ["", "fail_on=nit", "max_cost=99", "verify=true model=command:sh"],
)
def test_configure_takes_nothing_else(argument):
    with pytest.raises(UsageError, match="not something that a comment can configure"):
        choices(argument)


@pytest.mark.parametrize("argument", ["verify", "max_findings=51", "min_severity=banana"])
def test_configure_names_the_key_whose_value_is_wrong(argument):
    with pytest.raises(UsageError, match=f"not a value that `{argument.partition('=')[0]}` can have"):
        choices(argument)


WORDS = ("@breakswhen", ". @breakswhen pause", "review", "ignore", "configure", "break glass", "won't fix")
ARGUMENTS = ("verify=true", "=", SHA, "#1", "9" * 5000, "\u0663", "\0")
SYNTAX = (
    " ",
    "\n",
    "\r\n",
    "\t",
    "`",
    "```",
    "> ",
    "- ",
    "<code>",
    "</code>",
    "</blockquote>",
    "<!--",
    "[x]:",
)
PIECES = st.sampled_from(WORDS) | st.sampled_from(ARGUMENTS) | st.sampled_from(SYNTAX)
COMMENTS = st.lists(PIECES | st.text(max_size=3), max_size=12).map("".join)


@given(COMMENTS, st.booleans())
def test_any_comment_can_be_read(body, inline):
    if command := read(f"@breakswhen {body}", inline):
        assert command.verb not in ("ignore", "resolve") or all(number < 10**6 for number in command.numbers)
        assert command.verb in ("ignore", "resolve", "configure", "break glass") or not command.argument


@given(COMMENTS, st.booleans(), st.sampled_from(["> ", "    "]))
def test_quoting_a_comment_never_gives_a_command(body, inline, prefix):
    lines = f"@breakswhen pause\n{body}".replace("\r", "\n").split("\n")
    assert read("\n".join(prefix + line for line in lines), inline) is None
