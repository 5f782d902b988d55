"""Types and attributes by their text, remembered, with a chunk's aliases resolved."""

from collections.abc import Mapping
from functools import lru_cache

from mlir_lens.ir.attributes import Attribute
from mlir_lens.ir.terms import LONGEST_TEXT, MAX_NESTING, Term
from mlir_lens.ir.types import Type
from mlir_lens.syntax.lexical import ReadError
from mlir_lens.syntax.term_grammar import parse_term
from mlir_lens.syntax.term_lexer import TermLexer

_MEMO_SIZE = 20_000


@lru_cache(maxsize=_MEMO_SIZE)
def _without_aliases(text: str, start: str) -> Term:
    return parse_term(TermLexer(text, lambda _: None), start)


class Terms:
    """An alias means its first definition, wherever that stands. Callers read and reset `used`."""

    def __init__(self) -> None:
        self.aliases: dict[str, str] = {}
        self.used: set[str] = set()
        self._memo: dict[tuple[str, str], tuple[Term, frozenset[str]]] = {}
        # For each alias that was asked for: its text then, its term, and the aliases in that text.
        self._resolved: dict[str, tuple[str | None, Term | None, frozenset[str]]] = {}
        self._depth = 0

    def type(self, text: str) -> Type:
        return self._parse(text, "type")  # type: ignore[return-value]

    def attribute(self, text: str) -> Attribute:
        return self._parse(text, "attribute")  # type: ignore[return-value]

    def alias(self, name: str) -> Term | None:
        """What `#name` or `!name` stands for, unless it is undefined, broken or cyclic."""
        self.used.add(name)
        if name not in self._resolved:
            text = self.aliases.get(name)
            self._resolved[name] = (text, None, frozenset())
            if text is not None and self._depth < MAX_NESTING:
                outer, self.used = self.used, set()
                self._depth += 1
                try:
                    term = self.type(text) if name[0] == "!" else self.attribute(text)
                except ReadError:
                    term = None
                self._depth -= 1
                self._resolved[name] = (text, term, frozenset(self.used))
                self.used = outer
        return self._resolved[name][1]

    def redefine(self, aliases: Mapping[str, str]) -> set[str]:
        """Take a new table, and return the aliases that no longer mean what they did when asked for."""
        self.aliases = dict(aliases)
        stale = {name for name, (text, _, _) in self._resolved.items() if text != aliases.get(name)}
        users: dict[str, list[str]] = {}
        for name, (_, _, uses) in self._resolved.items() if stale else ():
            for used in uses:
                users.setdefault(used, []).append(name)
        pending = list(stale)
        while pending:
            name = pending.pop()
            del self._resolved[name]
            further = [user for user in users.get(name, ()) if user not in stale]
            stale.update(further)
            pending += further
        if stale:
            self._memo.clear()
        return stale

    def _parse(self, text: str, start: str) -> Term:
        if len(text) > LONGEST_TEXT:
            return parse_term(TermLexer(text, self.alias), start)
        if "#" not in text and "!" not in text:
            return _without_aliases(text, start)
        known = self._memo.get((text, start))
        if known is None:
            outer, self.used = self.used, set()
            try:
                known = parse_term(TermLexer(text, self.alias), start), frozenset(self.used)
            finally:
                outer.update(self.used)
                self.used = outer
            if len(self._memo) > _MEMO_SIZE:
                self._memo.clear()
            self._memo[text, start] = known
        self.used.update(known[1])
        return known[0]
