"""The named ops, whose payload and indexing follow from their name."""

from mlir_lens.dialects.common.names import prefixed
from mlir_lens.dialects.linalg.indexing import check_indexing
from mlir_lens.dialects.linalg.structured import (
    Elementwise,
    Structured,
    check_results,
    print_ins_and_outs,
    read_ins_and_outs,
)
from mlir_lens.interfaces.buffers import Copies
from mlir_lens.interfaces.subsets import Subset, SubsetInsertion
from mlir_lens.interfaces.verification import checks
from mlir_lens.ir.attributes import DialectAttr
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operand, Operation
from mlir_lens.rewrite.printing.printer import OpPrinter, prints
from mlir_lens.syntax.parser import OpParser, syntax

_ELEMENTWISE = prefixed(
    "linalg.",
    "abs add ceil copy div div_unsigned elementwise erf exp fill fill_rng_2d floor log max min mul negf powf "
    "reciprocal round rsqrt select sqrt square sub tanh",
)
_ACCUMULATING = prefixed(
    "linalg.",
    "batch_matmul batch_matvec batch_mmt4d batch_reduce_matmul batch_vecmat contract conv_1d conv_1d_ncw_fcw "
    "conv_1d_nwc_wcf conv_2d conv_2d_nchw_fchw conv_2d_nchw_fchw_q conv_2d_ngchw_fgchw conv_2d_ngchw_gfchw "
    "conv_2d_ngchw_gfchw_q conv_2d_nhwc_fhwc conv_2d_nhwc_fhwc_q conv_2d_nhwc_hwcf conv_2d_nhwc_hwcf_q "
    "conv_2d_nhwgc_gfhwc conv_2d_nhwgc_gfhwc_q conv_3d conv_3d_ncdhw_fcdhw conv_3d_ndhwc_dhwcf "
    "conv_3d_ndhwc_dhwcf_q depthwise_conv_1d_ncw_cw depthwise_conv_1d_nwc_wc depthwise_conv_1d_nwc_wcm "
    "depthwise_conv_2d_nchw_chw depthwise_conv_2d_nhwc_hwc depthwise_conv_2d_nhwc_hwc_q "
    "depthwise_conv_2d_nhwc_hwcm depthwise_conv_2d_nhwc_hwcm_q depthwise_conv_3d_ncdhw_cdhw "
    "depthwise_conv_3d_ndhwc_dhwc depthwise_conv_3d_ndhwc_dhwcm dot matmul matvec mmt4d "
    "quantized_batch_matmul quantized_matmul vecmat",
)
_POOLING = prefixed(
    "linalg.",
    "pooling_nchw_max pooling_nchw_sum pooling_ncw_max pooling_ncw_sum pooling_ndhwc_max pooling_ndhwc_min "
    "pooling_ndhwc_sum pooling_nhwc_max pooling_nhwc_max_unsigned pooling_nhwc_min pooling_nhwc_min_unsigned "
    "pooling_nhwc_sum pooling_nwc_max pooling_nwc_max_unsigned pooling_nwc_min pooling_nwc_min_unsigned "
    "pooling_nwc_sum",
)


@syntax(*_ELEMENTWISE, *_ACCUMULATING, *_POOLING)
def read_named(parser: OpParser) -> None:
    while name := parser.accept_keyword("kind", "indexing_maps"):
        parser.expect("=")
        bare = name == "kind" and parser.peek("<")
        parser.attributes[name] = (
            DialectAttr("linalg.elementwise_kind", parser.bracketed()) if bare else parser.attribute()
        )
    read_ins_and_outs(parser)
    parser.attr_dict()
    parser.results = parser.optional_arrow_types()


@prints(*_ELEMENTWISE, *_ACCUMULATING, *_POOLING)
def print_named(out: OpPrinter) -> str:
    kind, maps = out.take("kind"), out.take("indexing_maps")
    clauses = (f" kind={kind}" if kind else "") + (f" indexing_maps = {out.spell(maps)}" if maps else "")
    return f"{clauses}{out.dictionary()}{print_ins_and_outs(out)}{out.arrow_types()}"


implements(*_ELEMENTWISE)(Elementwise)
implements(*_ACCUMULATING)(Structured)
checks(*_ELEMENTWISE, *_ACCUMULATING, *_POOLING)(check_indexing)
checks(*_ELEMENTWISE, *_ACCUMULATING, *_POOLING)(check_results)


@implements(*_POOLING)
class Pooling(Structured):
    def implicit_payload_uses(self, operand: Operand) -> bool:
        # The second input only gives the size of the window.
        return operand.index != 1


@implements("linalg.copy")
class Copy(SubsetInsertion, Copies):
    def inserted(self, op: Operation) -> tuple[Operand, Subset]:
        return op.operands[0], Subset(op.operands[1], None)
