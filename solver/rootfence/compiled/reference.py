"""Pass a NamedTuple of arrays between kernels as one pointer.

numba passes tuples by value, seven words an array, which makes both calls and compilation slow.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from numba.core import cgutils, types
from numba.core.typing import templates
from numba.extending import intrinsic, lower_getattr_generic, models, register_model

Fields = TypeVar("Fields")


class _Reference(types.Type):
    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"Reference[{target.instance_class.__name__}]")

    @property
    def key(self) -> Any:
        return self.target

    def field(self, name: str) -> tuple[int, Any]:
        """Position and type of a field. Nested NamedTuples are references too."""
        position = self.target.fields.index(name)
        member = self.target[position]
        return position, _Reference(member) if isinstance(member, types.BaseNamedTuple) else member


@register_model(_Reference)
class _ReferenceModel(models.PrimitiveModel):
    def __init__(self, manager: Any, reference: _Reference) -> None:
        pointer = manager.lookup(reference.target).get_value_type().as_pointer()
        super().__init__(manager, reference, pointer)


@templates.infer_getattr
class _ReferenceFields(templates.AttributeTemplate):
    key = _Reference

    def generic_resolve(self, reference: _Reference, name: str) -> Any:
        return reference.field(name)[1] if name in reference.target.fields else None


@lower_getattr_generic(_Reference)
def _read_field(context: Any, builder: Any, reference: _Reference, value: Any, name: str) -> Any:
    position, member = reference.field(name)
    address = cgutils.gep_inbounds(builder, value, 0, position)
    return address if isinstance(member, _Reference) else builder.load(address)


@intrinsic
def _reference(typing_context: Any, fields: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.alloca_once_value(builder, arguments[0])

    return _Reference(fields)(fields), generate


reference: Callable[[Fields], Fields] = _reference
"""In a kernel, a stand-in for the NamedTuple that is valid until that kernel returns."""
