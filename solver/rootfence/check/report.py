"""What a check found, and what it did not look at."""

from dataclasses import dataclass

_SHOWN = 10


@dataclass(frozen=True)
class CheckReport:
    confirmed: tuple[str, ...]
    failures: tuple[str, ...]
    """One sentence for each; boxes are numbered from 1."""
    borderline: tuple[str, ...]
    """Boxes whose solution is too close to a bound to tell the side. They do not fail."""
    unchecked: tuple[str, ...]

    @property
    def passed(self) -> bool:
        return not self.failures

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        sections = {
            "Confirmed": self.confirmed,
            "Borderline": self.borderline,
            "Not checked": self.unchecked,
            "FAILED": self.failures,
        }
        lines = []
        for title, items in sections.items():
            more = [f"and {len(items) - _SHOWN} more"] if len(items) > _SHOWN else []
            lines += [f"{title}:", *(f"  {item}" for item in (*items[:_SHOWN], *more))] * bool(
                items
            )
        return "\n".join([*lines, "The check passed." if self.passed else "The check failed."])
