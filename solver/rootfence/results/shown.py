"""How results show themselves."""

from rootfence.report.text import Report


class Shown:
    """`print` gives the summary, Jupyter its tables, and `repr` its last sentence."""

    def summary(self) -> Report:
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.summary().blocks[-1]}>"

    def __str__(self) -> str:
        return self.summary().text()

    def _repr_html_(self) -> str:
        return self.summary().html()
