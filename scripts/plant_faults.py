"""Plant seeded faults in valid MLIR, and count how many of those that MLIR rejects we report.

A fault counts as flagged if we report an error on the op that was changed or on the op that MLIR blames.
It is "alone" if that is our only error, and "kept" if every other op still has its name and types.

example:
  scripts/plant_faults.py --count 100 --show 3 ../shared/corpus
"""

import argparse
import random
import re
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from mlir_lens.ide.facts import op_records
from mlir_lens.ide.findings.collect import all_diagnostics
from mlir_lens.ide.findings.diagnostic import Diagnostic
from mlir_lens.ir.dominance import is_available
from mlir_lens.ir.nodes import Operation, Value, walk
from mlir_lens.ir.scopes import visible_regions
from mlir_lens.runtime import tune_interpreter
from mlir_lens.syntax.layout import name_span, operand_span, own_spans, tokens, value_span
from mlir_lens.text.edits import TextEdit, apply_edits, insert
from mlir_lens.text.positions import Span
from mlir_lens.workspace.document import Document

LONGEST_CHUNK = 600
GOAL = 0.95
# How MLIR words what ODS declares. Its other complaints about types come from each op's own C++.
DECLARED_IN_ODS = re.compile(r"(operand|result) #\d+ must be|failed to verify that|requires the same")
MLIR_ERROR = re.compile(r"^<stdin>:(\d+):(\d+): error: (.*)", re.MULTILINE)

Edits = list[TextEdit] | None
Planter = Callable[[random.Random, Document, Operation], Edits]


def plant_syntax(rng: random.Random, document: Document, op: Operation) -> Edits:
    kind, span = rng.choice(
        [token for token in tokens(op) if token.kind not in ("name", "region")] or [(0, 0)]
    )
    if not isinstance(span, Span):
        return None
    text = document.buffer.slice(span)
    if kind in ("type", "attribute") and text[-1] in ">]}":
        return [TextEdit(span, rng.choice([text[:-1], "", f"{text} {text}"]))]
    return [TextEdit(span, rng.choice(["", f"{text} {text}", f"{text} {rng.choice(',:)]=')}"]))]


def plant_undefined_value(rng: random.Random, document: Document, op: Operation) -> Edits:
    return [TextEdit(operand_span(rng.choice(op.operands)), "%nowhere")] if op.operands else None


def _values_before(op: Operation) -> list[Value]:
    named = [value for region in visible_regions(op.block.region) for value in region.names.values()]
    return [value for value in named if "#" not in value.name and is_available(value, op)]


def plant_redefined_value(rng: random.Random, document: Document, op: Operation) -> Edits:
    earlier = _values_before(op)
    if len(op.results) != 1 or not op.results[0].name or not earlier:
        return None
    name = rng.choice(earlier).name
    spans = {value_span(op.results[0]), *map(operand_span, op.results[0].uses)}
    return [TextEdit(span, name) for span in spans]


def plant_dominance(rng: random.Random, document: Document, op: Operation) -> Edits:
    use = rng.choice(op.operands) if op.operands else None
    values = [value for region in visible_regions(op.block.region) for value in region.names.values()]
    later = [value for value in values if use and value.type == use.type and not is_available(value, op)]
    return [TextEdit(operand_span(use), rng.choice(later).name)] if use and later else None


def plant_use_type(rng: random.Random, document: Document, op: Operation) -> Edits:
    use = rng.choice(op.operands) if op.operands else None
    others = [value for value in _values_before(op) if use and value.type != use.type]
    return [TextEdit(operand_span(use), rng.choice(others).name)] if use and others else None


def plant_unknown_symbol(rng: random.Random, document: Document, op: Operation) -> Edits:
    spans = [span for _, span in tokens(op) if document.buffer.slice(span).startswith("@")]
    return [TextEdit(rng.choice(spans), "@nowhere")] if spans and op.symbol is None else None


def _fresh(types: Sequence[str]) -> tuple[list[str], str]:
    """Names, and the ops that define them with these types."""
    names = [f"%planted{number}" for number in range(len(types))]
    ops = [
        f"{name} = builtin.unrealized_conversion_cast to {it}\n"
        for name, it in zip(names, types, strict=True)
    ]
    return names, "".join(ops)


