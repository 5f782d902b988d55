"""What to tell the user about an op in an earlier release's spelling."""

from mlir_lens.ir.nodes import Operation
from mlir_lens.syntax.chunk import chunk_of

# The last release in which the region of linalg.map has no argument for the init.
_LAST_MAP_WITHOUT_INIT = 21
# The ops that keep their old definition here, because their operands differ from their replacement's.
_REPLACEMENTS = {
    "vector.extractelement": "vector.extract",
    "vector.insertelement": "vector.insert",
    "vector.splat": "vector.broadcast",
}


def written_name(op: Operation) -> str:
    return op.parsed.spelling if "." in op.parsed.spelling else op.name


def name_today(op: Operation) -> str:
    return _REPLACEMENTS.get(written_name(op), op.name)


def outdated(op: Operation) -> str | None:
    """`None` unless the op is written in a way that only releases before MLIR 22 accept."""
    parsed = op.parsed
    release = parsed.definition.last_release if parsed.definition else 0
    if op.name == "linalg.map" and op.regions and 0 < len(op.regions[0].arguments) == len(op.operands) - 1:
        release = _LAST_MAP_WITHOUT_INIT
    if not release or parsed.problem:
        return None
    written, today = written_name(op), name_today(op)
    if today != written:
        return f"'{written}' exists up to MLIR {release}; MLIR 22 has '{today}' in its place"
    if written in chunk_of(op).catalog.op_names(written.partition(".")[0]):
        return f"this is how '{written}' is written up to MLIR {release}; MLIR 22 rejects it"
    return f"'{written}' exists up to MLIR {release}; MLIR 22 does not have it"
