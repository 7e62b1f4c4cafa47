"""One account of the change as a whole, from those of its parts."""

from collections.abc import Sequence
from typing import get_args

from breakswhen.findings import Overview, Risk


def combined(overviews: Sequence[Overview], *, most_summaries: int = 3) -> Overview:
    """The first summaries, the highest risk and effort, and every line of the walkthroughs."""
    summaries = list(dict.fromkeys(each.summary for each in overviews if each.summary))
    return Overview(
        summary=" ".join(summaries[:most_summaries]),
        risk=max((each.risk for each in overviews if each.risk), key=get_args(Risk).index, default=None),
        effort=max((each.effort for each in overviews if each.effort), default=None),
        walkthrough={path: text for each in overviews for path, text in each.walkthrough.items()},
    )
