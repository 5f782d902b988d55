"""The linalg ops, each as indexing maps and a payload."""

from mlir_lens.ir.affine import Dim
from mlir_lens.ir.attributes import integers, keyword_of
from mlir_lens.ir.types import FloatType, element_of
from support.interpreter.machine import means
from support.interpreter.memory import copy
from support.interpreter.scalars import compute, evaluate
from support.interpreter.shaped import writable
from support.interpreter.values import Array, Trap, points

CONTRACTIONS = {
    "matmul": "mk kn mn",
    "batch_matmul": "bmk bkn bmn",
    "matvec": "mk k m",
    "dot": "k k ",
    "contract": "",
}
ELEMENTWISE = {
    "add": ("addi", "addf"),
    "sub": ("subi", "subf"),
    "mul": ("muli", "mulf"),
    "max": ("maxsi", "maximumf"),
    "min": ("minsi", "minimumf"),
    "div": ("divsi", "divf"),
    "negf": ("negf", "negf"),
    "abs": ("absf", "absf"),
}
OTHERS = ["generic", "map", "reduce", "fill", "copy", "transpose", "broadcast", "elementwise"]


def _maps(op, name, ranks):
    if stated := op.attributes.get("indexing_maps"):
        return [map_.results for map_ in stated.items]
    if name in CONTRACTIONS:
        words = CONTRACTIONS[name].split(" ")
        letters = [*dict.fromkeys(words[-1] + words[0])]
        return [[Dim(letters.index(letter)) for letter in word] for word in words]
    every = [*map(Dim, range(max(ranks)))]
    if name == "transpose":
        return [every, [*map(Dim, integers(op.attributes["permutation"]))]]
    fewer = [dim for dim in every if dim.position not in integers(op.attributes.get("dimensions"))]
    return [every if rank == len(every) else fewer if rank else [] for rank in ranks]


def _payload(machine, op, name):
    type_ = element_of(op.operands[-1].type)

    def named(kind, *scalars):
        return compute(ELEMENTWISE[kind][isinstance(type_, FloatType)], scalars, type_, type_)

    if op.regions:
        return lambda scalars: machine.region(op.regions[0], scalars)
    if name in CONTRACTIONS:
        return lambda scalars: [named("add", scalars[2], named("mul", *scalars[:2]))]
    if name in ("map", "reduce"):
        short = op.attributes["payload"].value.partition(".")[2]
        return lambda it: [compute(short, it[:-1] if name == "map" else it[::-1], type_, type_)]
    kind = keyword_of(op.attributes.get("kind")) or name
    return lambda scalars: [named(kind, *scalars[:-1]) if kind in ELEMENTWISE else scalars[0]]


@means(" ".join(f"linalg.{name}" for name in [*CONTRACTIONS, *ELEMENTWISE, *OTHERS]))
def _structured(machine, op, *operands):
    name = op.name.partition(".")[2]
    if name == "copy" and not op.results:
        return copy(machine, op, *operands)
    first = len(operands) - len(op.segment("outputs") or op.segment("inits") or op.segment("init"))
    arrays = [it if isinstance(it, Array) else Array.of((), [it]) for it in operands]
    arrays[first:] = map(writable, op.operands[first:], arrays[first:])
    maps, sizes = _maps(op, name, [len(array.shape) for array in arrays]), {}
    for results, array in zip(maps, arrays, strict=True):
        for result, size in zip(results, array.shape, strict=True):
            if isinstance(result, Dim) and sizes.setdefault(result.position, size) != size:
                raise Trap(f"the operands of {op.name} differ in size")
    payload = _payload(machine, op, name)
    for point in points([sizes[loop] for loop in range(len(sizes))]):
        places = [[evaluate(result, point) for result in results] for results in maps]
        machine.iterations.append(point)
        yielded = payload([array[at] for array, at in zip(arrays, places, strict=True)])
        machine.iterations.pop()
        for array, at, value in zip(arrays[first:], places[first:], yielded, strict=True):
            array[at] = value
    return arrays[first:]


@means("linalg.index")
def _index(machine, op):
    return machine.iterations[-1][op.attributes["dim"].value]