def _retyped(rng: random.Random, text: str) -> str:
    """A type that differs in its element, a size or its rank, or altogether."""
    changed = [
        re.sub(
            r"(?<![a-wyz])(f\d+|bf16|i\d+|index)\b",
            rng.choice(["f32", "i32", "i1", "f64", "index"]),
            text,
            count=1,
        ),
        re.sub(r"(?<=[<x])\d+(?=x)", "7", text, count=1),
        re.sub(r"^(tensor|memref|vector)<", r"\1<3x", text),
        rng.choice(["f32", "i32", "index", "tensor<4xf32>", "memref<4xi8>"]),
    ]
    return rng.choice([other for other in changed if other != text] or ["i7"])


def _with_other_operands(rng: random.Random, op: Operation, keep: int, form: str) -> Edits:
    """Rewrites the op with one operand more, one less, or one of another type. `form` takes both lists."""
    passed = [(use.name, str(use.type)) for use in op.operands[keep:]]
    at = rng.randrange(len(passed) + 1)
    type_ = _retyped(rng, passed[at][1]) if at < len(passed) else "i32"
    names, prelude = _fresh([type_])
    passed[at : at + 1] = [] if at < len(passed) and rng.random() < 0.4 else [(names[0], type_)]
    text = form.replace("NAMES", ", ".join(name for name, _ in passed))
    text = (
        text.replace("TYPES", ", ".join(type_ for _, type_ in passed))
        .replace("( : )", "")
        .removesuffix("  : ")
    )
    return [insert(op.span.start, prelude), TextEdit(Span(name_span(op).start, op.span.end), text)]


def plant_call(rng: random.Random, document: Document, op: Operation) -> Edits:
    if not op.has("CallOpInterface") or "callee" not in op.attributes:
        return None
    results = ", ".join(str(value.type) for value in op.results)
    return _with_other_operands(
        rng, op, 0, f"{op.name} {op.attributes['callee']}(NAMES) : (TYPES) -> ({results})"
    )


def _plant_in_terminator(rng: random.Random, op: Operation, of_function: bool) -> Edits:
    ends = op.has("Terminator") and not op.regions and not op.parsed.successors
    if not ends or op.block.region.op.has("FunctionOpInterface") != of_function:
        return None
    if op.name == "scf.condition":
        return _with_other_operands(rng, op, 1, f"{op.name}({op.operands[0].name}) NAMES : TYPES")
    return _with_other_operands(rng, op, 0, f"{op.name} NAMES : TYPES")


def plant_branch(rng: random.Random, document: Document, op: Operation) -> Edits:
    labels = [span for kind, span in tokens(op) if kind == "label"] if op.parsed.successors else []
    if len(labels) == 1 and not op.regions and rng.random() < 0.7:
        return _with_other_operands(rng, op, 0, f"{op.name} {op.parsed.successors[0]}(NAMES : TYPES)")
    others = ["^nowhere", *(block.label.name for block in op.block.region.blocks if block.label)]
    return [TextEdit(rng.choice(labels), rng.choice(others))] if labels else None


def plant_missing_terminator(rng: random.Random, document: Document, op: Operation) -> Edits:
    return [TextEdit(op.span, "")] if op.has("Terminator") and not op.regions else None


def plant_types(rng: random.Random, document: Document, op: Operation) -> Edits:
    """Puts before the op a copy that has one type changed, and operands that have the types it states."""
    spans = [span for kind, span in tokens(op) if kind == "type"]
    if not spans or op.has("Terminator") or op.symbol or op.height > 20 or op.parsed.generic:
        return None
    start, span = name_span(op).start, rng.choice(spans)
    old = document.buffer.slice(span)
    parts = [*re.finditer(r"(?:tensor|memref|vector)<[^<>]*>|\b(?:[fi]\d+|index)\b", old)]
    if not parts:
        return None
    part = rng.choice(parts)
    new = old[: part.start()] + _retyped(rng, part[0]) + old[part.end() :]
    text = (
        document.buffer.slice(Span(start, span.start))
        + new
        + document.buffer.slice(Span(span.end, op.span.end))
    )
    above = "".join(
        f"{alias.name} = {alias.text}\n" for it in document.chunks[0].statements if (alias := it.parsed.alias)
    )
    trial = Document(f"{above}{op.name}{text.removeprefix(op.parsed.spelling)}")
    copy = trial.chunks[0].statements[-1]
    if not copy.parsed.understood or copy.name != op.name:
        return None
    names, prelude = _fresh(
        [str(use.stated_type or was.type) for use, was in zip(copy.operands, op.operands, strict=True)]
    )
    edits = [TextEdit(operand_span(use), name) for use, name in zip(copy.operands, names, strict=True)]
    return [insert(op.span.start, f"{prelude}{apply_edits(trial.buffer, edits).removeprefix(above)}\n")]


