"""The globals that hold a module's tensor constants. Equal constants share one."""

from itertools import count

from mlir_lens.interfaces.buffers import is_constant_global
from mlir_lens.interfaces.options import Options
from mlir_lens.ir.attributes import Attribute, ElementsAttr, IntegerAttr, SymbolRefAttr, TypeAttr, TypedAttr
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.symbols import symbols_in
from mlir_lens.ir.terms import LONGEST_TEXT, is_abbreviated
from mlir_lens.ir.types import FloatType, MemRefType
from mlir_lens.passes.bufferize.draft import Draft
from mlir_lens.rewrite import ops
from mlir_lens.syntax.lexical import pattern

_DECIMAL = pattern(r"-?\d+\.\d*(?:[eE][-+]?\d+)?")
_PLAIN_LIST = pattern(r"dense<([^()\"]*)>")


def alignment_attribute(options: Options) -> dict[str, Attribute]:
    return {"alignment": IntegerAttr(options.buffer_alignment)} if options.buffer_alignment else {}


def _contents(type_: MemRefType, literal: str) -> tuple[object, ...]:
    """The same for `dense<[1.0, 1.0]>` and `dense<1.000000e+00>`."""
    listed = _PLAIN_LIST.fullmatch(literal) if len(literal) <= LONGEST_TEXT else None
    if listed is None:
        return type_, literal
    elements = pattern(r"[^][,\s]+").findall(listed[1])
    if isinstance(type_.element, FloatType):
        elements = [float(text).hex() if _DECIMAL.fullmatch(text) else text for text in elements]
    return type_, tuple(elements[:1] if len(set(elements)) == 1 else elements)


class ConstantGlobals:
    def __init__(self, draft: Draft, module: Operation, options: Options) -> None:
        self._draft = draft
        self._module = module
        self._alignment = alignment_attribute(options)
        self._taken = set(symbols_in(module))
        self._numbers: dict[str, count[int]] = {}
        self._symbols: dict[tuple[object, ...], str] = {}
        for name, op in symbols_in(module).items():
            if is_constant_global(op):
                self._adopt(name, op)

    def _adopt(self, name: str, op: Operation) -> None:
        type_, value, alignment = map(op.attributes.get, ("type", "initial_value", "alignment"))
        is_aligned = alignment == self._alignment.get("alignment")
        if is_aligned and isinstance(value, ElementsAttr) and not is_abbreviated(value.literal):
            assert isinstance(type_, TypeAttr) and isinstance(type_.value, MemRefType)
            self._symbols.setdefault(_contents(type_.value, value.literal), name)

    def symbol(self, user: Operation, type_: MemRefType) -> Attribute:
        value = user.attributes["value"]
        literal = value.literal if isinstance(value, TypedAttr) else value.text
        if is_abbreviated(literal):
            literal = self._draft.rewriter.composer_for(user).spelling(user, user.parsed.aliases_used)(value)
        contents = _contents(type_, literal)
        if contents not in self._symbols:
            name = self._symbols[contents] = self._free_name(type_)
            # Only from here on are the aliases that it may use sure to be defined.
            unit = self._module.regions[0].blocks[0].ancestor_of(user)
            assert unit
            ops.global_buffer(self._draft.before(unit, user), name, type_, value, attributes=self._alignment)
        return SymbolRefAttr([self._symbols[contents]])

    def _free_name(self, type_: MemRefType) -> str:
        name = stem = f"__constant_{'x'.join(map(str, type_.shape))}x{type_.element.text[:40]}"
        while name in self._taken:
            name = f"{stem}_{next(self._numbers.setdefault(stem, count()))}"
        self._taken.add(name)
        return name
