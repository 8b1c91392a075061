"""Searches that run as jobs on a Ray cluster, whether or not their submitter stays connected."""

import json
import math
import time
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal

from rootfence.errors import InputError
from rootfence.search.progress import Progress
from rootfence_workers.jobs import JobService

if TYPE_CHECKING:
    from rootfence.api.solve import CrossChecking
    from rootfence.results.result import Result
    from rootfence.system.problem import Problem
    from rootfence_workers.staffing import Workers

JobState = Literal["waiting", "running", "finished", "cancelled", "failed"]

REQUEST_FILE, EARLIER_FILE = "request.json", "earlier.json"
RESULT_FILE, NEWS_FILE = "result.json", "news.json"

_STATES: dict[str, JobState] = {
    "PENDING": "waiting",
    "RUNNING": "running",
    "SUCCEEDED": "finished",
    "STOPPED": "cancelled",
    "FAILED": "failed",
}
_POLL_SECONDS = 0.5


@dataclass(frozen=True)
class JobStatus:
    id: str
    name: str
    submitted: datetime
    state: JobState
    """A job has `finished` whether its result is complete, undecided or incomplete."""
    summary: str
    """Its progress, its conclusion or the cause of its failure, in one line."""
    progress: Progress | None
    """The latest, while it searches."""

    @property
    def ended(self) -> bool:
        return self.state not in ("waiting", "running")


def _status(service: JobService, record: dict[str, Any]) -> JobStatus:
    state = _STATES[record["status"]]
    news = json.loads(service.read(record, NEWS_FILE) or "{}")
    progress = Progress(**news["progress"]) if "progress" in news else None
    summary = news.get("summary", "")
    if state == "failed" and (progress is not None or not summary):
        summary = (record["message"] or "").strip().rpartition("\n")[2]
    return JobStatus(
        id=record["submission_id"],
        name=record["metadata"].get("name", ""),
        submitted=datetime.fromtimestamp(record["start_time"] // 1000).astimezone(),
        state=state,
        summary=summary,
        progress=progress,
    )


class Job:
    """A handle, which holds no connection. `Cluster.job` gives it again from the id."""

    def __init__(self, service: JobService, id: str) -> None:
        self._service = service
        self.id = id

    def __repr__(self) -> str:
        return f"<Job {self.id} at {self._service.address}>"

    def status(self) -> JobStatus:
        return _status(self._service, self._service.record(self.id))

    def logs(self) -> str:
        return self._service.logs(self.id)

    def wait(self, timeout: float = math.inf) -> JobStatus:
        """The status once the job has ended, or else after `timeout` seconds."""
        give_up_at = time.monotonic() + timeout
        while not (status := self.status()).ended and time.monotonic() < give_up_at:
            time.sleep(_POLL_SECONDS)
        return status

    def result(self) -> "Result":
        """The result so far: while the job runs, or if it failed, that is its last checkpoint."""
        from rootfence.formats.result_files import from_json

        stored = self._service.read(self._service.record(self.id), RESULT_FILE)
        if stored is None:
            status = self.status()
            cause = f": {status.summary}" if status.summary else ""
            raise InputError(f"job {self.id} has saved no result ({status.state}{cause})")
        return from_json(stored, f"the result of job {self.id}")

    def cancel(self) -> JobStatus:
        """Stop the search, and wait until its partial result is saved."""
        self._service.stop(self.id)
        return self.wait()


class Cluster:
    """A Ray cluster, by the address of its dashboard.

    That is by default RAY_API_SERVER_ADDRESS, or else http://127.0.0.1:8265. The token comes from
    RAY_AUTH_TOKEN, from the file RAY_AUTH_TOKEN_PATH, or from ~/.ray/auth_token.
    """

    def __init__(self, address: str | None = None) -> None:
        self._service = JobService(address)

    def __repr__(self) -> str:
        return f"<Cluster at {self._service.address}>"

    def submit(
        self,
        problem: "Problem | Result",
        *,
        name: str = "",
        eps: float | None = None,
        strategy: Literal["auto", "hiba"] | None = None,
        period: int | None = None,
        cross_check: "CrossChecking" = "auto",
        workers: "Workers" = "auto",
        time_limit: float = math.inf,
        checkpoint_every: float | None = None,
    ) -> Job:
        """Solve a problem, or resume a result. The options are those of `solve`."""
        from rootfence.api import options as checks
        from rootfence.formats.result_files import to_json
        from rootfence.formats.result_json import write_problem
        from rootfence.results.result import Result

        options = {
            "cross_check": checks.choice("cross_check", cross_check, ("auto", "full", "off")),
            "workers": checks.checked_workers(workers),
            "time_limit": checks.seconds("the time limit", time_limit),
        }
        if checkpoint_every is not None:
            every = checks.seconds("the time between checkpoints", checkpoint_every)
            options["checkpoint_every"] = every
        request, files = {"options": options}, {}
        if isinstance(problem, Result):
            if (eps, strategy, period) != (None, None, None):
                raise InputError("a resumed search keeps its own eps, strategy and period")
            files[EARLIER_FILE] = to_json(problem)
        else:
            settings = checks.checked_settings(eps, strategy or "auto")
            options |= {"eps": settings.eps, "strategy": settings.strategy}
            request["problem"] = write_problem(checks.checked_problem(problem, period))
        files[REQUEST_FILE] = json.dumps(request).encode()
        command = "python -P -m rootfence.api.job_driver"
        return Job(self._service, self._service.submit(command, files, str(name)))

    def job(self, id: str) -> Job:
        return Job(self._service, self._service.record(id)["submission_id"])

    def jobs(self) -> list[JobStatus]:
        """Oldest first."""
        return [_status(self._service, record) for record in self._service.records()]
