"""Spells types and attributes as the text nearby does."""

from collections.abc import Callable, Iterable

from mlir_lens.ir.attributes import UNIT, ArrayAttr, Attribute, DictionaryAttr, TypeAttr, TypedAttr
from mlir_lens.ir.terms import Term, is_abbreviated
from mlir_lens.ir.types import FunctionType, MemRefType, TensorType, Type, show_size
from mlir_lens.rewrite.declined import Declined
from mlir_lens.rewrite.printing.entries import show_entry, without_type
from mlir_lens.syntax.terms import Terms


class Spelling:
    """`written` finds the text of an attribute that is too long for its term to hold, such as weights."""

    def __init__(self, terms: Terms, aliases: Iterable[str], written: Callable[[Term], str | None]) -> None:
        self._aliases = {terms.alias(name): name for name in sorted(aliases, reverse=True)}
        self._written = written

    def __call__(self, term: Term) -> str:
        if alias := self._aliases.get(term):
            return alias
        is_cut_short = is_abbreviated(term.text)
        text = self._from_parts(term) if self._aliases or is_cut_short else None
        if text is None and is_cut_short and (text := self._written(term)) is None:
            raise Declined("A type or attribute is too long to be written out; give its parts aliases.")
        return text or term.text

    def without_type(self, attribute: Attribute) -> str:
        return without_type(self(attribute)) if isinstance(attribute, TypedAttr) else self(attribute)

    def listed(self, terms: Iterable[Term]) -> str:
        return ", ".join(map(self, terms))

    def results(self, types: Iterable[Type]) -> str:
        """As they stand after `->`."""
        types = [*types]
        is_bare = len(types) == 1 and not isinstance(types[0], FunctionType)
        return self(types[0]) if is_bare else f"({self.listed(types)})"

    def entries(self, entries: Iterable[tuple[str, Attribute]]) -> str:
        shown = [show_entry(name, "" if value == UNIT else self(value)) for name, value in entries]
        return f"{{{', '.join(shown)}}}"

    def _short(self, term: Term) -> str:
        """Without a type that goes without saying."""
        text = self(term)
        return term.short_text if isinstance(term, Attribute) and text == term.text else text

    def _from_parts(self, term: Term) -> str | None:
        match term:
            case TensorType() | MemRefType():
                extras = (term.encoding,) if isinstance(term, TensorType) else (term.layout, term.space)
                shape = "".join(f"{show_size(size)}x" for size in term.shape) if term.ranked else "*x"
                parts = ", ".join(self._short(part) for part in (term.element, *extras) if part)
                return f"{'tensor' if term.is_tensor else 'memref'}<{shape}{parts}>"
            case FunctionType():
                return f"({self.listed(term.inputs)}) -> {self.results(term.results)}"
            case TypeAttr():
                return self(term.value)
            case ArrayAttr():
                return f"[{', '.join(map(self._short, term.items))}]"
            case DictionaryAttr():
                return self.entries(term.entries.items())
        return None
