"""What the solver asks of a system or a network."""

from typing import Any, Protocol

from rootfence.system.form import Lifted


class Problem(Protocol):
    @property
    def variables(self) -> tuple[str, ...]:
        """The names of the reported coordinates: one for each output of the lifted form."""

    @property
    def equation(self) -> str:
        """What is solved, in one line."""

    def lift(self) -> Lifted: ...

    def record(self) -> dict[str, Any]:
        """The problem as the user gave it, exactly: JSON values and numpy arrays, with a "type".

        The class's `from_record` is the inverse.
        """
