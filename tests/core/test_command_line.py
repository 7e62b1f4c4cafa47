"""What the command line adds to the reviewer: flags in messages, and one handler for failures."""

import pytest

from breakswhen.cli.main import cli
from breakswhen.cli.options import with_flags


@pytest.mark.parametrize(
    ("command", "text", "printed"),
    [
        ("review", "raise `max_cost` or `max_files`", "raise --max-cost or `max_files`"),
        ("review", "use `lenses`, `prove` or `prove = true`", "use --lens, --prove or --prove"),
        ("review", 'try `cache = false` or `model = "none"`', "try --no-cache or --model none"),
        ("review", "`cache` is on, and the reply has no `message`", None),
        ("action", "raise `max_cost`", None),
    ],
)
def test_a_setting_is_named_by_the_flag_that_the_command_has_for_it(command, text, printed):
    assert with_flags(text, cli.get_command(None, command)) == (printed or text)


def test_a_slip_in_a_settings_file_is_told_in_the_words_of_that_file(repo):
    repo.configure_host("max_cots = 1\n")
    assert "did you mean `max_cost`?" in repo.run().stderr
