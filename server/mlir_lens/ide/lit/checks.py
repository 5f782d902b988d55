"""A test's CHECK lines, and which definition each use of a variable means."""

from collections.abc import Iterator
from typing import NamedTuple

from mlir_lens.syntax.filecheck import Checker, Directive, Variable, checker_of, checkers_of, directives_in
from mlir_lens.syntax.lit_script import Command
from mlir_lens.workspace.document import Document

_PLAIN_CHECKER = checker_of(Command(("FileCheck", "%s")))


class Checks(NamedTuple):
    checkers: list[Checker]
    directives: list[Directive]

    def seen_by(self, checker: Checker) -> list[Directive]:
        return [directive for directive in self.directives if directive.prefix in checker.prefixes]

    def bindings(self) -> Iterator[tuple[Variable, Variable | None]]:
        """Each use with its definition, once for each run of FileCheck. One from `-D` is left out."""
        for checker in {(it.prefixes, it.defined): it for it in self.checkers}.values():
            latest: dict[str, Variable] = {}
            for variable in (it for directive in self.seen_by(checker) for it in directive.variables):
                if variable.is_definition:
                    latest[variable.name] = variable
                elif variable.name in latest or variable.name not in checker.defined:
                    yield variable, latest.get(variable.name)


def checks_of(document: Document) -> Checks:
    """Where no RUN line names FileCheck, `CHECK` is still what a reader takes for a directive."""
    checkers = checkers_of(document.source.script) or [_PLAIN_CHECKER]
    prefixes = {prefix for checker in checkers for prefix in checker.prefixes}
    comments = {prefix for checker in checkers for prefix in checker.comment_prefixes}
    return Checks(checkers, directives_in(document.buffer.lines, prefixes, comments - prefixes))
