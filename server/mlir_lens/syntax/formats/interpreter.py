"""Reads an op by its declarative `assemblyFormat`."""

from mlir_lens.syntax.parser import OpParser


def read_format(parser: OpParser) -> None:
    raise NotImplementedError
