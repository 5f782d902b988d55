"""Over 10,000 edits and 200 documents, memory stays level and every request is answered."""

import sys
from random import Random

import pytest

from support.every_request import RICH_CLIENT, advertised_requests, answers
from support.stdio_client import StdioClient
from support.tensor_programs import tensor_program


@pytest.mark.skipif(sys.platform != "linux", reason="reads memory as Linux reports it")
def test_memory_stays_level():
    random, memory = Random(0), []
    with StdioClient() as client:
        capabilities = client.initialize(RICH_CLIENT)
        lasting = "file:///lasting.mlir"
        client.open(tensor_program(1, size=3), lasting)
        for number in range(200):
            passing = f"file:///{number}.mlir"
            client.open(tensor_program(number, size=2), passing)
            for uri in (lasting, passing):
                for step in range(13):
                    typed = f"  %n{number}_{step} = tensor.insert %x into %a[%c0] : tensor<8xi32>\n"
                    client.edit((5, 0), (5, 0), typed[: random.choice([20, -1])] + "\n", uri)
                    if step % 4 == 0:
                        assert f"%n{number}_{step}" in client.hover(5, 3, uri)
                    client.edit((5, 0), (6, 0), "", uri)
                [*answers(client, random.sample([*advertised_requests(capabilities, 5, 10, uri)], 3))]
            client.close(passing)
            client.notifications.clear()
            memory.append(client.memory())
        assert (client.shut_down(), client.log) == (0, "")
    # The collector runs rarely, so memory rises and falls. Its peaks must not rise.
    assert max(memory[130:]) < 1.1 * max(memory[:130]), [size >> 20 for size in memory[::10]]
