"""Stand-ins for models that are saved with their weights."""


def model_with_weights(line_sizes):
    """The text in pieces: a small function, then one line of hex for each size."""
    yield "func.func @main(%x: f32, %i: index) -> tensor<4xf32> {\n"
    for number in range(len(line_sizes)):
        yield f"  %w{number} = arith.constant dense_resource<w{number}> : tensor<4xf32>\n"
    yield "  %r = tensor.insert %x into %w0[%i] : tensor<4xf32>\n  return %r : tensor<4xf32>\n}\n"
    yield "\n{-#\n  dialect_resources: {\n    builtin: {\n"
    for number, size in enumerate(line_sizes):
        yield f'      w{number}: "0x04000000{"A7" * (size // 2)}"{"," * (number + 1 < len(line_sizes))}\n'
    yield "    }\n  }\n#-}\n"
