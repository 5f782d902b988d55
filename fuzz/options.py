"""Any options, given directly or on a RUN line, are read or turned down with a short message."""

from random import Random

from harness import fuzz


def check(text: str, _: Random) -> None:
    from mlir_lens.workspace.document import Document
    from mlir_lens.workspace.options import OptionError, parse_options, show_options

    try:
        options = parse_options(text)
    except OptionError as error:
        assert len(str(error)) < 500
    else:
        show_options(options)
    for lines in (text, f"// RUN: mlir-opt --one-shot-bufferize={text}"):
        document = Document(lines)
        document.choice(document.chunks[0])


def seeds() -> list[str]:
    from mlir_lens.interfaces.options import Options

    words = [f"{name.replace('_', '-')}={value}" for name, value in Options._field_defaults.items()]
    return [
        *words,
        "\"bufferize-function-boundaries dialect-filter={tensor,scf} no-analysis-func-filter='f,g'\"",
        '// RUN: mlir-opt %s \\\n// RUN: -pass-pipeline="any(one-shot-bufferize{allow-unknown-ops})"',
        "%0 = transform.bufferization.one_shot_bufferize layout{IdentityLayoutMap} %a "
        "{bufferize_function_boundaries = true} : (!transform.any_op) -> !transform.any_op",
    ]


if __name__ == "__main__":
    fuzz(check, seeds)
