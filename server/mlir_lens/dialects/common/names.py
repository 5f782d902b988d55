"""Long lists of op names."""


def prefixed(prefix: str, words: str) -> list[str]:
    """`["tosa.clamp", "tosa.resize"]` for `"tosa."` and `"clamp resize"`."""
    return [prefix + word for word in words.split()]
