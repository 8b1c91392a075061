"""Pictures. They are drawn in plain floating point, and prove nothing.

Each function returns a matplotlib `Figure` that pyplot does not know of, unless it is given `ax`.
"""

from rootfence.report.plots.fiber import plot_fiber
from rootfence.report.plots.result import plot_result
from rootfence.report.plots.slow import plot_slow
from rootfence.report.plots.sweep import plot_sweep

__all__ = ["plot_fiber", "plot_result", "plot_slow", "plot_sweep"]
