"""The interval kernels, with plain floats for arguments so that a call from Python is quick."""

from rootfence.compiled.kernel import inlined, kernel
from rootfence.interval.arithmetic import EMPTY, Interval, add, mul
from rootfence.system.atoms.atom import Atom
from rootfence.system.atoms.binary import binary_is_regular, binary_range
from rootfence.system.atoms.functions import function_domain
from rootfence.system.atoms.unary import atom_range, is_regular
from rootfence.system.kinds import FIRST_UNARY, Kind


@kernel
def enclose_arithmetic(
    multiply: bool, a_lo: float, a_hi: float, b_lo: float, b_hi: float
) -> tuple[float, float]:
    a, b = Interval(a_lo, a_hi), Interval(b_lo, b_hi)
    result = mul(a, b) if multiply else add(a, b)
    return result.lo, result.hi


@kernel
def enclose_atom(
    kind: int, a_lo: float, a_hi: float, b_lo: float, b_hi: float, p_lo: float, p_hi: float
) -> tuple[float, float]:
    """The range of an atom with parameter p; empty unless it is defined on all of its arguments."""
    a, b, atom = Interval(a_lo, a_hi), Interval(b_lo, b_hi), Atom(kind, Interval(p_lo, p_hi))
    result = EMPTY
    if kind >= FIRST_UNARY:
        if is_regular(atom, a) or _is_defined_at_kinks(atom, a):
            result = atom_range(atom, a)
    elif binary_is_regular(kind, a, b) or b.hi < 0.0:  # atan2 jumps on that cut, but is defined
        result = binary_range(kind, a, b)
    return result.lo, result.hi


@inlined
def _is_defined_at_kinks(atom: Atom, t: Interval) -> bool:
    """For the atoms that are defined in places where they are not regular, such as acos at -1."""
    kind, domain = atom.kind, function_domain(atom.kind)
    closed = (kind == Kind.SQRT) | (kind == Kind.ASIN) | (kind == Kind.ACOS) | (kind == Kind.ACOSH)
    closed |= (kind == Kind.SIGN) | ((kind == Kind.REAL_POWER) & (atom.parameter.lo > 0.0))
    return closed and domain.lo <= t.lo and t.hi <= domain.hi
