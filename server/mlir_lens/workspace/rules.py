"""The code of every rule that can report a diagnostic, and what it reports."""

from collections.abc import Iterable

from mlir_lens.text.display import did_you_mean, shortened

RULES = {
    "syntax": "Text cannot be read as MLIR.",
    "misspelt-op": "The name of an op is one slip away from a known one.",
    "undefined-value": "No value of this name is in scope.",
    "redefined-value": "The name of a value is already taken.",
    "dominance": "A value is not defined on every path to its use.",
    "type-mismatch": "A use states another type than the value has.",
    "undefined-block": "A branch names no block of its region.",
    "redefined-block": "Two blocks have one label.",
    "undefined-symbol": "A reference names no symbol.",
    "redefined-symbol": "Two symbols in one table have one name.",
    "undefined-alias": "An alias is not defined before its use.",
    "redefined-alias": "An alias is defined twice.",
    "cyclic-alias": "An alias is defined in terms of itself.",
    "call-mismatch": "A call does not fit its callee.",
    "return-mismatch": "A return does not fit its function's results.",
    "yield-mismatch": "A terminator passes on other values than the op around it needs.",
    "branch-mismatch": "A branch does not fit the block that it leads to.",
    "missing-terminator": "A block does not end with a terminator.",
    "misplaced-terminator": "A terminator is not last, or is of the wrong kind.",
    "wrong-parent": "An op cannot stand in the op around it.",
    "type-constraint": "An operand or result breaks a constraint of the op's ODS.",
    "invalid-op": "An op lacks a required part, or breaks a rule of its own.",
    "mlir-opt": "Your own mlir-opt reports an error.",
    "pipeline-failed": "Your own mlir-opt fails or crashes in a pass before bufferization.",
    "bufferization-failed": "One-Shot Bufferize would refuse this valid function.",
    "nested-bufferization-failed": "One-Shot Bufferize would refuse this function of a nested module.",
    "miscompile": "One-Shot Bufferize would change what this program computes.",
    "use-after-free": "A buffer is used after it was freed.",
    "double-free": "A buffer is freed twice.",
    "free-of-alloca": "A buffer on the stack is freed.",
    "free-of-global": "A global is freed.",
    "free-of-view": "A view is freed in place of its buffer.",
    "return-of-alloca": "A function returns a buffer on its own stack.",
    "write-to-constant": "A constant global is written.",
    "leak": "A buffer is never freed.",
    "uninitialized-read": "A buffer is read before anything is written to it.",
    "out-of-bounds": "An access lies outside its buffer.",
    "data-race": "Parallel iterations touch the same memory, and one writes it.",
    "overlapping-operands": "An op writes memory that it also reads in another order.",
    "alloca-in-loop": "The stack grows with each iteration of a loop.",
    "dead-write": "What is written is never read.",
    "over-budget": "A function copies or holds more than the project allows.",
    "transform-consumed-handle": "A transform script uses a handle that an earlier op consumed.",
    "transform-target": "The one_shot_bufferize op of a transform script has a target that it refuses.",
    "transform-function-boundaries": "The one_shot_bufferize op cannot bufferize function boundaries here.",
    "transform-memcpy-op": "The one_shot_bufferize op names a copy op that it does not support.",
    "bad-option": "Bufferization options cannot be read.",
    "project-file": "Something in mlir-lens.toml cannot be used.",
    "bytecode": "The file is MLIR bytecode, not text.",
    "stale-check": "A FileCheck line cannot check what it seems to.",
    "test-failed": "The test failed here when you last ran it.",
    "unknown-op": "A known dialect lacks this op.",
    "unfamiliar-syntax": "The op's text fits the syntax of no known release.",
    "outdated-op": "Only an earlier release accepts this spelling.",
    "buffer-copy": "Bufferization copies here.",
}


def unknown_rules(codes: Iterable[str]) -> list[str]:
    """A message for each code that names no rule."""
    unknown = (code for code in codes if code not in RULES)
    return [f"there is no rule '{shortened(code)}'{did_you_mean(code, RULES)}" for code in unknown]
