"""Scalars, and the arrays that stand for tensors, vectors and memrefs alike."""

import json
import re
import struct
from itertools import product
from math import prod

from mlir_lens.ir.attributes import ElementsAttr, FloatAttr
from mlir_lens.ir.types import FloatType

POISON = None


class Trap(Exception):
    """The program does something undefined."""


def defined(value, purpose):
    if value is POISON:
        raise Trap(f"poison as {purpose}")
    return value


def fitted(number, type_):
    """The number as the type holds it. Integers are signed, but for `i1`."""
    if isinstance(type_, FloatType):
        if type_.width != 32:
            return float(number)
        try:
            return struct.unpack("f", struct.pack("f", number))[0]
        except OverflowError:
            return float("inf") if number > 0 else float("-inf")
    half = 1 << type_.bits - 1
    return int(number) & 1 if type_.bits == 1 else (int(number) + half) % (2 * half) - half


def literal(attribute):
    if isinstance(attribute, ElementsAttr):
        type_ = attribute.type
        words = [*map(_number, re.findall(r"[^\s,\[\]]+", attribute.body))]
        words *= type_.element_count if len(words) == 1 else 1
        return Array.of(type_.shape, [fitted(word, type_.element) for word in words])
    return fitted(
        _number(attribute.literal) if isinstance(attribute, FloatAttr) else attribute.value, attribute.type
    )


def _number(word):
    if word.startswith("0x"):
        return struct.unpack("f", struct.pack("I", int(word, 16)))[0]
    return json.loads(word)


def points(shape):
    return product(*map(range, shape))


def row_major(shape):
    return tuple(prod(shape[axis + 1 :]) for axis in range(len(shape)))


class Buffer:
    """`kind` is "value", "heap", "stack", "global" or "constant"."""

    def __init__(self, cells, kind="value", size=0):
        self.cells, self.kind, self.size, self.is_live = cells, kind, size, True


class Array:
    """A strided view. In a buffer of bytes, an element takes `width` cells from `start` on."""

    def __init__(self, buffer, shape, strides=None, offset=0, start=0, width=1):
        self.buffer, self.shape, self.offset = buffer, tuple(shape), offset
        self.strides = row_major(self.shape) if strides is None else tuple(strides)
        self.start, self.width = start, width

    @staticmethod
    def of(shape, cells):
        return Array(Buffer([*cells]), shape)

    @staticmethod
    def filled(shape, value=POISON):
        if not all(0 <= defined(size, "a size") <= 10**5 for size in shape):
            raise Trap(f"an allocation of the shape {shape}")
        return Array.of(shape, [value] * prod(shape))

    def holds(self, at):
        return all(0 <= defined(index, "an index") < size for index, size in zip(at, self.shape, strict=True))

    def _cell(self, at):
        if not self.buffer.is_live:
            raise Trap("use after free")
        if not self.holds(at):
            raise Trap(f"{at} is outside {self.shape}")
        cell = self.start + self.width * (self.offset + sum(map(int.__mul__, at, self.strides)))
        if not 0 <= cell <= len(self.buffer.cells) - self.width:
            raise Trap("a view reaches outside its buffer")
        return cell

    def __getitem__(self, at):
        cell, cells = self._cell(at), self.buffer.cells
        is_whole = all(rest is _REST for rest in cells[cell + 1 : cell + self.width])
        return cells[cell] if is_whole and cells[cell] is not _REST else POISON

    def __setitem__(self, at, value):
        if self.buffer.kind == "constant":
            raise Trap("a write to a constant")
        cell = self._cell(at)
        self.buffer.cells[cell : cell + self.width] = [value, *[_REST] * (self.width - 1)]

    def elements(self):
        return [self[at] for at in points(self.shape)]

    def copy(self):
        return Array.of(self.shape, self.elements())

    def assign(self, source):
        if source.shape != self.shape:
            raise Trap(f"a copy from {source.shape} to {self.shape}")
        for at in points(self.shape):
            self[at] = source[at]

    def view(self, shape, strides, offset):
        return Array(self.buffer, shape, strides, offset, self.start, self.width)

    def slice(self, offsets, sizes, strides):
        for offset, size, stride, whole in zip(offsets, sizes, strides, self.shape, strict=True):
            last = defined(offset, "an offset") + (defined(size, "a size") - 1) * stride
            if size < 0 or (size and not (0 <= offset < whole and 0 <= last < whole)):
                raise Trap(f"the slice {offsets} {sizes} is outside {self.shape}")
        offset = self.offset + sum(map(int.__mul__, offsets, self.strides))
        return self.view(sizes, map(int.__mul__, strides, self.strides), offset)

    def with_rank(self, shape):
        """Without the dimensions of size 1 that `shape`, in which `None` is any size, leaves out."""
        kept, spare = [], len(self.shape) - len(shape)
        for axis, size in enumerate(self.shape):
            if spare and size == 1 and (len(kept) == len(shape) or shape[len(kept)] != 1):
                spare -= 1
            else:
                kept.append(axis)
        return self.view([self.shape[n] for n in kept], [self.strides[n] for n in kept], self.offset)


# Marks the bytes of an element after its first.
_REST = object()
