"""CHECK lines that cannot check what they seem to."""

import re
from collections import defaultdict
from collections.abc import Iterator

from mlir_lens.analysis.verify.spelling import did_you_mean, nearest, within_edits
from mlir_lens.ide.findings.diagnostic import Diagnostic, Related
from mlir_lens.ide.lit.checks import Checks, checks_of
from mlir_lens.pausing import checkpoint
from mlir_lens.syntax.filecheck import SUFFIX, SUFFIXES, checker_of, is_filecheck
from mlir_lens.syntax.lexical import pattern
from mlir_lens.syntax.lit_script import Command
from mlir_lens.text.display import counted
from mlir_lens.text.positions import Span, span_on_line
from mlir_lens.workspace.document import Document

_CODE = "stale-check"
_MOST_RELATED = 20
_MOST_EXPLAINED = 20
_FIRST_WORD = pattern(r"[ \t]{0,200}//+[ \t]{0,200}([A-Za-z][\w-]{1,100}+)(\{\w+\})?( {0,3}:|;)?")
_SUFFIX_AT_END = pattern(rf"{SUFFIX}$")
_SUFFIXES_AT_END = pattern(rf"(?:{SUFFIX}|-COUNT|-LITERAL)+$")
# The usual ways to turn a line off on purpose.
_TURNED_OFF = re.compile(
    r"(?:^|[-_])(?:TODO|FIXME|DISABLED?|SKIP|XFAIL|BROKEN|OFF|COM|NOTE|WISH|IGNORED?)(?:$|[-_])"
    r"|^XX|^(?:X+|NO|N|DONT|DIS)[-_]?CHECK|^C[-_]HECK|^CH[-_]ECK",
    re.IGNORECASE,
)


def stale_checks(document: Document) -> Iterator[Diagnostic]:
    commands = document.source.script.commands
    runs = [*filter(is_filecheck, commands)]
    # Another test, or lit's configuration, may bring prefixes and variables that we cannot see.
    if not commands or any(_is_unclear(command) for command in commands):
        return
    checks = checks_of(document)
    prefixes = {prefix for command in runs for prefix in checker_of(command).prefixes}
    if runs and all("%s" in command.words for command in runs):
        yield from _undefined_variables(checks)
    taken = {directive.line for directive in checks.directives if directive.prefix in prefixes}
    comments = {prefix for checker in checks.checkers for prefix in checker.comment_prefixes}
    unused = defaultdict(list)
    for number, line in enumerate(document.buffer.lines):
        checkpoint()
        found = None if number in taken else _FIRST_WORD.match(line)
        if found is None or found[1] in comments or _TURNED_OFF.search(found[1]):
            continue
        word, colon, span = found[1], found[3], span_on_line(number, *found.span(1))
        prefix = _SUFFIX_AT_END.sub("", word)
        if prefix in prefixes and found[2] not in (None, "{LITERAL}"):
            yield _warning(span, f"FileCheck skips this line: '{found[2]}' should be '{{LITERAL}}'")
        elif prefix in prefixes:
            # Prose may well start with the bare word.
            if colon != ":" and (colon or prefix != word or _looks_like_ir(line[found.end() :])):
                yield _warning(span, f"FileCheck skips this line: '{word}' needs a colon right after it")
        elif colon == ":" and (meant := _misspelt(word, prefixes)):
            yield _warning(span, f"FileCheck skips '{word}'; did you mean '{meant}'?")
        elif (
            colon == ":"
            and (misused := _SUFFIXES_AT_END.search(word))
            and word[: misused.start()] in prefixes
        ):
            yield _warning(span, f"FileCheck has no suffix '{misused[0]}', so it skips this line")
        elif colon == ":" and word.isupper() and (prefix != word or word.startswith("CHECK")):
            unused[prefix].append(span)
    for prefix, (first, *others) in unused.items():
        message = (
            f"no RUN line uses the prefix '{prefix}', so FileCheck skips {counted(1 + len(others), 'line')}"
        )
        related = [Related(span, "also skipped") for span in others[:_MOST_RELATED]]
        yield _warning(first, message)._replace(related=related)


def _warning(span: Span, message: str) -> Diagnostic:
    return Diagnostic(span, "warning", _CODE, message)


def _is_unclear(command: Command) -> bool:
    if is_filecheck(command):
        return command.words[0].startswith("%") or any("%" in word for word in checker_of(command).prefixes)
    is_script = command.tool.endswith((".sh", ".py")) or command.tool in ("sh", "bash", "python", "python3")
    return is_script or command.words[0].startswith("%") or command.words[-1].startswith("%{")


def _looks_like_ir(text: str) -> bool:
    return re.match(r"\s+(?:[%@^#]|\[\[|\{\{|[a-z_]+\.[a-z_]+\b)", text) is not None


def _misspelt(word: str, prefixes: set[str]) -> str | None:
    if not word[0].isupper() or word[1:].islower():
        return None
    names = [f"{prefix}-{suffix}" for prefix in sorted(prefixes) for suffix in SUFFIXES]
    # A short prefix is one slip away from too many words, and CHECK2 is no slip for CHECK1.
    names += [prefix for prefix in sorted(prefixes) if len(prefix) > 4]
    same_digits = [name for name in names if re.sub(r"\D", "", name) == re.sub(r"\D", "", word)]
    return next((name for name in same_digits if within_edits(word.upper(), name.upper(), 1)), None)


def _undefined_variables(checks: Checks) -> Iterator[Diagnostic]:
    undefined = dict.fromkeys(use for use, definition in checks.bindings() if definition is None)
    known = (
        {it.name for line in checks.directives for it in line.variables if it.is_definition}
        if undefined
        else ()
    )
    for number, use in enumerate(undefined):
        meant = nearest(use.name, sorted({*known} - {use.name})) if number < _MOST_EXPLAINED else None
        yield _warning(use.span, f"no CHECK line above defines the variable {use.name}{did_you_mean(meant)}")