def plant_misspelling(rng: random.Random, document: Document, op: Operation) -> Edits:
    name = op.parsed.spelling
    first = name.find(".") + 1
    if op.parsed.generic or len(name) - first < 2:
        return None
    at, letter = rng.randrange(first, len(name) - 1), rng.choice("aeioulnrst")
    slips = ["", name[at] * 2, letter, letter + name[at]]
    typos = [name[:at] + slip + name[at + 1 :] for slip in slips]
    typo = rng.choice([*typos, name[:at] + name[at + 1] + name[at] + name[at + 2 :]])
    return [TextEdit(name_span(op), typo)]


PLANTERS: dict[str, Planter] = {
    "syntax": plant_syntax,
    "undefined value": plant_undefined_value,
    "redefined value": plant_redefined_value,
    "dominance": plant_dominance,
    "type of a use": plant_use_type,
    "unknown symbol": plant_unknown_symbol,
    "call": plant_call,
    "return": lambda rng, _, op: _plant_in_terminator(rng, op, of_function=True),
    "yield": lambda rng, _, op: _plant_in_terminator(rng, op, of_function=False),
    "branch": plant_branch,
    "missing terminator": plant_missing_terminator,
    "ODS constraint": plant_types,
    "misspelt op": plant_misspelling,
}
# Counted apart: we check only the common rules among those that ops have in C++.
OWN_RULE = "op's own rule"


class Rejection(NamedTuple):
    line: int
    message: str


class Outcome(NamedTuple):
    kind: str
    flagged: bool
    alone: bool
    kept: bool
    story: str


def ask_mlir(mlir_opt: str, text: str) -> Rejection | None:
    """The line is -1 where MLIR names none in this text, as when it crashes."""
    command = [mlir_opt, "--allow-unregistered-dialect", "--mlir-disable-threading", "-o", "/dev/null"]
    done = subprocess.run(command, input=text, text=True, errors="replace", capture_output=True, timeout=120)
    found = MLIR_ERROR.search(done.stderr)
    if done.returncode == 0:
        return None
    return Rejection(int(found[1]) - 1, found[3]) if found else Rejection(-1, "")


def errors_in(document: Document) -> list[Diagnostic]:
    return [found for found in all_diagnostics(document) if found.severity == "error"]


def _lines_of(op: Operation) -> set[int]:
    return {line for start, end in own_spans(op) for line in range(start.line, end.line + 1)}


def _facts(document: Document) -> Counter[object]:
    return Counter(
        (record["name"], tuple(value.get("type") for value in record["results"]))
        for record in op_records(document)
    )


def judge(
    kind: str, original: Document, op: Operation, edits: list[TextEdit], rejection: Rejection
) -> Outcome:
    faulty = original.with_text(apply_edits(original.buffer, edits))
    errors = errors_in(faulty)
    growth = len(faulty.buffer.lines) - len(original.buffer.lines)
    right = {rejection.line, *range(op.line, op.line + max(growth, 0) + 1), *_lines_of(op)}
    if edits == [TextEdit(op.span, "")]:
        # A terminator that is gone can only be missed at the op before it.
        right.update(line for before in op.block.ops[-2:-1] for line in _lines_of(before))
    flagged = any(
        not right.isdisjoint(_lines_of(faulty.op_at(error.span.start))) or error.span.start.line in right
        for error in errors
    )
    lost = (_facts(original) - _facts(faulty)).total()
    shown = faulty.buffer.lines[min(rejection.line, len(faulty.buffer.lines) - 1)].strip()
    said = [f"{error.span.start.line + 1}: {error.message}" for error in errors[:3]]
    blamed = f"{rejection.line + 1}: {rejection.message[:200]}"
    story = f"{op.name}: {shown[:200]}\n    MLIR: {blamed}\n    ours: {said}"
    return Outcome(kind, flagged, len(errors) == 1, lost <= 1, story)


