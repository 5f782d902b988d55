"""Generated inputs, so that the benchmarks run on any checkout."""

T = "tensor<128x128xf32>"
_LAYER = """\
  %w{n} = arith.constant dense_resource<__elided__> : {T}
  %p{n} = linalg.matmul ins(%x{n}, %w{n} : {T}, {T}) outs(%zeros : {T}) -> {T}
  %q{n} = linalg.generic {{indexing_maps = [#id, #id], iterator_types = ["parallel", "parallel"]}} \
ins(%p{n} : {T}) outs(%e{hub} : {T}) {{
  ^bb0(%in: f32, %out: f32):
    %y = arith.maximumf %in, %zero : f32
    linalg.yield %y : f32
  }} -> {T}
  %s{n} = tensor.extract_slice %q{n}[0, 0] [64, 128] [1, 1] : {T} to tensor<64x128xf32>
  %own{n} = tensor.empty() : {T}
  %x{following} = tensor.insert_slice %s{n} into %own{n}[64, 0] [64, 128] [1, 1] : tensor<64x128xf32> into {T}
"""
_ALIASES = "#id = affine_map<(i, j) -> (i, j)>\n"
# About as many as share one tensor.empty in a 32-layer Llama.
_LAYERS_SHARING = 400


def _function(name: str, layers: int) -> str:
    text = [f"func.func @{name}(%x0: {T}) -> {T} {{\n  %zero = arith.constant 0.0 : f32\n"]
    for n in range(layers):
        hub = n // _LAYERS_SHARING
        if not n % _LAYERS_SHARING:
            text.append(f"  %e{hub} = tensor.empty() : {T}\n")
            text.append(f"  %zeros{hub} = linalg.fill ins(%zero : f32) outs(%e{hub} : {T}) -> {T}\n")
        text.append(_LAYER.format(n=n, following=n + 1, hub=hub, T=T).replace("%zeros", f"%zeros{hub}"))
    return "".join([*text, f"  return %x{layers} : {T}\n}}\n"])


def one_function(lines: int) -> str:
    return _ALIASES + _function("model", lines // _LAYER.count("\n"))


def many_functions(count: int) -> str:
    return _ALIASES + "".join(_function(f"layer{number}", 1) for number in range(count))


TRANSFORM_SCRIPT = """\
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    %b = transform.bufferization.one_shot_bufferize %f : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
"""
