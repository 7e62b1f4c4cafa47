"""The merge gate on GitLab: a commit status, which becomes one more job of the merge request's pipeline."""

from collections.abc import Sequence
from dataclasses import dataclass

from breakswhen.forges import statuses
from breakswhen.forges.errors import Forbidden, Rejected
from breakswhen.forges.gitlab.api import GitLabApi, project_path
from breakswhen.forges.gitlab.reader import GitLabReader
from breakswhen.forges.http import Json, understood
from breakswhen.forges.values import Check, PullRequest

_NOT_RUN = ("skipped", "manual")
_NOT_PASSED = ("failed", "canceled", "pending", *_NOT_RUN)
"""A pending status of ours hides that a pipeline had failed."""


@dataclass(frozen=True)
class GitLabGate:
    """Reports the check as a commit status in the merge request's pipeline: a `MergeGate`.

    A status that matches no pipeline starts a new one, which takes the place of a failed one. So a status
    always names the pipeline that decides the merge, with that pipeline's own project, commit and ref.
    """

    _api: GitLabApi
    _reader: GitLabReader

    @understood()
    def reported(self, pull: PullRequest, name: str, commit: str) -> Sequence[Check]:
        jobs = self._jobs(self._head_pipeline(pull) or self._no_pipeline(pull), name=name, all="true")
        return [
            statuses.from_status(name, commit, job["status"], job["description"] or "", job["target_url"])
            for job in self._ours(jobs, name)
        ]

    @understood()
    def is_shared(self, pull: PullRequest) -> bool:
        """Whether the status goes to a branch's pipeline, and not to the merge request's own."""
        pipeline = self._reader.details(pull).get("head_pipeline")
        return not (pipeline and pipeline["ref"].startswith("refs/merge-requests/"))

    @understood()
    def publish(self, pull: PullRequest, check: Check) -> None:
        state, description = statuses.to_status(check)
        pipeline = self._head_pipeline(pull) or self._newest_pipeline(pull) or self._no_pipeline(pull)
        if state == "success" and self._would_turn_green(pipeline, check.name):
            raise Rejected(f"a success from us would pass pipeline {pipeline['id']}, which has not passed")
        status = {
            "name": check.name,
            "state": "failed" if state == "failure" else state,
            "description": description,
            "target_url": pull.url,
            "ref": pipeline["ref"],
            **({"pipeline_id": pipeline["id"]} if "id" in pipeline else {}),
        }
        self._send(pipeline, status)

    def _send(self, pipeline: Json, status: Json) -> None:
        def is_set() -> bool:
            ours = self._ours(self._jobs(pipeline, name=status["name"]), status["name"])
            return bool(ours and ours[0]["status"] == status["state"])

        path = f"{project_path(pipeline['project_id'])}/statuses/{pipeline['sha']}"
        try:
            self._api.send("POST", path, status, is_set)
        except Rejected:
            if not is_set():  # GitLab refuses to go from pending to pending.
                raise
        except Forbidden as error:
            error.remedy = "`check` needs the right to push to the source branch, also in a fork"
            raise

    def _would_turn_green(self, pipeline: Json, name: str) -> bool:
        """Whether a success of ours would make a pipeline pass that has not passed by itself."""
        # GitLab works the result out anew from the newest job of each name. A broken file gives none.
        if pipeline.get("status") not in _NOT_PASSED:
            return False
        jobs = self._jobs(pipeline)
        others = [job for job in jobs if not self._ours([job], name)]
        has_its_own_result = pipeline.get("source") == "external" or any(
            job["status"] not in _NOT_RUN for job in others
        )
        return not has_its_own_result or any(job["name"] == name for job in others)

    def _head_pipeline(self, pull: PullRequest) -> Json | None:
        """The pipeline that decides the merge, if it is of the present head."""
        # Just after a push, the one that GitLab names is still that of the commit before.
        pipeline: Json | None = self._reader.details(pull).get("head_pipeline")
        if not pipeline or pipeline["sha"] == pull.head_commit:
            return pipeline
        if pipeline["ref"] not in (f"refs/merge-requests/{pull.number}/{end}" for end in ("merge", "train")):
            return None
        merged = self._api.get(f"{project_path(pipeline['project_id'])}/repository/commits/{pipeline['sha']}")
        return pipeline if pull.head_commit in merged["parent_ids"] else None

    def _newest_pipeline(self, pull: PullRequest) -> Json | None:
        project = self._no_pipeline(pull)["project_id"]
        refs = (pull.head_branch, f"refs/merge-requests/{pull.number}/head")
        newest_first = self._api.items(f"{project_path(project)}/pipelines", sha=pull.head_commit)
        return next((each for each in newest_first if each["ref"] in refs), None)

    def _no_pipeline(self, pull: PullRequest) -> Json:
        """Where a status goes in a project without CI."""
        details = self._reader.details(pull)
        project = details["source_project_id"] or details["target_project_id"]
        return {"project_id": project, "sha": pull.head_commit, "ref": pull.head_branch}

    def _jobs(self, pipeline: Json, **query: str) -> Sequence[Json]:
        path = f"{project_path(pipeline['project_id'])}/repository/commits/{pipeline['sha']}/statuses"
        wanted = {"pipeline_id": pipeline["id"]} if "id" in pipeline else {}
        return self._api.items(path, **query, **wanted)

    def _ours(self, jobs: Sequence[Json], name: str) -> list[Json]:
        """Our statuses of this name among `jobs`, newest first."""
        ours = (job for job in jobs if job["name"] == name and self._api.is_us(job["author"]))
        return sorted(ours, key=lambda job: -int(job["id"]))
