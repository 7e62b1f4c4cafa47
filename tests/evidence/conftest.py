import pytest

from breakswhen.evidence import gather
from breakswhen.review.scope import select
from breakswhen.settings import Settings


@pytest.fixture
def listing():
    """What a model would see of a repository's uncommitted work."""

    def show(repo, tokens=None, **options):
        with repo.change() as change:
            files = select(change, Settings()).files
            return gather(change, files, **options).show({file: file.hunks for file in files}, tokens)

    return show
