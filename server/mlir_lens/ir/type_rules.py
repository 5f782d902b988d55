"""The ways in which ODS derives one type from another. Each gives `None` where it does not apply."""

from collections.abc import Callable, Sequence

from mlir_lens.ir.types import I1, ComplexType, FunctionType, ShapedType, Type, VectorType

Transform = Callable[[Type], Type | Sequence[Type] | None]
_MOST_ELEMENTS = 1_000_000


def i1_of_same_shape(source: Type) -> Type | None:
    if isinstance(source, ShapedType):
        return source.with_element(I1)
    # A dialect's own type may be shaped without our knowing.
    return I1 if source.exact or source.text.startswith("!llvm.ptr") else None


def _element(source: Type) -> Type | None:
    return source.element if isinstance(source, ShapedType | ComplexType) else None


def _element_or_self(source: Type) -> Type | None:
    if isinstance(source, ShapedType):
        return source.element
    return source if source.exact else None


def _every_element(source: Type) -> Sequence[Type] | None:
    if not isinstance(source, ShapedType) or source.element_count is None:
        return None
    return [source.element] * source.element_count if source.element_count <= _MOST_ELEMENTS else None


def _without_first_dimension(source: Type) -> VectorType | None:
    if not isinstance(source, VectorType):
        return None
    return VectorType(source.shape[1:], source.element, source.scalable[1:])


def _with_last_dimension(source: Type, resize: Callable[[int], int]) -> Type | None:
    if not isinstance(source, VectorType):
        return None
    *leading, last = source.shape or (1,)
    return VectorType([*leading, resize(last or 0)], source.element, source.scalable)


TRANSFORMS: dict[str, Transform] = {
    "element": _element,
    "element-or-self": _element_or_self,
    "every-element": _every_element,
    "i1": i1_of_same_shape,
    "inputs": lambda source: source.inputs if isinstance(source, FunctionType) else None,
    "results": lambda source: source.results if isinstance(source, FunctionType) else None,
    "row": _without_first_dimension,
    "row-mask": lambda source: (row := _without_first_dimension(source)) and row.with_element(I1),
    "doubled": lambda source: _with_last_dimension(source, lambda size: size * 2),
    "halved": lambda source: _with_last_dimension(source, lambda size: size // 2),
}
