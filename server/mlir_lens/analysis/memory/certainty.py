"""Whether a bug that happens under some condition is certain for a path that can be taken."""

from itertools import combinations

from mlir_lens.analysis.memory.conditions import NEVER, Condition, both, implies
from mlir_lens.analysis.memory.trace import Footing, Round, Trace

# Each is the value of a fault's `needs_free_arguments`.
WHENEVER_REACHED, FOR_SOME_ARGUMENTS = False, True


def certainty(trace: Trace, path: Condition, wrong: Condition, round_: Round | None = None) -> bool | None:
    """`None` if the bug may never happen. An op that is in the program is taken to be reached."""
    footing = round_.footing if round_ else Footing.SURE
    if footing == Footing.UNKNOWN or (happens := both(path, wrong)) is NEVER:
        return None
    if implies(path, wrong):
        return WHENEVER_REACHED if footing == Footing.SURE else FOR_SOME_ARGUMENTS
    inputs = [trace.inputs.get(number, frozenset()) for number in happens.unknowns]
    are_free = all(inputs) and all(ours.isdisjoint(theirs) for ours, theirs in combinations(inputs, 2))
    return FOR_SOME_ARGUMENTS if are_free and footing == Footing.SURE else None
