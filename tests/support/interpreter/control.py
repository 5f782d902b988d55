"""Calls, branches and loops. A parallel loop runs its iterations in turn."""

from itertools import product

from mlir_lens.ir.attributes import integers
from support.interpreter.machine import Jump, means
from support.interpreter.scalars import applied, evaluate
from support.interpreter.values import Trap, defined


@means("func.call")
def _call(machine, op, *operands):
    return machine.call(machine.symbol(op.attributes["callee"]), operands)


@means("func.constant")
def _function(machine, op):
    return machine.symbol(op.attributes["value"])


@means("func.call_indirect")
def _call_indirect(machine, _, function, *operands):
    return machine.call(function, operands)


@means("cf.br")
def _branch(_, op, *operands):
    return Jump(0, operands)


@means("cf.cond_br")
def _conditional_branch(machine, op, condition, *_):
    taken = defined(condition, "a condition")
    return Jump(int(not taken), machine.operands(op, "trueDestOperands" if taken else "falseDestOperands"))


@means("cf.assert")
def _assert(_, op, condition):
    if not condition:
        raise Trap("an assertion fails")


def _choose(machine, op, condition):
    regions = op.regions[not condition :]
    return machine.region(regions[0]) if regions else []


@means("scf.if")
def _if(machine, op, condition):
    return _choose(machine, op, defined(condition, "a condition"))


@means("affine.if")
def _affine_if(machine, op, *operands):
    condition = op.attributes["condition"]
    dims, symbols = operands[: condition.dims], operands[condition.dims :]
    sides = [(evaluate(expr, dims, symbols), is_equality) for expr, is_equality in condition.constraints]
    return _choose(machine, op, all(n == 0 if is_equality else n >= 0 for n, is_equality in sides))


@means("scf.index_switch")
def _switch(machine, op, index):
    cases = integers(op.attributes["cases"])
    *others, default = [*op.regions[1:], op.regions[0]] if op.parsed.generic else op.regions
    return machine.region(others[cases.index(index)] if defined(index, "a case") in cases else default)


@means("scf.execute_region")
def _once(machine, op):
    return machine.region(op.regions[0])


@means("memref.alloca_scope")
def _scope(machine, op):
    outer, machine.stack = machine.stack, []
    results = machine.region(op.regions[0])
    for buffer in machine.stack:
        buffer.is_live = False
    machine.stack = outer
    return results


def _steps(*bounds):
    if [defined(bound, "a bound") for bound in bounds][2] <= 0:
        raise Trap("a step that is not positive")
    return range(*bounds)


def _iterate(machine, op, counters, carried):
    for counter in counters:
        carried = machine.region(op.regions[0], [counter, *carried])
    return [*carried]


@means("scf.for")
def _for(machine, op, lower, upper, step, *carried):
    return _iterate(machine, op, _steps(lower, upper, step), carried)


@means("affine.for")
def _affine_for(machine, op, *_):
    lower, upper = (
        applied(op.attributes[f"{side}BoundMap"], machine.operands(op, f"{side}BoundOperands"))
        for side in ("lower", "upper")
    )
    step = op.attributes["step"].value if "step" in op.attributes else 1
    return _iterate(machine, op, _steps(max(lower), min(upper), step), machine.operands(op, "inits"))


@means("scf.while")
def _while(machine, op, *carried):
    while True:
        again, *carried = machine.region(op.regions[0], carried)
        if not defined(again, "a condition"):
            return carried
        carried = machine.region(op.regions[1], carried)


@means("scf.parallel")
def _parallel(machine, op, *_):
    bounds = [machine.operands(op, name) for name in ("lowerBound", "upperBound", "step")]
    totals = machine.operands(op, "initVals")
    for counters in product(*map(_steps, *bounds)):
        parts = machine.region(op.regions[0], counters)
        reducers = op.regions[0].blocks[0].ops[-1].regions if parts else ()
        totals = [machine.region(it, pair)[0] for it, *pair in zip(reducers, totals, parts, strict=True)]
    return totals


@means("scf.forall")
def _forall(machine, op, *_):
    """Each thread sees the shared outputs as they were at the start."""
    bounds = [machine.mixed(op, f"static{n}", f"dynamic{n}") for n in ("LowerBound", "UpperBound", "Step")]
    initial = machine.operands(op, "outputs")
    results = [tensor.copy() for tensor in initial]
    machine.values[op] = dict(zip(op.regions[0].arguments[len(bounds[0]) :], results, strict=True))
    for counters in product(*map(_steps, *bounds)):
        machine.region(op.regions[0], [*counters, *initial])
    return results


@means("scf.forall.in_parallel")
def _in_parallel(machine, op):
    machine.region(op.regions[0])
