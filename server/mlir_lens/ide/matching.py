"""How well a name matches what the user typed. Case does not matter."""

import re
from collections.abc import Callable

Rank = tuple[bool, bool, bool]


def matcher(typed: str) -> Callable[[str], object]:
    """A test for names that have the typed characters in that order."""
    steps = (f"[^{re.escape(character)}]*+{re.escape(character)}" for character in typed)
    return re.compile("".join(steps), re.IGNORECASE).match


def rank(name: str, typed: str) -> Rank:
    """The whole name sorts first, then its start, then a part of it."""
    name, typed = name.lower(), typed.lower()
    return name != typed, not name.startswith(typed), typed not in name
