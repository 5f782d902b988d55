"""The commands in a test's `RUN:` lines, read as lit reads them. Nothing here runs anything."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from mlir_lens.syntax.lexical import pattern

_KEYWORD = pattern(r"(RUN:|REDEFINE:|DEFINE:|XFAIL:|REQUIRES:|UNSUPPORTED:|END\.)(.*)")
_LINE_NUMBER = pattern(r"%\(line *(?:([+-]) *(\d{1,9}))?\)")
_SUBSTITUTION = pattern(r"%%|%\{[_a-zA-Z][-_:\w]*\}")
_INNERMOST_TEXT = r"%\{((?:(?!%if |%\}).)*+)%\}"
_CONDITIONAL = pattern(rf"%if [^%]*+{_INNERMOST_TEXT}(?:\s*%else\s*{_INNERMOST_TEXT}|(?!\s*%else))")
_DOUBLE_QUOTED = r'"(?:[^"\\]|\\.)*+"?'
_TOKEN = pattern(
    rf"(?P<joint>\|[|&]?|&&|;)|(?P<redirection>\d?(?:>>|>&|<&|[<>])|&>)"
    rf"""|(?P<word>(?:[^\s|&;<>'"\\]|\\.?|'[^']*+'?|{_DOUBLE_QUOTED})++)"""
)
_QUOTING = pattern(r"""\\(.)|'([^']*+)'?|"((?:[^"\\]|\\.)*+)"?""")
_ASSIGNMENT = pattern(r"[A-Za-z_]\w*=")
_LONGEST_LINE = 10_000
# Definitions can refer to each other, and so grow without end.
_LONGEST_COMMAND = 100_000
_MOST_EXPANSIONS = 100


class Flag(NamedTuple):
    """`name` has no leading dashes. `value` is `None` if there is no `=`."""

    name: str
    value: str | None


class Command(NamedTuple):
    """One program and its arguments, with quotes removed. lit's own `%s`, `%t` and `%%` are left as they are.

    `joint` ties it to the command before: `|`, `|&`, `&&`, `||`, `;`, or nothing for a line's first.
    `wrappers` are the words before the program, such as `not`, `env` and `NAME=value`.
    """

    words: tuple[str, ...]
    line: int = 0
    joint: str = ""
    wrappers: tuple[str, ...] = ()
    redirections: tuple[tuple[str, str], ...] = ()

    @property
    def tool(self) -> str:
        """The program's name, without its folder."""
        return re.split(r"[/\\]", self.words[0])[-1].removesuffix(".exe")

    @property
    def is_piped(self) -> bool:
        return self.joint in ("|", "|&")

    @property
    def must_fail(self) -> bool:
        return self.wrappers.count("not") % 2 == 1

    @property
    def flags(self) -> list[Flag]:
        parts = (word.lstrip("-").partition("=") for word in self.words[1:] if word.startswith("-"))
        return [Flag(name, value if equals else None) for name, equals, value in parts if name]

    def has_flag(self, *names: str) -> bool:
        return any(flag.name in names for flag in self.flags)

    def values_of(self, *names: str) -> list[str]:
        """For flags that need a value, which follows either `=` or a blank."""
        values = []
        for word, following in zip(self.words, [*self.words[1:], ""], strict=True):
            name, equals, value = word.lstrip("-").partition("=")
            if word.startswith("-") and name in names:
                values.append(value if equals else following)
        return values

    def redirected(self, *operators: str) -> list[str]:
        return [target for operator, target in self.redirections if operator in operators]


class RunLine(NamedTuple):
    """A `RUN:` directive with its continuations joined and the test's own definitions put in.

    Of an `%if`, which depends on lit's configuration, `text` has the first branch.
    """

    text: str
    line: int
    last_line: int
    commands: tuple[Command, ...]
    is_conditional: bool = False


class Script(NamedTuple):
    """`conditions` are the `REQUIRES:`, `UNSUPPORTED:` and `XFAIL:` directives, each with its text."""

    run_lines: tuple[RunLine, ...] = ()
    conditions: tuple[tuple[str, str], ...] = ()

    @property
    def commands(self) -> list[Command]:
        return [command for run_line in self.run_lines for command in run_line.commands]


class _Directive(NamedTuple):
    keyword: str
    text: str
    line: int
    last_line: int


