"""The ops that name a symbol, found without reading the functions whose text does not."""

from collections import Counter
from collections.abc import Iterator

from mlir_lens.analysis.bufferization import units_of
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.remembered import per_text
from mlir_lens.pausing import checkpoint
from mlir_lens.syntax.chunk import Chunk, chunk_of
from mlir_lens.syntax.layout import own_tokens
from mlir_lens.syntax.lexical import symbol_name
from mlir_lens.syntax.tokens import Token, names_on


def ops_naming(symbol: Operation) -> Counter[Operation]:
    """How often each op has the name, whatever it means there. Aliases count, and a definition may."""
    return _mentions(symbol).of(symbol.symbol or "")


@per_text
def _mentions(root: Operation) -> "_Mentions":
    return _Mentions(chunk_of(root))


def _symbols(tokens: Iterator[Token] | list[Token]) -> list[str]:
    return [symbol_name(token.text) for token in tokens if token.text[0] == "@"]


class _Mentions:
    """No rewrite makes an op name another symbol, so this holds for as long as the text does."""

    def __init__(self, chunk: Chunk) -> None:
        self._units: dict[str, dict[Operation, None]] = {}
        self._ops: dict[Operation, dict[str, Counter[Operation]]] = {}
        tables = [op for op in chunk.statements if op.is_read and (not op.name or op.has("SymbolTable"))]
        for unit in (*units_of(chunk.root), *tables):
            checkpoint()
            (first, _), (last, _) = unit.span
            lines = chunk.lines[first - chunk.first_line : last - chunk.first_line + 1]
            if unit in tables:
                names = _symbols(own_tokens(unit))
            else:
                names = [
                    name
                    for row, line in enumerate(lines)
                    if "@" in line
                    for name in _symbols(names_on(lines, row))
                ]
            for name in names:
                self._units.setdefault(name, {})[unit] = None

    def of(self, name: str) -> Counter[Operation]:
        found: Counter[Operation] = Counter()
        for unit in self._units.get(name, ()):
            if unit not in self._ops:
                self._ops[unit] = _by_name(unit)
            found.update(self._ops[unit].get(name, ()))
        return found


def _by_name(unit: Operation) -> dict[str, Counter[Operation]]:
    found: dict[str, Counter[Operation]] = {}
    for op in [unit] if unit.has("SymbolTable") else unit.walk():
        if op.parsed.understood:
            texts = [
                term.text
                for term in (*op.attributes.values(), *op.parsed.result_types)
                if term and "@" in term.text
            ]
            names = [name for row in range(len(texts)) for name in _symbols(names_on(texts, row))]
        else:
            names = _symbols(own_tokens(op))
        for name in names:
            found.setdefault(name, Counter())[op] += 1
    return found
