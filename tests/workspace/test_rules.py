import re

from mlir_lens.workspace.rules import RULES
from support import ROOT


def test_the_codes_that_can_be_turned_off_are_those_of_the_manual():
    first_cells = re.findall(r"^\| (`[^|]*)\|", (ROOT / "docs/rules.md").read_text(), re.MULTILINE)
    assert {*re.findall(r"`([a-z-]+)`", " ".join(first_cells))} == RULES.keys()
