"""Two pull requests with one head commit have one check between them."""

import pytest

from support.bot import BEFORE, REFUND, ZERO


@pytest.fixture
def twins(bed):
    bed.configure(check=True)
    pull = bed.repository({"refund.py": BEFORE}).open_pull({"refund.py": REFUND})
    return pull, bed.twin(pull)


def test_a_pass_does_not_replace_the_failure_of_one_that_is_still_open(bed, model, twins):
    red, clean = twins
    model.finds(ZERO)
    bed.deliver(red)
    model.finds()
    assert "held back" in bed.deliver(clean).stdout
    assert "success" not in bed.gate(red)
    bed.close(red)
    bed.deliver(clean)
    assert bed.gate(clean)[-1] == "success"


def test_nor_one_that_came_in_during_its_review(bed, model, twins):
    from breakswhen.forges.values import Check
    from support.beds import connect

    red, clean = twins

    def answer(_):
        with connect(
            bed.kind, bed.repo.env | (bed.runner(red, None) if bed.kind == "github" else {})
        ) as connection:
            forge = connection.forge((red.project if bed.kind == "gitlab" else red.repository).name)
            failure = Check("breakswhen", red.head, "failure", "Do not merge", "")
            forge.gate.publish(forge.reader.pull_request(red.number), failure)
        return {"summary": "", "findings": []}

    model.answers(answer)
    assert "held back" in bed.deliver(clean).stdout
    assert bed.gate(red) == ["failure", "failure"]


def test_two_that_fail_pass_once_both_are_muted(bed, model, twins):
    model.finds(ZERO)
    for pull in twins:
        bed.deliver(pull)
    for pull, conclusion in zip(reversed(twins), ("failure", "success"), strict=True):
        bed.deliver(pull, pull.comment("maintainer", "@breakswhen ignore 1"))
        assert bed.gate(pull)[-1] == conclusion
