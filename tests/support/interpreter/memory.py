"""Allocations, globals, views that only memrefs have, and the ways between tensors and memrefs."""

from math import prod

from mlir_lens.ir.attributes import ElementsAttr, keyword_of
from support.interpreter.machine import means
from support.interpreter.scalars import applied, compute
from support.interpreter.values import Array, Buffer, Trap, defined, literal


def element_bytes(type_):
    return ((type_.element.bits or 64) + 7) // 8


def sized(type_, sizes):
    supplied = iter(sizes)
    return [next(supplied) if size is None else size for size in type_.shape]


def allocate(machine, type_, shape, kind="heap"):
    array = Array.filled(shape)
    array.buffer.kind, array.buffer.size = kind, prod(shape) * element_bytes(type_)
    (machine.heap if kind == "heap" else machine.stack).append(array.buffer)
    machine.held += array.buffer.size * (kind == "heap")
    machine.peak = max(machine.peak, machine.held)
    return array


@means("memref.alloc memref.alloca")
def _allocation(machine, op, *sizes):
    type_ = op.results[0].type
    return allocate(machine, type_, sized(type_, sizes), "heap" if op.name == "memref.alloc" else "stack")


@means("memref.dealloc")
def _free(machine, _, array):
    buffer = array.buffer
    if buffer.kind != "heap" or not buffer.is_live:
        raise Trap("a double free" if buffer.kind == "heap" else f"a free of a {buffer.kind} buffer")
    buffer.is_live = False
    machine.held -= buffer.size


@means("bufferization.dealloc")
def _free_if_owned(machine, op, *_):
    arrays, conditions, retained = (machine.operands(op, it) for it in ("memrefs", "conditions", "retained"))
    owned = {array.buffer: array for array, is_owned in zip(arrays, conditions, strict=True) if is_owned}
    for buffer in owned.keys() - {array.buffer for array in retained}:
        _free(machine, op, owned[buffer])
    return [int(array.buffer in owned) for array in retained]


@means("memref.copy")
def copy(machine, op, source, target):
    if source.buffer is not target.buffer or vars(source) != vars(target):
        machine.copied += prod(source.shape) * element_bytes(op.operands[0].type)
    target.assign(source)


@means("bufferization.clone")
def _clone(machine, op, source):
    target = allocate(machine, op.results[0].type, source.shape)
    copy(machine, op, source, target)
    return target


def _global(machine, reference):
    if reference.path not in machine.globals:
        attributes = machine.symbol(reference).attributes
        value = attributes.get("initial_value") or attributes.get("value")
        array = (
            literal(value)
            if isinstance(value, ElementsAttr)
            else Array.filled(attributes["type"].value.shape)
        )
        array.buffer.kind = "constant" if "constant" in attributes else "global"
        machine.globals[reference.path] = array
    return machine.globals[reference.path]


@means("memref.get_global")
def _get_global(machine, op):
    return _global(machine, op.attributes["name"])


@means("ml_program.global_load")
def _load_global(machine, op):
    return _global(machine, op.attributes["global"]).copy()


@means("ml_program.global_store")
def _store_global(machine, op, tensor):
    _global(machine, op.attributes["global"]).assign(tensor)


@means("memref.view")
def _view(_, op, source, shift, *sizes):
    type_ = op.results[0].type
    shape, width = sized(type_, sizes), element_bytes(type_)
    if shift % width or not 0 <= shift <= source.shape[0] - prod(shape) * width:
        raise Trap("a view that is misaligned or outside its buffer")
    return Array(source.buffer, shape, start=source.start + shift, width=width)


@means("memref.reinterpret_cast")
def _reinterpret(machine, op, source, *_):
    (offset,), sizes, strides = (machine.mixed(op, f"static_{n}", n) for n in ("offsets", "sizes", "strides"))
    return source.view(sizes, strides, offset)


@means("memref.extract_strided_metadata")
def _metadata(_, op, array):
    return [array.view((), (), 0), array.offset, *array.shape, *array.strides]


@means("memref.extract_aligned_pointer_as_index")
def _address(_, op, array):
    return id(array.buffer) * 2**16 % 2**62 + array.start


@means("memref.assume_alignment memref.memory_space_cast")
def _same(_, op, array):
    return array


@means("memref.atomic_rmw")
def _atomic(_, op, value, array, *at):
    old, type_ = array[at], op.results[0].type
    array[at] = compute(keyword_of(op.attributes["kind"]), [old, value], type_, type_)
    return old


@means("affine.load")
def _affine_load(_, op, array, *operands):
    return array[applied(op.attributes["map"], operands)]


@means("affine.store")
def _affine_store(_, op, value, array, *operands):
    array[applied(op.attributes["map"], operands)] = value


@means("bufferization.to_tensor")
def _to_tensor(_, op, array):
    return array.copy()


@means("bufferization.to_buffer")
def _to_buffer(_, op, tensor):
    return Array(
        Buffer(tensor.elements(), "constant" if "read_only" in op.attributes else "value"), tensor.shape
    )


@means("bufferization.materialize_in_destination")
def _materialize(_, op, source, destination):
    if op.results:
        destination = Array.filled(destination.shape)
    destination.assign(source)
    return destination


@means("bufferization.alloc_tensor tensor.empty")
def _empty(machine, op, *operands):
    sizes = [defined(size, "a size") for size in operands]
    return operands[0].copy() if op.segment("copy") else Array.filled(sized(op.results[0].type, sizes))
