"""What a job runs on the cluster's head: its scheduler. Its output is the job's log."""

import contextlib
import json
import os
import signal
import sys
import threading
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rootfence.api.jobs import EARLIER_FILE, NEWS_FILE, REQUEST_FILE, RESULT_FILE
from rootfence.errors import CrossCheckError, InputError
from rootfence.formats.output import atomic_file
from rootfence.search.progress import Progress
from rootfence_workers.jobs import open_job_folder

_NEWS_SECONDS = 1.0


def _publish(folder: Path, **news: Any) -> None:
    # A full disk may cost the news, but not the search.
    with contextlib.suppress(OSError), atomic_file(folder / NEWS_FILE) as file:
        file.write(json.dumps(news).encode())


def _search(folder: Path, stop: threading.Event) -> None:
    from rootfence.api.solve import resume, solve
    from rootfence.formats.result_json import read_problem
    from rootfence.report.progress import Display, search_line
    from rootfence.report.sentences import conclusion

    display, published_at = Display(), 0.0

    def report(progress: Progress) -> None:
        nonlocal published_at
        display(progress)
        if progress.seconds >= published_at + _NEWS_SECONDS:
            published_at = progress.seconds
            _publish(folder, summary=search_line(progress), progress=asdict(progress))

    request = json.loads(Path(REQUEST_FILE).read_bytes())
    options = request["options"] | {
        "address": os.environ["RAY_ADDRESS"],
        "checkpoint": lambda result: result.save(folder / RESULT_FILE),
        "on_progress": report,
        "stop": stop,
    }
    if "problem" in request:
        result = solve(read_problem(request["problem"]), **options)
    else:
        result = resume(EARLIER_FILE, **options)
    print(result)
    result.save(folder / RESULT_FILE)
    _publish(folder, summary=conclusion(result))


def main() -> None:
    """The exit status is 0 for any result, because Ray takes any other for a failure."""
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    folder = open_job_folder()
    try:
        _search(folder, stop)
    except (InputError, CrossCheckError, OSError) as error:
        _publish(folder, summary=str(error))
        sys.exit(f"rootfence: {error}")


if __name__ == "__main__":
    main()
