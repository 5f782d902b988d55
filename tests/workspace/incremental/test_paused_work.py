"""Work that is paused or cancelled at any checkpoint leaves nothing half built for others to see."""

from random import Random

import pytest

from mlir_lens.ide.facts import op_records
from mlir_lens.ide.findings.collect import all_diagnostics
from mlir_lens.pausing import Job
from mlir_lens.syntax import reader
from mlir_lens.workspace.document import Document
from support import LONG
from support.tensor_programs import tensor_program


def knowledge(document):
    return all_diagnostics(document), [*op_records(document)]


@pytest.mark.parametrize("seed", range(200 if LONG else 4))
def test_jobs_that_take_turns_agree_with_one_alone(seed, monkeypatch, caplog):
    monkeypatch.setattr(reader, "_LARGE_FUNCTION", 0)
    random, text = Random(seed), tensor_program(seed, size=4)
    document = Document(text)
    asks = [lambda: knowledge(document), lambda: ([*op_records(document)], all_diagnostics(document))[::-1]]
    jobs = [Job(ask) for ask in asks * 2]
    while running := [job for job in jobs if not job.is_done]:
        job = random.choice(running)
        if random.random() < 0.005:
            job.cancel()
            jobs[jobs.index(job)] = Job(random.choice(asks))
        else:
            job.advance(0)
    assert [job.result() for job in jobs] == [knowledge(Document(text))] * 4
    assert not caplog.records
