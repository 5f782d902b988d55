"""Times the first hover in a log of many passes."""

from inputs import one_function
from server_requests import CAPABILITIES, milliseconds

from support.stdio_client import StdioClient

_PASSES = 200


def time_long_dump() -> dict[str, float]:
    ir = one_function(8_000)
    text = "".join(f"// -----// IR Dump After Pass{n} (pass{n}) //----- //\n{ir}" for n in range(_PASSES))
    line = (ir.count("\n") + 1) * (_PASSES // 2) + 6
    with StdioClient() as client:
        client.initialize(CAPABILITIES)
        # This returns once the server has taken the text.
        client.open(text)
        first = milliseconds(lambda: client.hover(line, 3))
        facts = first + milliseconds(lambda: client.facts(line, 3))
        return {
            "file, MB": len(text) / 2**20,
            "received to hover, ms": first,
            "received to facts, ms": facts,
            "peak MB": client.peak_memory() / 2**20,
        }
