"""A job runs only while it is advanced, and can be unwound from any checkpoint."""

import pytest

from mlir_lens.pausing import Job, checkpoint, interrupt


def counting(log, name):
    def work():
        try:
            for number in range(3):
                log.append(f"{name}{number}")
                checkpoint()
        except Exception:
            log.append("caught")
        finally:
            log.append(f"{name} ends")
        return name

    return Job(work)


def test_jobs_take_turns_at_checkpoints():
    log = []
    first, second = counting(log, "a"), counting(log, "b")
    for job in (first, second, first):
        job.advance(0)
    second.advance(60)
    assert log == ["a0", "b0", "a1", "b1", "b2", "b ends"]
    assert (first.is_done, second.result()) == (False, "b")
    first.cancel()
    assert log[6:] == ["a ends"]


def test_a_job_that_is_being_unwound_does_not_pause():
    def work():
        try:
            checkpoint()
        finally:
            interrupt()
            checkpoint()

    job = Job(work)
    job.advance(0)
    job.cancel()
    assert job.is_done


def test_an_error_reaches_the_caller():
    job = Job(lambda: 1 / 0)
    job.advance(0)
    with pytest.raises(ZeroDivisionError):
        job.result()
