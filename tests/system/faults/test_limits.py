"""The limits of docs/limits.md, through a real server under a cap on memory and processor time."""

import subprocess
import sys

import pytest

from support import LONG
from support.command_line import capped, mlir_lens
from support.every_request import RICH_CLIENT, advertised_requests, answers
from support.extreme_files import CHAINED, NESTED, SOUND
from support.stdio_client import StdioClient

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")

MANY = 20_000 if LONG else 2000
COSTLY = {
    "cyclic aliases": "!a = tuple<!b>\n!b = tuple<!a>\n#c = [#c]\nfunc.func private @f(!a) attributes {c = #c}\n",
    "doubling aliases": "".join(["!a0 = i32\n", *(f"!a{n + 1} = tuple<!a{n}, !a{n}>\n" for n in range(900)), "func.func private @f(!a900)\n"]),
    "huge integers": f'%a = arith.constant {"9" * 10**6} : i64\n%b = tensor.empty() : tensor<{"9" * 5000}xf32>\n%c:{"9" * 30} = "a.b"() : () -> i32\n%d = arith.constant 0 : i{"9" * 50}\n',
    "unclosed string": f'"a.b"() {{a = "{"x" * 10**6}\n',
    "unclosed brackets of an unknown op": "foo.bar (\n" * MANY,
    "unclosed types": "memref.dealloc %a : memref<\n" * MANY,
    "unclosed signatures": "func.func private @f(tensor<\n" * MANY,
    "unclosed aliases": "#a = [\n" * MANY,
    "stray braces": "}\n" * MANY,
}  # fmt: skip


@pytest.fixture
def client():
    with StdioClient(timeout=600, **capped(600 if LONG else 60, 1500)) as client:
        client.capabilities = client.initialize(RICH_CLIENT)
        yield client


def errors_in(client, text):
    """The function after the text has to work, and so has every request in the middle of the text."""
    lines, logged = text.splitlines(), client.log
    diagnostics = client.diagnostics(client.open(text + SOUND))
    middle = len(lines) // 2 - len(lines) // 8
    assert [
        *answers(client, advertised_requests(client.capabilities, middle, max(lines[middle].find("."), 0)))
    ]
    assert "memref<4xf32" in client.facts(len(lines), SOUND.index("%t"))
    assert client.log == logged
    return [found["message"] for found in diagnostics if found["severity"] == 1]


@pytest.mark.parametrize("nested", NESTED)
def test_nesting_within_the_limit(client, nested):
    assert errors_in(client, nested(995)) == []


@pytest.mark.parametrize("nested", NESTED)
def test_nesting_past_the_limit(client, nested):
    errors = errors_in(client, nested(5000 if LONG else 1100))
    # A location is skipped, not read.
    assert "location" in nested.__name__ or any("may nest at most 1,000 levels" in error for error in errors)


@pytest.mark.parametrize("chained", CHAINED)
def test_long_chains(client, chained):
    assert errors_in(client, chained(20_000 if LONG and "affine" not in chained.__name__ else 500)) == []


@pytest.mark.parametrize("name", COSTLY)
def test_what_could_cost_more_than_its_text(client, name):
    errors = errors_in(client, COSTLY[name])
    assert bool(errors) == (name not in ("doubling aliases", "unclosed brackets of an unknown op"))
    assert max(map(len, errors), default=0) < 1000


def test_endless_recursion_through_c_stays_an_exception():
    program = """
from functools import cache
from mlir_lens.runtime import on_deep_stack, tune_interpreter
tune_interpreter()
memo = cache(lambda n: sum(any(memo(m) for m in [n + 1]) for _ in "."))
on_deep_stack(lambda: memo(0))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr.splitlines()[-1][:14]) == (1, "RecursionError")


@pytest.mark.parametrize("command", ["explain", "analyze", "bufferize"])
def test_commands_at_the_limit(command):
    text = "// -----\n".join(nested(995) for nested in (NESTED if LONG else NESTED[1:2]))
    status, output, errors = mlir_lens(command, "-", given=text.encode(), **capped(60, 1500))
    assert (status, errors, bool(output)) == (0, "", True)