def directive_in(line: str) -> re.Match[str] | None:
    """Its groups are the keyword and the text. Like lit, this takes a keyword anywhere in a comment."""
    start = line.find("//", 0, _LONGEST_LINE)
    return _KEYWORD.search(line, start) if start >= 0 and len(line) < _LONGEST_LINE else None


def read_script(lines: Sequence[str], numbers: Iterable[int]) -> Script:
    """`numbers` are those of the lines that may have a directive."""
    definitions: dict[str, str] = {}
    run_lines, conditions = [], []
    for keyword, text, line, last_line in _directives(lines, numbers):
        if keyword == "RUN:":
            text = _expanded(text, definitions).strip()
            chosen = _first_branches(text)
            run_lines.append(RunLine(chosen, line, last_line, commands_in(chosen, line), chosen != text))
        elif keyword.endswith("DEFINE:"):
            name, _, value = text.partition("=")
            definitions[name.strip()] = value.strip()
        else:
            conditions.append((keyword, text.strip()))
    return Script(tuple(run_lines), tuple(conditions))


def _directives(lines: Sequence[str], numbers: Iterable[int]) -> Iterator[_Directive]:
    pending: _Directive | None = None
    for number in numbers:
        if not (found := directive_in(lines[number])):
            continue
        keyword, text = found[1], _with_line_numbers(found[2].rstrip(), number + 1)
        if keyword == "END.":
            if text:
                continue
            break
        if pending and pending.keyword == keyword and pending.text.endswith("\\"):
            before = pending.text[:-1]
            text = before + text if keyword == "RUN:" else f"{before.rstrip()} {text.lstrip()}"
            pending = pending._replace(text=text[:_LONGEST_COMMAND], last_line=number)
            continue
        if pending:
            yield pending
        pending = _Directive(keyword, text, number, number)
    if pending:
        yield pending


def _with_line_numbers(text: str, line: int) -> str:
    return _LINE_NUMBER.sub(lambda found: str(line + int((found[1] or "") + (found[2] or "0"))), text)


def _expanded(text: str, definitions: dict[str, str]) -> str:
    """MLIR's lit configuration expands definitions within definitions."""
    for _ in range(_MOST_EXPANSIONS if definitions else 0):
        added = sum(len(definitions.get(name, "")) for name in _SUBSTITUTION.findall(text))
        if len(text) + added > _LONGEST_COMMAND:
            break
        text, before = _SUBSTITUTION.sub(lambda found: definitions.get(found[0], found[0]), text), text
        if text == before:
            break
    return text


def _first_branches(text: str) -> str:
    for _ in range(min(text.count("%if "), _MOST_EXPANSIONS)):
        text = _CONDITIONAL.sub(r"\1", text)
    return text.strip()


def commands_in(text: str, line: int = 0) -> tuple[Command, ...]:
    """The commands of one line of shell."""
    commands: list[Command | None] = []
    words: list[str] = []
    redirections: list[tuple[str, str]] = []
    joint = operator = ""
    open_groups = 0
    for token in _TOKEN.finditer(text):
        if token["joint"]:
            commands.append(_command(words, line, joint, redirections))
            words, redirections, joint, operator = [], [], token["joint"], ""
        elif token["redirection"]:
            operator = token["redirection"]
        else:
            word = token["word"]
            # Parentheses group commands, but an unquoted pass pipeline has them too.
            if not words and word.startswith("("):
                word, open_groups = word[1:], open_groups + 1
            if open_groups and word.endswith(")") and word.count(")") > word.count("("):
                word, open_groups = word[:-1], open_groups - 1
            if operator:
                redirections.append((operator, _unquoted(word)))
            elif word:
                words.append(_unquoted(word))
            operator = ""
    return tuple(filter(None, [*commands, _command(words, line, joint, redirections)]))


def _command(words: list[str], line: int, joint: str, redirections: list[tuple[str, str]]) -> Command | None:
    for start, word in enumerate(words):
        if word not in ("not", "env", "--crash") and not _ASSIGNMENT.match(word):
            return Command(tuple(words[start:]), line, joint, tuple(words[:start]), tuple(redirections))
    return None


def _unquoted(word: str) -> str:
    def inner(found: re.Match[str]) -> str:
        return found[1] or found[2] or re.sub(r'\\(["\\$])', r"\1", found[3] or "")

    return _QUOTING.sub(inner, word)
