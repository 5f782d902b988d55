"""What makes one op invalid, beyond what ODS declares.

A check yields what is wrong as the rest of a sentence that starts with the op's name. It may raise
InvalidIR to say nothing, as where a type is not known.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from mlir_lens.ir.interface import Interface, attach, implementations_of
from mlir_lens.ir.nodes import Operand, Operation, Region, Value
from mlir_lens.ir.types import Type

Check = Callable[[Operation], Iterator[str]]
Types = Sequence[Type | None]


class _Checks(Interface):
    def __init__(self) -> None:
        self.checks: list[Check] = []


class OwnChecks(_Checks):
    """They look only at the op's attributes and stated types, so they run once for all ops of a shape."""


class ContextChecks(_Checks):
    """They may also look at the op's regions and at the rest of its function."""


_Check = TypeVar("_Check", bound=Check)


def checks(*op_names: str, kind: type[_Checks] = OwnChecks) -> Callable[[_Check], _Check]:
    """Add the function to the checks of these ops."""

    def register(check: _Check) -> _Check:
        for name in op_names:
            known = implementations_of(name).setdefault(kind, kind())
            assert isinstance(known, _Checks)
            known.checks.append(check)
        return check

    return register


def types_of(items: Sequence[Operand] | Sequence[Value]) -> Types:
    return [item.type for item in items]


class RegionContract(Interface):
    """What an op gives its regions and wants back. By default they yield its results."""

    # What messages call the values that the terminator has to match.
    counterpart = "result"
    # For an op with the trait SingleBlockImplicitTerminator: whether its syntax really adds one.
    adds_terminator = True

    def terminator(self, region: Region) -> str:
        return f"{region.op.name.partition('.')[0]}.yield"

    def may_be_empty(self, region: Region) -> bool:
        """Whether `{}` means the same as leaving the region out."""
        return False

    def entry_types(self, region: Region) -> Types | None:
        """The types of the region's arguments. `None` leaves them free."""
        return None

    def yielded_types(self, region: Region) -> Types | None:
        return types_of(region.op.results)

    def yielded(self, terminator: Operation) -> Sequence[Operand]:
        return terminator.operands


class SymbolUse(Interface):
    """An op that names a symbol in the attribute `attribute`, and wants it to be one of `targets`."""

    attribute = "callee"
    targets: Sequence[str] = ()

    def mismatches(self, op: Operation, target: Operation) -> Iterator[str]:
        return iter(())


def names_symbol(attribute: str, *op_names: str) -> None:
    """These ops need the symbol in that attribute to exist, although ODS does not say so."""
    use = SymbolUse()
    use.attribute = attribute
    for name in op_names:
        attach(use, implementations_of(name))


class SymbolCall(SymbolUse):
    """Its arguments and results have the types of the callee's signature."""

    def arguments(self, op: Operation) -> Sequence[Operand]:
        return op.operands
