"""The records of `explain --format json`, for the analysed IR and with the lines of the source."""

from collections.abc import Iterator

from mlir_lens.ide.costs.records import Record, function_records
from mlir_lens.pipeline.dumps.blame import op_starting_on
from mlir_lens.pipeline.following.outcome import Outcome


def outcome_records(outcome: Outcome) -> Iterator[Record]:
    for function in function_records(outcome.analysed):
        record = _in_source(outcome, function)
        for cost, original in zip(record.get("costs", ()), function.get("costs", ()), strict=True):
            op = op_starting_on(outcome.analysed, original["line"] - 1)
            if cost["kind"] == "copy" and (cause := outcome.cause_of(op)):
                cost |= {"pass": cause.name, "message": outcome.about_copy(op, original["message"])}
        yield record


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
