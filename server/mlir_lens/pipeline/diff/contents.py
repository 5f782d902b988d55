"""What an op's own text says, apart from names, locations, layout and the choice of aliases.

This rests on the tokens and not on the parsed attributes, so it misses nothing in an op that we do not know.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, takewhile

from mlir_lens.ir.attributes import AffineMapAttr
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.parsed import Parsed
from mlir_lens.ir.terms import MAX_NESTING
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.syntax.layout import name_span, own_spans, own_tokens
from mlir_lens.syntax.tokens import CLOSERS, OPENERS, kind_of, tokens_on
from mlir_lens.syntax.weights import stretches
from mlir_lens.text.positions import Span

# Aliases of aliases can stand for more text than fits in memory.
_LONGEST_EXPANSION = 5000
_DEFAULT_TYPES = ([":", "i64"], [":", "f64"])


class Contents:
    """Gives equal numbers to the ops that say the same, also across chunks."""

    def __init__(self, chunk: Chunk) -> None:
        self._chunk = chunk
        self._by_parsed: dict[Parsed, int] = {}
        self._aliases: dict[str, Sequence[str]] = {}
        self._depth = 0

    def of(self, op: Operation) -> int:
        content = self._by_parsed.get(op.parsed)
        if content is None:
            content = self._by_parsed[op.parsed] = self._read(op)
        if not op.regions:
            return content
        blocks = [block for region in op.regions for block in region.blocks if block.arguments]
        return hash((content, *[tuple([it.type and it.type.text for it in b.arguments]) for b in blocks]))

    def uses_alias(self, op: Operation) -> bool:
        return any(token.text in self._chunk.reader.terms.aliases for token in own_tokens(op))

    def stripped(self, op: Operation) -> int:
        """Without the `#dialect.name` before a `<`. Where the op implies it, only an alias spells it out."""
        words = self._words(op)
        kept = [word for word, after in pairwise([*words, ""]) if not (word[0] in "#!" and after == "<")]
        return hash((*_with_sorted_dictionaries(kept),))

    def _words(self, op: Operation) -> list[str]:
        first, *rest = own_spans(op)
        first = Span(name_span(op).end if op.name else first.start, first.end)
        words = [f"{op.name} ", str(len(op.results))]
        for span in (first, *rest):
            words += [*self._expanded(_words_in(self._chunk.lines, span, self._chunk.first_line)), "\n"]
        return words

    def _read(self, op: Operation) -> int:
        # Only an affine op's map tells `[%i, %j, %i]` from `[%i, %j, %j]`.
        maps = [it.text for it in op.attributes.values() if isinstance(it, AffineMapAttr)]
        return hash((*_with_sorted_dictionaries(self._words(op)), *sorted(maps)))

    def _expanded(self, words: Iterable[str]) -> Iterator[str]:
        for word in _with_splats(_without_locations(words)):
            if word in self._chunk.reader.terms.aliases:
                yield from self._alias(word)
            else:
                yield _canonical(word)

    def _alias(self, name: str) -> Sequence[str]:
        if name not in self._aliases and self._depth < MAX_NESTING:
            self._aliases[name] = ["#cyclic"]
            lines = self._chunk.reader.terms.aliases[name].splitlines()
            self._depth += 1
            written = (word for row in range(len(lines)) for word in _words_on(lines, row))
            words = [*self._expanded(written)]
            self._depth -= 1
            self._aliases[name] = words if len(words) < _LONGEST_EXPANSION else [str(hash(tuple(words)))]
        return self._aliases.get(name, ["#deep"])


def resources_of(chunk: Chunk) -> dict[str, int]:
    """A number for the data of each `dense_resource`."""
    found = {}
    for statement in chunk.statements:
        row = statement.line - chunk.first_line
        if not statement.name and chunk.lines[row].startswith("{-#", statement.column):
            for line in chunk.lines[row : row + statement.height]:
                key, is_blob, data = line.partition(': "0x')
                if is_blob:
                    found[key.strip()] = hash(data.rstrip().rstrip(","))
    return found


def _words_in(lines: Sequence[str], span: Span, first_line: int) -> Iterator[str]:
    start, end = span
    for line in range(start.line, min(end.line + 1, first_line + len(lines))):
        left, right = start.column if line == start.line else 0, end.column if line == end.line else None
        yield from _words_on(lines, line - first_line, left, right)


def _words_on(lines: Sequence[str], row: int, start: int = 0, end: int | None = None) -> Iterator[str]:
    """The tokens without comments. Weights, which the token stream leaves out, count as one."""
    for left, right in stretches(lines[row], start, end, long_line=0):
        if left > start:
            yield f"weights{hash(lines[row][start:left])}"
        yield from (token.text for token in tokens_on(lines, row, left, right) if token.text[:2] != "//")
        start = right


def _without_locations(words: Iterable[str]) -> list[str]:
    """The number of a `distinct[…]` attribute goes too, since it is only a name."""
    kept: list[str] = []
    depth = 0
    for word in words:
        if depth:
            depth += (word in ("(", "[")) - (word in (")", "]"))
        elif (word == "(" and kept[-1:] == ["loc"]) or (word == "[" and kept[-1:] == ["distinct"]):
            kept.pop()
            depth = 1
        else:
            kept.append(word)
    return kept


def _with_splats(words: list[str]) -> list[str]:
    """MLIR prints `dense<[1, 1]>` as `dense<1>`."""
    for at in reversed([at for at, pair in enumerate(pairwise(words)) if pair == ("dense", "<")]):
        body = [*takewhile(lambda word: word != ">", words[at + 2 :])]
        listed = " ".join(_canonical(word) for word in body if word not in ("[", "]")).split(" , ")
        if len(set(listed)) == 1:
            words[at + 2 : at + 2 + len(body)] = listed[0].split()
    return words


def _canonical(word: str) -> str:
    kind = kind_of(word)
    if kind in ("value", "label"):
        return word[0]
    return repr(float(word)) if kind == "number" and "." in word else word


def _with_sorted_dictionaries(words: Iterable[str]) -> list[str]:
    """Each `{…}` becomes one word. An op's own text has no regions, so all braces are dictionaries."""
    # The entries so far of each open bracket. Only the commas of a dictionary part them.
    opened: list[tuple[str, list[list[str]]]] = [("", [[]])]
    for word in words:
        bracket, entries = opened[-1]
        if word in OPENERS:
            opened.append((word, [[]]))
        elif word == "," and bracket == "{":
            entries.append([])
        elif word in CLOSERS and bracket:
            opened.pop()
            outer = opened[-1][1][-1]
            # One result type may stand with or without parentheses.
            if bracket == "(" and outer[-1:] == ["->"] and "," not in entries[0]:
                outer += entries[0]
                continue
            if bracket == "{":
                entries = sorted(it[:-2] if it[-2:] in _DEFAULT_TYPES else it for it in entries)
            outer.append(str(hash((bracket, *map(tuple, entries), word))))
        else:
            entries[-1].append(word)
    return [word for _, entries in opened for entry in entries for word in entry]
