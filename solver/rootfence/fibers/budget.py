"""Decide when a search is hopeless within its time limit."""

from rootfence.search.progress import Progress

_FIRST_LOOK_SECONDS = 2.0
_FIRST_LOOK_SHARE = 0.05
# The forecast must be this many times the time that is left. It is wild early in a search, and
# steadier by the middle of the time.
_EARLY_MARGIN = 300.0
_LATE_MARGIN = 4.0


def hopeless(progress: Progress, searching_share: float) -> bool:
    """Even with all the time left. The search has had `searching_share` of the time so far."""
    seconds, limit = progress.seconds, progress.time_limit
    first_look = min(_FIRST_LOOK_SECONDS, _FIRST_LOOK_SHARE * limit)
    if not (progress.pending and first_look < seconds < limit):
        return False
    margin = max(_LATE_MARGIN, _EARLY_MARGIN ** (1 - 2 * seconds / limit))
    return progress.seconds_left * searching_share > margin * (limit - seconds)
