"""Write docs/refactorings.md from the docstrings of the refactorings."""

from pathlib import Path

from mlir_lens.refactor.manual import entries

PAGE = Path(__file__).resolve().parent.parent / "docs" / "refactorings.md"
INTRODUCTION = """\
<!-- Written by scripts/generate_refactoring_docs.py from the docstrings in server/mlir_lens/refactor/. -->

# Refactorings

Put the cursor where an example has `$0` and ask for code actions (`Ctrl+.` in VS Code). An action edits
only the text that must change, and keeps names, comments, locations, indentation and line ends. Where it
cannot prove that the program will do the same, the Refactor menu shows it disabled, with the reason. An
op whose effects are unknown proves nothing, and a function with a syntax error is never edited.

`mlir-lens refactor KIND FILE` runs the same code in batch. `KIND` is a kind or its last part.

```sh
mlir-lens refactor outParams model.mlir                          # print a diff
mlir-lens refactor outParams --function main --write model.mlir  # replace the file
```
"""


def page() -> str:
    parts = [INTRODUCTION]
    for entry in entries():
        parts.append(f"## {entry.title}\n\n`{entry.kind}`\n\n{entry.description}\n")
        for example in entry.examples:
            parts.append(
                f"Before:\n\n```mlir\n{example.before}```\n\nAfter:\n\n```mlir\n{example.after}```\n"
            )
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
