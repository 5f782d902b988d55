"""No request fails or logs anything, wherever it points in a damaged file. MLIR_LENS_LONG=1 tries more."""

from random import Random

import pytest

from support import LONG
from support.every_request import RICH_CLIENT, advertised_requests, answers
from support.mutations import mutated, sample_files
from support.stdio_client import StdioClient


def random_place(text, random):
    """Often an op's name, where the code actions are."""
    lines = text.split("\n")
    line = random.randrange(len(lines))
    name = lines[line].find(".")
    return line, name if name > 0 and random.random() < 0.5 else random.randint(0, len(lines[line]) + 1)


@pytest.mark.parametrize("seed", range(40 if LONG else 1))
def test_every_request_at_random_positions(seed):
    random, samples = Random(seed), sample_files()
    with StdioClient() as client:
        capabilities = client.initialize(RICH_CLIENT)
        for _ in range(25):
            text = random.choice(samples)
            for _ in range(random.randint(1, 4)):
                text = mutated(text, random)
            client.open(text)
            for _ in range(2):
                assert [*answers(client, advertised_requests(capabilities, *random_place(text, random)))]
                place = random_place(text, random)
                version = client.edit(place, place, mutated(random.choice(text.split("\n")), random))
            client.diagnostics(version)
            assert client.log == "", text
        assert client.shut_down() == 0
