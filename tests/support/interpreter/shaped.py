"""Elements, slices, reshapes and vector transfers, on tensors and on memrefs."""

from math import prod

from mlir_lens.ir.affine import Dim
from mlir_lens.ir.attributes import integers, is_true
from support.interpreter.machine import means
from support.interpreter.memory import sized
from support.interpreter.values import POISON, Array, Trap, points, row_major


def writable(use, array):
    """A tensor is a value, so it is the result that gets written."""
    return array.copy() if use.is_tensor else array


@means("tensor.extract memref.load")
def _load(_, op, array, *at):
    return array[at]


@means("tensor.insert memref.store")
def _store(_, op, value, array, *at):
    array = writable(op.operands[1], array)
    array[at] = value
    return array


@means("tensor.dim memref.dim")
def _dim(_, op, array, axis):
    if not 0 <= axis < len(array.shape):
        raise Trap("no such dimension")
    return array.shape[axis]


@means("tensor.cast memref.cast")
def _cast(_, op, array):
    return array


def _slice(machine, op, array, shape):
    parts = (machine.mixed(op, f"static_{name}", name) for name in ("offsets", "sizes", "strides"))
    return array.slice(*parts).with_rank(shape)


@means("tensor.extract_slice memref.subview")
def _extract_slice(machine, op, array, *_):
    return _slice(machine, op, array, op.results[0].type.shape)


@means("tensor.insert_slice tensor.parallel_insert_slice")
def _insert_slice(machine, op, source, whole, *_):
    shared = op.operands[1].value
    whole = whole.copy() if op.results else machine.values[shared.op][shared]
    _slice(machine, op, whole, op.operands[0].type.shape).assign(source)
    return whole


def _groups(op):
    return [*map(integers, op.attributes["reassociation"].items)]


@means("tensor.expand_shape memref.expand_shape")
def _expand(machine, op, array, *_):
    shape, strides = machine.mixed(op, "static_output_shape", "output_shape"), []
    for group, size, stride in zip(_groups(op), array.shape, array.strides, strict=True):
        sizes = [shape[axis] for axis in group]
        if prod(sizes) != size:
            raise Trap(f"{array.shape} cannot be expanded to {shape}")
        strides += [stride * step for step in row_major(sizes)]
    return array.view(shape, strides or [1] * len(shape), array.offset)


@means("tensor.collapse_shape memref.collapse_shape")
def _collapse(_, op, array):
    array, shape, strides = writable(op.operands[0], array), [], []
    for group in _groups(op):
        spread = [axis for axis in group if array.shape[axis] != 1] or group[-1:]
        steps = row_major([array.shape[axis] for axis in spread])
        if any(
            array.strides[axis] != step * array.strides[spread[-1]]
            for axis, step in zip(spread, steps, strict=True)
        ):
            raise Trap("a collapse of dimensions that are not contiguous")
        shape.append(prod(array.shape[axis] for axis in group))
        strides.append(array.strides[spread[-1]])
    return array.view(shape, strides, array.offset)


@means("tensor.from_elements")
def _from_elements(_, op, *elements):
    return Array.of(op.results[0].type.shape, elements)


@means("tensor.splat vector.broadcast")
def _splat(_, op, value, *sizes):
    return Array.filled(sized(op.results[0].type, sizes), value)


def _generated(machine, op, shape):
    return Array.of(shape, [machine.region(op.regions[0], at)[0] for at in points(shape)])


@means("tensor.generate")
def _generate(machine, op, *sizes):
    return _generated(machine, op, sized(op.results[0].type, sizes))


@means("tensor.pad")
def _pad(machine, op, source, *_):
    low, high = (machine.mixed(op, f"static_{side}", side) for side in ("low", "high"))
    result = _generated(machine, op, [*map(sum, zip(low, source.shape, high, strict=True))])
    result.slice(low, source.shape, [1] * len(low)).assign(source)
    return result


@means("tensor.concat")
def _concat(_, op, *parts):
    axis, shape = op.attributes["dim"].value, [*parts[0].shape]
    shape[axis] = sum(part.shape[axis] for part in parts)
    result, offsets = Array.filled(shape), [0] * len(shape)
    for part in parts:
        result.slice(offsets, part.shape, [1] * len(shape)).assign(part)
        offsets[axis] += part.shape[axis]
    return result


@means("vector.create_mask vector.constant_mask")
def _mask(_, op, *bounds):
    bounds, shape = bounds or integers(op.attributes["mask_dim_sizes"]), op.results[0].type.shape
    return Array.of(shape, [int(all(map(int.__lt__, at, bounds))) for at in points(shape)])


@means("vector.mask")
def _masked(machine, op, mask):
    inner = op.regions[0].blocks[0].ops[0]
    machine.values[inner] = mask
    machine.execute(inner)
    return [machine.values[result] for result in inner.results]


def _lanes(machine, op, array, shape):
    """Each lane that is on and in bounds, with its element."""
    start, stated = machine.operands(op, "indices"), op.attributes.get("permutation_map")
    axes = stated.results if stated else [*map(Dim, range(len(start) - len(shape), len(start)))]
    flags = [*map(is_true, getattr(op.attributes.get("in_bounds"), "items", ()))]
    clipped = [it for it, flag in zip(axes, flags or [False] * len(axes), strict=True) if not flag]
    clipped = [it.position for it in clipped if isinstance(it, Dim) and "transfer" in op.name]
    mask = [*machine.operands(op, "mask"), machine.values.get(op)][0]
    for lane in points(shape):
        at = [*start]
        for axis, step in zip(axes, lane, strict=True):
            if isinstance(axis, Dim):
                at[axis.position] += step
        if (mask is None or mask[lane]) and all(at[axis] < array.shape[axis] for axis in clipped):
            yield lane, at


@means("vector.transfer_read vector.load")
def _read(machine, op, array, *_):
    vector = Array.filled(op.results[0].type.shape, [*machine.operands(op, "padding"), POISON][0])
    for lane, at in _lanes(machine, op, array, vector.shape):
        vector[lane] = array[at]
    return vector


@means("vector.transfer_write vector.store")
def _write(machine, op, vector, array, *_):
    array = writable(op.operands[1], array)
    for lane, at in _lanes(machine, op, array, vector.shape):
        array[at] = vector[lane]
    return array


@means("vector.shuffle")
def _shuffle(_, op, first, second):
    both, chosen = first.elements() + second.elements(), integers(op.attributes["mask"])
    return Array.of([len(chosen)], [both[lane] for lane in chosen])


def _shown(value):
    if not isinstance(value, Array):
        return "?" if value is POISON else f"{value:g}" if isinstance(value, float) else str(value)
    rows = [
        value.view(value.shape[1:], value.strides[1:], value.offset + n * value.strides[0])
        for n in range(value.shape[0])
    ]
    return f"( {' , '.join(_shown(row if row.shape else row[()]) for row in rows)} )"


@means("vector.print")
def _print(machine, op, value):
    is_index = op.operands[0].type.text == "index" and value is not POISON
    machine.printed += _shown(value % 2**64 if is_index else value).split()
