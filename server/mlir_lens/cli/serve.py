"""Run the language server on standard input and output. An editor starts this."""

import argparse
import gc


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="accepted because clients add it")
    parser.add_argument("--clientProcessId", help=argparse.SUPPRESS)


def run(arguments: argparse.Namespace) -> int:
    # Start-up makes nothing but lasting objects, which the collector need never look at.
    gc.disable()
    from mlir_lens.lsp.features import create_server

    server = create_server()
    gc.freeze()
    return server.serve()
