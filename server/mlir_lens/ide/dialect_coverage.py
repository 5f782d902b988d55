"""How many of a project's own ops are understood, and a declaration to start from for the others."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from mlir_lens.dialects.catalog import builtin_catalog
from mlir_lens.ir.definitions import OpDefinition
from mlir_lens.ir.nodes import Operation, walk
from mlir_lens.syntax.layout import own_spans
from mlir_lens.syntax.tokens import excerpt
from mlir_lens.text.display import printable
from mlir_lens.workspace.document import Document

_LONGEST_EXAMPLE = 160


@dataclass
class Coverage:
    """Counts by the name of the op. `foreign` ones are of dialects that are not imported."""

    understood: Counter[str] = field(default_factory=Counter)
    loose: Counter[str] = field(default_factory=Counter)
    foreign: Counter[str] = field(default_factory=Counter)
    declarations: dict[str, str] = field(default_factory=dict)

    def add(self, other: "Coverage") -> None:
        self.understood.update(other.understood)
        self.loose.update(other.loose)
        self.foreign.update(other.foreign)
        self.declarations = other.declarations | self.declarations


def coverage_of(name: str, document: Document) -> Coverage:
    """An op is understood if it has a definition, and we know which of its values are which operands."""
    coverage, builtin, catalog = Coverage(), builtin_catalog(), document.project.catalog
    for op in (op for chunk in document.chunks for op in walk(chunk.statements)):
        definition, dialect = op.parsed.definition, op.name.partition(".")[0]
        if (
            "." not in op.name
            or builtin.lookup(op.name)
            or (builtin.knows_dialect(dialect) and not definition)
        ):
            continue
        if definition and op.parsed.understood:
            coverage.understood[op.name] += 1
            continue
        (coverage.loose if definition or catalog.knows_dialect(dialect) else coverage.foreign)[op.name] += 1
        if op.name not in coverage.declarations:
            coverage.declarations[op.name] = "\n".join(_declaration(name, document, op))
    return coverage


def _declaration(file: str, document: Document, op: Operation) -> Iterator[str]:
    example = excerpt(document.buffer.lines, own_spans(op)[0], _LONGEST_EXAMPLE)
    yield printable(f"# {file}:{op.line + 1}: {example}")
    yield f"[ops.{json.dumps(op.name, ensure_ascii=False)}]"
    definition = op.parsed.definition
    if definition and "WithoutODS" not in definition.traits:
        yield f'format = "{_plain_format(definition)}"  # make this fit the text'
    else:
        yield f"reads = {[*range(len(op.operands))]}  # values count in the order of the text"
        yield "writes = []"


def _plain_format(definition: OpDefinition) -> str:
    def listed(parts: Iterable[str]) -> str:
        return " `,` ".join(parts)

    values = listed(f"${part.name}" for part in definition.operands)
    inputs, outputs = (
        listed(f"type(${part.name})" for part in parts if not part.type)
        for parts in (definition.operands, definition.results)
    )
    types = " `->` ".join(filter(None, [inputs, outputs]))
    regions = [f"${part.name}" for part in (*definition.successors, *definition.regions)]
    return " ".join(filter(None, [values, "attr-dict", types and f"`:` {types}", *regions]))
