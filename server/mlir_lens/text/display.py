"""Makes a file's text safe and short enough to show."""

import re
from collections.abc import Iterable

LONGEST_SHOWN = 300
_LONGEST_SENTENCE = 3000
_WORD = re.compile(r"\S+")


def printable(text: str) -> str:
    """Control characters, which could drive a terminal or break a line, as escapes."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def shortened(text: str, longest: int = LONGEST_SHOWN) -> str:
    return text if len(text) <= longest else f"{text[: longest - 1]}…"


def abridged(sentence: str) -> str:
    """With each huge name or literal cut short, so that the words around it are still there."""
    if len(sentence) <= LONGEST_SHOWN:
        return sentence
    return shortened(_WORD.sub(lambda word: shortened(word[0]), sentence), _LONGEST_SENTENCE)


def counted(number: int, noun: str) -> str:
    plural = f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def show_bytes(count: int) -> str:
    amount = float(min(count, 1 << 200))
    for unit in ("B", "KiB", "MiB", "GiB", "TiB"):
        if amount < 1024:
            return f"{amount:.1f}".removesuffix(".0") + f" {unit}"
        amount /= 1024
    return f"{amount:.3g} PiB"


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown word, if a known one is close."""
    from difflib import get_close_matches

    return "".join(f"; did you mean '{near}'?" for near in get_close_matches(word[:100], [*known], 1))