def chunks_in(paths: Sequence[Path]) -> list[list[str]]:
    """For each file, its parts that are short and expect no error."""
    files = sorted(file for path in paths for file in (path.rglob("*.mlir") if path.is_dir() else [path]))
    parts = [
        re.split(r"^// -----.*\n", file.read_text(errors="replace"), flags=re.MULTILINE) for file in files
    ]
    usable = [
        [it for it in own if "%" in it and it.count("\n") < LONGEST_CHUNK and "expected-" not in it]
        for own in parts
    ]
    return [own for own in usable if own]


def outcomes(
    paths: Sequence[Path], count: int, seed: int, mlir_opt: str, only: Sequence[str] = (*PLANTERS,)
) -> Iterator[Outcome]:
    """Up to `count` rejected faults of each kind. Each file is as likely to be picked as any other."""
    files = chunks_in(paths)
    valid: dict[str, bool] = {}
    for kind, planter in PLANTERS.items():
        rng, done, seen = random.Random(f"{seed} {kind}"), 0, set()
        for _ in range(count * 100 if kind in only and files else 0):
            text = rng.choice(rng.choice(files))
            if not valid.get(text, True):
                continue
            document = Document(text)
            ops = [
                op
                for op in walk(document.chunks[0].statements)
                if op.parsed.definition and op.parsed.understood
            ]
            rng.shuffle(ops)
            op, edits = next(
                ((op, it) for op in ops[:50] if (it := planter(rng, document, op))), (None, None)
            )
            if op is None or edits is None or (faulty := apply_edits(document.buffer, edits)) in seen:
                continue
            seen.add(faulty)
            if text not in valid:
                valid[text] = ask_mlir(mlir_opt, text) is None
            rejection = ask_mlir(mlir_opt, faulty) if valid[text] else None
            if rejection and rejection.line >= 0:
                is_own = planter is plant_types and not DECLARED_IN_ODS.search(rejection.message)
                yield judge(OWN_RULE if is_own else kind, document, op, edits, rejection)
                done += not is_own
            if done == count:
                break


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path, help=".mlir files, or folders of them")
    parser.add_argument("--count", type=int, default=100, help="rejected faults of each kind")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", nargs="+", default=[*PLANTERS], choices=PLANTERS, metavar="KIND")
    parser.add_argument("--show", type=int, default=0, help="shortfalls to print for each kind and column")
    parser.add_argument("--mlir-opt", default="mlir-opt-22")
    arguments = parser.parse_args()
    tune_interpreter()
    by_kind: dict[str, list[Outcome]] = defaultdict(list)
    for outcome in outcomes(
        arguments.paths, arguments.count, arguments.seed, arguments.mlir_opt, arguments.only
    ):
        by_kind[outcome.kind].append(outcome)
    for kind, found in by_kind.items():
        shortfalls = {
            "missed": [it for it in found if not it.flagged],
            "not alone": [it for it in found if it.flagged and not it.alone],
            "not kept": [it for it in found if not it.kept],
        }
        for what, short in shortfalls.items():
            for outcome in short[: arguments.show]:
                print(f"{what} ({kind}) {outcome.story}")
    own = by_kind.pop(OWN_RULE, [])
    everything = [outcome for found in by_kind.values() for outcome in found]
    print(f"{'kind':20}{'rejected':>9}{'flagged':>9}{'alone':>9}{'kept':>9}")
    for kind, found in (*by_kind.items(), ("all of these", everything), (OWN_RULE, own)):
        if found:
            shares = (sum(column) / len(found) for column in zip(*(it[1:4] for it in found), strict=True))
            print(f"{kind:20}{len(found):9}" + "".join(f"{share:9.1%}" for share in shares))
    return 0 if everything and sum(it.flagged for it in everything) >= GOAL * len(everything) else 1


if __name__ == "__main__":
    sys.exit(main())
