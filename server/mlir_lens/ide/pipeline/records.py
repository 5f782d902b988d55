"""The records of `explain --format json`, for the analysed IR and with the lines of the source."""

from collections.abc import Iterator

from mlir_lens.analysis.costs import written_transfers
from mlir_lens.ide.costs.lenses import functions_in
from mlir_lens.ide.costs.records import Record, function_record
from mlir_lens.ir.nodes import Operation
from mlir_lens.pipeline.dumps.blame import op_starting_on
from mlir_lens.pipeline.following.outcome import Outcome


def outcome_records(outcome: Outcome) -> Iterator[Record]:
    for analysed in (it for chunk in outcome.analysed.chunks for it in functions_in(chunk)):
        function = function_record(outcome.analysed, analysed)
        if "costs" in function and outcome.leaves_out(analysed):
            function = _only_written(function, analysed)
        record = _in_source(outcome, function)
        for cost, original in zip(record.get("costs", ()), function.get("costs", ()), strict=True):
            op = op_starting_on(outcome.analysed, original["line"] - 1)
            if cost["kind"] == "copy" and (cause := outcome.cause_of(op)):
                cost |= {"pass": cause.name, "message": outcome.about_copy(op, original["message"])}
        yield record


def _only_written(record: Record, function: Operation) -> Record:
    """What stays a tensor has no size in memory, so there are no figures for the peak."""
    lines = {op.line + 1 for op in function.walk() if written_transfers(op)}
    costs = [cost for cost in record["costs"] if cost["line"] in lines]
    copies = sum(cost["kind"] == "copy" for cost in costs)
    note = {
        "kind": "not-bufferized",
        "line": record["line"],
        "message": f"This function is {Outcome.why_left_out}.",
    }
    counts = {"allocations": len(costs) - copies, "copies": copies}
    return {"name": record["name"], "line": record["line"], **counts, "costs": costs, "notes": [note]}


def _in_source(outcome: Outcome, record: Record) -> Record:
    def translated(key: str, value: object) -> object:
        if isinstance(value, dict):
            return _in_source(outcome, value)
        if isinstance(value, list):
            return [translated(key, item) for item in value]
        if isinstance(value, int) and key.endswith(("line", "lines")):
            return outcome.source_line(value - 1) + 1
        return outcome.in_source_lines(value) if isinstance(value, str) and key != "name" else value

    return {key: translated(key, value) for key, value in record.items()}
