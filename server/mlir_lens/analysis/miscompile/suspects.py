"""A quick look at each op, which clears all but the few that MLIR may misjudge."""

from collections.abc import Sequence

from mlir_lens.analysis.bufferization import Bufferization, has_tensor_semantics
from mlir_lens.analysis.miscompile.order import misjudged_order
from mlir_lens.interfaces.control_flow import RegionFlow
from mlir_lens.interfaces.unseen_accesses import LoadsGlobal, StoresGlobal, WritesPartly
from mlir_lens.ir.nodes import Operation


def suspects_at(analysis: Bufferization, op: Operation) -> Sequence[Operation]:
    """The op, if MLIR may misjudge it or the order of what is in it."""
    return (op,) if _is_suspect(analysis, op) else ()


def _is_suspect(analysis: Bufferization, op: Operation) -> bool:
    facts, interfaces = analysis.facts, op.parsed.interfaces
    if partly := op.interface(WritesPartly):
        unread = [use for use in op.operands if use.is_tensor and facts.access(use)[:2] == (False, True)]
        return bool(unread) and facts.is_well_formed(op) and any(map(partly.gap, unread))
    if LoadsGlobal in interfaces or StoresGlobal in interfaces:
        return True
    if "CallOpInterface" in op.parsed.traits:
        return has_tensor_semantics(op)
    if not op.regions or (RegionFlow in interfaces and not facts.is_well_formed(op)):
        return False
    if any(misjudged_order(region, facts) for region in op.regions):
        return True
    return RegionFlow in interfaces and facts.model(op) is not None and _may_hide_sharing(analysis, op)


def _may_hide_sharing(analysis: Bufferization, op: Operation) -> bool:
    """False if each result has a buffer that MLIR knows of, and each carried value keeps its own."""
    facts, origin_of = analysis.facts, analysis.decisions.representative
    given = [use for use in op.operands if use.is_tensor]
    if sum(not facts.access(use).reads for use in given) > 1 or not all(
        facts.access(use).links for use in given
    ):
        return True
    for result in (result for result in op.results if result.is_tensor):
        links = facts.sources(result)
        for link in links:
            is_known = any(known.value is result for known in facts.access(link.operand).links)
            if (
                not is_known
                or not link.equivalent
                or any(origin_of(a) is not origin_of(b) for a, b in link.provided)
            ):
                return True
        if not links:
            return True
    return False
