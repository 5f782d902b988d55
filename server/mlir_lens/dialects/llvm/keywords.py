"""The keywords that stand before the name of a function, a global or a callee."""

from mlir_lens.ir.attributes import UNIT, DialectAttr, StringAttr
from mlir_lens.syntax.formats.hooks import Slot, directive
from mlir_lens.syntax.lexical import pattern
from mlir_lens.syntax.parser import OpParser

_LINKAGES = (
    "private", "internal", "available_externally", "linkonce", "weak", "common", "appending",
    "extern_weak", "linkonce_odr", "weak_odr", "external",
)  # fmt: skip
# By form and not by name, because each release adds some.
_CALLING_CONVENTION = pattern(r"(?:\w*cc|cc_\d+)(?![\w$.])")


@directive("LLVMLinkage", "llvm")
def read_linkage(parser: OpParser, *_: Slot) -> None:
    parser.attributes["linkage"] = DialectAttr(
        "llvm.linkage", parser.accept_keyword(*_LINKAGES) or "external"
    )


def read_symbol_keywords(parser: OpParser) -> None:
    """`internal hidden thread_local unnamed_addr`, each optional."""
    read_linkage(parser)
    if visibility := parser.accept_keyword("hidden", "protected"):
        parser.attributes["visibility_"] = StringAttr(visibility)
    # Releases differ in the order of these.
    while word := parser.accept_keyword("thread_local", "unnamed_addr", "local_unnamed_addr"):
        if word != "thread_local":
            parser.attributes["unnamed_addr"] = StringAttr(word)
            continue
        parser.attributes["thread_local_"] = UNIT
        if parser.accept("("):
            parser.keyword()
            parser.expect(")")


def read_calling_convention(parser: OpParser) -> None:
    if convention := parser.accept_match(_CALLING_CONVENTION, "keyword"):
        parser.attributes["CConv"] = DialectAttr("llvm.cconv", convention)
