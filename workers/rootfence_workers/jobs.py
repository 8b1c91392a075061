"""Ray's Jobs API, and the files that travel to and from a job.

This speaks the REST API itself: Ray's own client lets RAY_ADDRESS override the address that it is
given, has no time-outs, and cannot fetch a file.
"""

import io
import os
import re
import secrets
import time
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import requests

from rootfence.errors import InputError
from rootfence_workers.tokens import find_token, token_refusal

DEFAULT_ADDRESS = "http://127.0.0.1:8265"
_JOB_ID = re.compile(r"rootfence-[\w-]+")
_TIMEOUTS = 10.0, 120.0  # to connect, and for each part of an answer
_MOST_UPLOAD_BYTES = 100 << 20
_SAVING_SECONDS = 60  # what a cancelled job gets before Ray kills it


class JobService:
    def __init__(self, address: str | None = None) -> None:
        address = address or os.environ.get("RAY_API_SERVER_ADDRESS") or DEFAULT_ADDRESS
        self.address = (address if "://" in address else f"http://{address}").rstrip("/")
        self._session = requests.Session()
        # Over plain HTTP, a proxy named in the environment would get to read the token.
        self._session.trust_env = self.address.startswith("https://")
        if token := find_token():
            if not (token.isascii() and token.isprintable()):
                raise InputError(token_refusal(self.address))
            self._session.headers["Authorization"] = f"Bearer {token}"

    def submit(self, command: str, files: Mapping[str, bytes], name: str) -> str:
        """Run a command on the head, in a folder that holds these files. Gives the job's id."""
        job = f"rootfence-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"
        package = io.BytesIO()
        with zipfile.ZipFile(package, "w", zipfile.ZIP_DEFLATED) as archive:
            for file, content in files.items():
                archive.writestr(file, content)
        if package.tell() > _MOST_UPLOAD_BYTES:
            raise InputError(f"the problem is over Ray's {_MOST_UPLOAD_BYTES >> 20} MB for a job")
        self._ask("PUT", f"/api/packages/gcs/_ray_pkg_{job}.zip", data=package.getvalue())
        variables = {"ROOTFENCE_JOB": job, "RAY_JOB_STOP_WAIT_TIME_S": str(_SAVING_SECONDS)}
        request = {
            "entrypoint": f"exec {command}",
            "submission_id": job,
            "runtime_env": {"working_dir": f"gcs://_ray_pkg_{job}.zip", "env_vars": variables},
            "metadata": {"name": name},
        }
        self._ask("POST", "/api/jobs/", json=request)
        return job

    def records(self) -> list[dict[str, Any]]:
        """Ray's records of rootfence's jobs, oldest first."""
        jobs = self._ask("GET", "/api/jobs/").json()
        ours = [job for job in jobs if _JOB_ID.fullmatch(job["submission_id"] or "")]
        return sorted(ours, key=lambda job: job["start_time"])

    def record(self, job: str) -> dict[str, Any]:
        return self._ask_about(job, "GET", "")

    def logs(self, job: str) -> str:
        return self._ask_about(job, "GET", "/logs")["logs"]

    def stop(self, job: str) -> None:
        self._ask_about(job, "POST", "/stop")

    def read(self, record: dict[str, Any], file: str) -> bytes | None:
        """A file from the job's folder; None if the job has not written it."""
        if not record.get("driver_node_id"):
            return None
        path = f"{record['submission_id']}/{file}"
        query = {"node_id": record["driver_node_id"], "filename": path, "lines": -1}
        answer = self._request("GET", "/api/v0/logs/file", params=query)
        if not answer.ok and "not found" in answer.text:
            return None
        return self._accepted(answer).content

    def _ask_about(self, job: str, method: str, part: str) -> dict[str, Any]:
        answer = self._request(method, f"/api/jobs/{job}{part}") if _JOB_ID.fullmatch(job) else None
        if answer is None or answer.status_code == requests.codes.not_found:
            raise InputError(f"the cluster at {self.address} has no job {job!r}")
        return self._accepted(answer).json()

    def _ask(self, method: str, path: str, **content: Any) -> requests.Response:
        return self._accepted(self._request(method, path, **content))

    def _request(self, method: str, path: str, **content: Any) -> requests.Response:
        try:
            answer = self._session.request(
                method, self.address + path, timeout=_TIMEOUTS, **content
            )
        except requests.RequestException as error:
            raise InputError(
                f"no Ray dashboard answers at {self.address} ({type(error).__name__})"
            ) from None
        if answer.status_code in (requests.codes.unauthorized, requests.codes.forbidden):
            raise InputError(token_refusal(self.address))
        return answer

    def _accepted(self, answer: requests.Response) -> requests.Response:
        if not answer.ok:
            reason = answer.text.strip().rpartition("\n")[2][:200]
            raise ConnectionError(f"{self.address} answered {answer.status_code}: {reason}")
        return answer


def open_job_folder() -> Path:
    """In a job's driver: the folder that `JobService.read` reads from.

    The dashboard serves what lies among Ray's logs. If ROOTFENCE_JOBS names a lasting place, the
    folder is made there and linked.
    """
    job = os.environ["ROOTFENCE_JOB"]
    # A driver starts in SESSION/runtime_resources/working_dir_files/PACKAGE.
    served = Path.cwd().parents[2] / "logs" / job
    # Or every actor would fetch this job's files, and wait for an environment of its own.
    os.environ.pop("RAY_JOB_CONFIG_JSON_ENV_VAR", None)
    folder = Path(lasting, job) if (lasting := os.environ.get("ROOTFENCE_JOBS")) else served
    folder.mkdir(parents=True)
    if folder != served:
        served.symlink_to(folder.resolve())
    return folder
