"""How many cores this process may use."""

import functools
import math
import os
from pathlib import Path

_CGROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")
# The files that hold a quota and its period, in cgroups version 2 and version 1.
_QUOTA_FILES = {"": ["cpu.max"], "cpu": ["cpu.cfs_quota_us", "cpu.cfs_period_us"]}


def allowed_cores() -> int:
    """The least of the affinity mask and the cgroup quota, rounded up."""
    affinity = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return math.ceil(min(affinity or 1, cgroup_quota(_CGROUPS, _MEMBERSHIP)))


@functools.cache
def cgroup_quota(mount: Path, membership: Path) -> float:
    """The tightest CPU quota, in cores, of this process's group and of the groups above it."""
    lines = membership.read_text().splitlines() if membership.exists() else []
    quotas = [math.inf]
    for _, controllers, path in (line.split(":", 2) for line in lines):
        group = Path(path.lstrip("/"))
        for controller in _QUOTA_FILES.keys() & controllers.split(","):
            for folder in (group, *group.parents):
                files = [mount / controller / folder / name for name in _QUOTA_FILES[controller]]
                if all(os.access(file, os.R_OK) for file in files):
                    quota, period = " ".join(file.read_text() for file in files).split()
                    if quota.isdigit():
                        quotas.append(int(quota) / int(period))
    return min(quotas)
