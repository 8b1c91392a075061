import os
import sys

import pytest

from rootfence.compiled.cache import cache_folder


@pytest.fixture(scope="session")
def child_environment():
    """For a subprocess that imports the tests' helpers, and has none of Ray's switches set."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    return inherited | {
        "PYTHONPATH": os.pathsep.join(sys.path),
        "ROOTFENCE_CACHE": str(cache_folder()),
    }
