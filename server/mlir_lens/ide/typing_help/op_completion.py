"""The ops and dialects that can start a statement."""

from collections.abc import Iterator

from mlir_lens.dialects.documentation import documentation_url
from mlir_lens.dialects.snippets import snippet_for
from mlir_lens.ide.markdown import escape
from mlir_lens.ide.matching import matcher, rank
from mlir_lens.ide.typing_help.suggestion import Suggestion
from mlir_lens.ir.definitions import Catalog, OpDefinition
from mlir_lens.ir.nodes import Region, walk
from mlir_lens.syntax.chunk import chunk_of
from mlir_lens.text.display import printable

# Those that are offered before the file uses them. Loading all dialects would take too long.
_COMMON_DIALECTS = ("arith", "builtin", "cf", "func", "linalg", "memref", "scf", "tensor")


def op_suggestions(region: Region, typed: str, quoted: bool, with_snippets: bool) -> Iterator[Suggestion]:
    """Ops of unknown dialects are offered if the chunk has them elsewhere."""
    chunk = chunk_of(region.op)
    catalog = chunk.catalog
    in_file = {op.name for op in walk(chunk.statements, read_only=True) if "." in op.name} - {typed}
    dialect, dot, _ = typed.partition(".")
    used = {name.partition(".")[0] for name in in_file}
    dialects = {dialect} if dot else {*used, *_COMMON_DIALECTS, region.default_dialect}
    unknown = {name for name in in_file if not catalog.knows_dialect(name.partition(".")[0])}
    names = {name: name for it in dialects for name in catalog.op_names(it)} | {it: it for it in unknown}
    if not dot and not quoted:
        names |= {
            name.partition(".")[2]: name
            for it in ("builtin", region.default_dialect)
            for name in catalog.op_names(it)
            if name.count(".") == 1
        }
    if not dot:
        names |= dict.fromkeys([*catalog.dialects(), *(it.partition(".")[0] for it in unknown)], "")

    def order(text: str) -> tuple[object, ...]:
        short = text if dot else text.rpartition(".")[2]
        return min(rank(text, typed), rank(short, typed)), "." in text, names[text] not in in_file, text

    for text in sorted(filter(matcher(typed), names), key=order):
        yield _suggestion(catalog, text, names[text], with_snippets and not quoted)


def _suggestion(catalog: Catalog, text: str, name: str, with_snippet: bool) -> Suggestion:
    if not name:
        return Suggestion(text, "dialect", "dialect")
    definition = catalog.lookup(name)
    if definition is None:
        return Suggestion(text, "op", "used in this file")
    rest = snippet_for(definition) if with_snippet else None
    detail = printable(definition.summary) or (name if name != text else "")
    return Suggestion(
        text, "op", detail, rest and text.replace("$", r"\$") + rest, _documentation(definition)
    )


def _documentation(definition: OpDefinition) -> str:
    paragraphs = [escape(" ".join(it.split())) for it in definition.description.split("\n\n")]
    url = documentation_url(definition.name)
    return "\n\n".join(filter(None, [*paragraphs, url and f"[MLIR documentation]({url})"]))
