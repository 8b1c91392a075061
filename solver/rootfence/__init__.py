"""Find and prove all solutions of nonlinear systems and all fixed points of recurrent networks.

Every name is imported on first use, which keeps `import rootfence` and the command line quick.
`__init__.pyi` lists the names, for type checkers and for this module alike.
"""

import importlib
import os
import re
import sys
from types import ModuleType
from typing import Any

with open(f"{os.path.splitext(__file__)[0]}.pyi", encoding="utf-8") as _stub:
    _HOMES = {
        name: module
        for module, name in re.findall(r"^from (\S+) import (\w+) as ", _stub.read(), re.MULTILINE)
    }

__all__ = sorted(set(_HOMES) - {"abs", "min", "max"})  # these would hide the built-in ones


class _LazyPackage(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name == "__version__":
            return importlib.import_module("importlib.metadata").version(__name__)
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return vars(self).setdefault(name, getattr(importlib.import_module(_HOMES[name]), name))

    def __setattr__(self, name: str, value: Any) -> None:
        # Importing a subpackage would bind it here, over the function of the same name (`fibers`).
        if not (name in _HOMES and isinstance(value, ModuleType)):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return sorted({*_HOMES, "__version__"})


sys.modules[__name__].__class__ = _LazyPackage
