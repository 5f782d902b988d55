"""What programs do once MLIR 22 has bufferized them."""

from support import mlir_opt

OPTIONS = (
    "bufferize-function-boundaries allow-return-allocs-from-loops allow-unknown-ops "
    "function-boundary-type-conversion=identity-layout-map"
)


def through_mlir(texts, *flags):
    """Each text after the passes, or `None` where MLIR rejects it. One process takes them all."""
    if not texts:
        return []
    done = mlir_opt("\n// -----\n".join(texts), "--split-input-file", *flags)
    if done.returncode not in (0, 1):
        return [None] if len(texts) == 1 else [through_mlir([text], *flags)[0] for text in texts]
    parts = done.stdout.split("// -----\n")
    assert len(parts) == len(texts)
    return [part if part.strip() else None for part in parts]


def bufferized_by_mlir(texts, options=OPTIONS):
    return through_mlir(texts, f"--one-shot-bufferize={options}")
