"""Keep the state of a long run on disk."""

import logging
import secrets
import time
from pathlib import Path

from rootfence.results.result import Result
from rootfence.results.slow import SlowPoints
from rootfence.results.sweep import Sweep

CHECKPOINT_SECONDS = 30.0

log = logging.getLogger("rootfence")


def _fresh_path() -> Path:
    import platformdirs

    folder = platformdirs.user_state_path("rootfence", ensure_exists=True)
    return folder / f"checkpoint-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}.json"


class Checkpoints:
    """Writes to the given file, or else to a temporary one in the user's state folder."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        self.temporary = path is None
        self.written = False

    def __call__(self, result: Result | Sweep) -> None:
        first = not self.written
        self.write(result)
        if first:
            log.warning("keeping a checkpoint in %s", self.path)

    def write(self, result: Result | Sweep | SlowPoints) -> None:
        self.path = self.path or _fresh_path()
        result.save(self.path)
        self.written = True

    def close(self, result: Result | Sweep, *, keep: bool) -> None:
        """Leave no stale file. A temporary one stays only if asked and there is work left."""
        if not self.temporary or (keep and result.resumable):
            self.write(result)
        elif self.path is not None:
            self.path.unlink(missing_ok=True)
            self.written = False
