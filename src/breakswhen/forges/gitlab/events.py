"""A job of GitLab CI, as a trigger. GitLab tells of the event only in variables."""

import re
from collections.abc import Mapping

from breakswhen.errors import UsageError
from breakswhen.forges.addresses import checked_repository
from breakswhen.forges.values import Ignored, Trigger


def from_variables(environ: Mapping[str, str]) -> Trigger | Ignored:
    if not (number := environ.get("CI_MERGE_REQUEST_IID")):
        remedy = 'give the job the rule `if: $CI_PIPELINE_SOURCE == "merge_request_event"`'
        raise UsageError("this pipeline is not for a merge request", remedy=remedy)
    if environ.get("CI_PROJECT_ID") != environ.get("CI_MERGE_REQUEST_PROJECT_ID"):
        return Ignored("the pipeline runs in a fork, which has neither our token nor the model's key")
    # A pipeline of the merged result is of a commit of GitLab's own, and names the head apart.
    head = environ.get("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA") or environ.get("CI_COMMIT_SHA", "")
    if not (re.fullmatch("[1-9][0-9]{0,8}", number) and re.fullmatch("[0-9a-f]+", head)):
        raise UsageError("CI_MERGE_REQUEST_IID or CI_COMMIT_SHA is not as GitLab sets it")
    project = checked_repository(environ.get("CI_MERGE_REQUEST_PROJECT_PATH", ""), nested=True)
    return Trigger("automatic", project, int(number), head)
