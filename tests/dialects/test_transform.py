"""The effects of transform ops, and of the other ops outside the core whose effects MLIR defines in C++."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from mlir_lens.dialects.catalog import builtin_catalog
from mlir_lens.dialects.transform.effects import PAYLOAD
from mlir_lens.interfaces.effects import MemoryEffects, own_effects
from mlir_lens.syntax.source import SourceFile
from support import SHARED

MODULE = """
!h = !transform.any_op
transform.named_sequence @callee(%x: !h {{transform.consumed}}, %y: !h {{transform.readonly}})
transform.named_sequence @main(%a: !h, %b: !h, %n: !transform.param<i64>) {{
  {}
}}
"""


def effects(text):
    """Such as `read:%a free:%a write:payload`."""
    main = SourceFile(MODULE.format(text), builtin_catalog()).chunks[0].statements[-1]
    found = own_effects(main.children[0])
    return found and {
        f"{it.kind}:{it.target.name if it.target else 'payload' if it.resource == PAYLOAD else 'other'}"
        for it in found
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "%r = transform.structured.generalize %a : (!h) -> !h",
            "read:%a free:%a allocate:%r write:%r read:payload write:payload",
        ),
        ("%r = transform.get_parent_op %a : (!h) -> !h", "read:%a allocate:%r write:%r read:payload"),
        ("transform.debug.emit_param_as_remark %n : !transform.param<i64>", "read:%n"),
        (
            "transform.structured.vectorize %a vector_sizes [%b] : !h, !h",
            "read:%a free:%a read:%b read:payload write:payload",
        ),
        (
            "transform.apply_conversion_patterns to %a {} {preserve_handles} : !h",
            "read:%a read:payload write:payload",
        ),
        (
            "transform.include @callee failures(propagate) (%a, %b) : (!h, !h) -> ()",
            "read:%a free:%a read:%b read:payload write:payload",
        ),
        (
            "transform.foreach %a, %b : !h, !h { ^bb0(%x: !h, %y: !h): transform.loop.unroll %y {factor = 2} : !h }",
            "read:%a read:%b free:%b read:payload write:payload",
        ),
        (
            "transform.sequence %a : !h failures(propagate) { ^bb0(%x: !h): transform.print %x : !h }",
            "read:%a read:payload",
        ),
    ],
)
def test_effects(text, expected):
    assert effects(text) == set(expected.split())


@pytest.mark.parametrize(
    "text",
    [
        "transform.include @elsewhere failures(propagate) (%a) : (!h) -> ()",
        "transform.foreach %a : !h { ^bb0(%x: !h): transform.my.extension %x : !h }",
    ],
)
def test_effects_that_depend_on_unknown_ops_are_unknown(text):
    assert effects(text) is None


def test_every_transform_op_has_effects():
    catalog = builtin_catalog()
    definitions = [catalog.lookup(name) for name in catalog.op_names("transform")]
    transforms = [it for it in definitions if "TransformOpInterface" in it.traits]
    assert transforms
    assert [it.name for it in transforms if MemoryEffects not in it.interfaces] == []


@pytest.mark.needs_mlir
@pytest.mark.needs_shared
def test_effects_in_the_samples_are_those_of_mlir():
    samples = Path(__file__).with_name("syntax_samples")
    tool = f"{sys.executable} -m mlir_lens"
    command = [sys.executable, SHARED / "tools" / "conformance.py", "--json", "--tool", tool, samples]
    counts = json.loads(subprocess.check_output(command))
    for fact in ("effects/other", "no-effects/other", "unknown-effects"):
        assert [*counts[fact]] == ["right"], fact
