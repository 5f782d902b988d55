"""Runs work as the server does, pausing it wherever it allows."""

from mlir_lens.pausing import Job


def pauses_in(work):
    job, pauses = Job(work), -1
    while not job.is_done:
        job.advance(0)
        pauses += 1
    job.result()
    return pauses
