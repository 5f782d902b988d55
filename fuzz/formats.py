"""Any text after the name of any op in the catalog is read, verified and analysed."""

import re
from collections.abc import Iterator
from functools import cache
from random import Random

from harness import fuzz

_FUNCTION = """\
func.func @f(%t: tensor<4xf32>, %m: memref<4xf32>, %v: vector<4xf32>, %x: f32, %i: index, %p: i1) {{
  {}
^next:
  return
}}
"""
_VALUES = ["%t", "%m", "%v", "%x", "%i", "%p"]
_TYPES = ["tensor<4xf32>", "memref<4xf32>", "vector<4xf32>", "f32", "index", "i1"]
_PLACEHOLDER = re.compile(r"\$\{\d+(?::([^}]*)|\|([^,|]*)[^}]*)\}|\$\d+")


@cache
def op_names() -> list[str]:
    from mlir_lens.dialects.catalog import builtin_catalog

    catalog = builtin_catalog()
    return [name for dialect in catalog.dialects() for name in catalog.op_names(dialect)]


def check(text: str, random: Random) -> None:
    """The text as it is, and then with another op's name in front of the same syntax."""
    from mlir_lens.ide.facts import op_records
    from mlir_lens.ide.findings.collect import all_diagnostics
    from mlir_lens.workspace.document import Document

    renamed = re.sub(r"\w+\.[\w.]+", random.choice(op_names()), text, count=1)
    for op in (text, renamed):
        document = Document(_FUNCTION.format(op))
        [*op_records(document)]
        all_diagnostics(document)


def seeds() -> Iterator[str]:
    """Each op as completion would write it, and the generic form of those that have behaviour."""
    from mlir_lens.dialects.catalog import builtin_catalog
    from mlir_lens.dialects.snippets import snippet_for

    random = Random(0)

    def filled(found: re.Match[str]) -> str:
        hint = found[1] or found[2] or ""
        if hint.startswith(("%", "type")):
            return random.choice(_VALUES if hint[0] == "%" else _TYPES)
        return "^next" if hint.startswith("^") else hint if found[2] or not hint.isalpha() else "1"

    for name in op_names():
        definition = builtin_catalog().lookup(name)
        results = "%r = " * bool(definition.results)
        yield results + name + _PLACEHOLDER.sub(filled, snippet_for(definition) or " %t : tensor<4xf32>")
        if definition.interfaces:
            picks = [random.choice([0, 0, 1, 4]) for _ in definition.operands]
            uses, types = (", ".join(names[pick] for pick in picks) for names in (_VALUES, _TYPES))
            yield f'{results}"{name}"({uses}) : ({types}) -> ({_TYPES[0] * bool(results)})'


if __name__ == "__main__":
    fuzz(check, seeds)
