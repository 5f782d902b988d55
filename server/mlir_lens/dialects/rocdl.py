"""The custom syntax of AMD's buffer intrinsics."""

from mlir_lens.dialects.common.clauses import colon_type
from mlir_lens.dialects.common.names import prefixed
from mlir_lens.ir.types import I32, VectorType
from mlir_lens.syntax.parser import OpParser, syntax

# The resource, the two offsets and the cache policy.
_ADDRESS = (VectorType([4], I32), I32, I32, I32)


@syntax(*prefixed("rocdl.raw.buffer.", "load store atomic.fadd atomic.fmax atomic.smax atomic.umin"))
def read_raw_buffer_access(parser: OpParser) -> None:
    uses = parser.uses()
    data = colon_type(parser)
    loads = bool(parser.definition.results)
    parser.split_into_groups(uses, _ADDRESS if loads else [data, *_ADDRESS])
    parser.results = [data] if loads else []
