"""Files at and past the limits of docs/limits.md, and long chains, which have no limit."""

T = "tensor<4xf32>"
M = "memref<4xf32>"
SOUND = f"func.func @sound(%t: {T}) -> {T} {{\n  return %t : {T}\n}}\n"


def nested_ifs(depth):
    return "func.func @f(%p: i1) {\n" + "scf.if %p {\n" * depth + "}\n" * depth + "return\n}\n"


def nested_loops(depth):
    heads = (
        f"%r{n} = scf.for %i{n} = %c to %c step %c iter_args(%t{n + 1} = %t{n}) -> {T} {{\n"
        for n in range(depth)
    )
    ends = (f"scf.yield %r{n + 1} : {T}\n}}\n" for n in reversed(range(depth)))
    write = f"%r{depth} = tensor.insert %x into %t{depth}[%c] : {T}\n"
    head = f"func.func @f(%t0: {T}, %c: index, %x: f32) -> {T} {{\n"
    return "".join([head, *heads, write, *ends, f"return %r0 : {T}\n}}\n"])


def nested_buffer_regions(depth):
    heads = (f"%r{n} = scf.execute_region -> {M} {{\n" for n in range(depth))
    ends = (f"scf.yield %r{n + 1} : {M}\n}}\n" for n in reversed(range(depth)))
    inner = f"%r{depth} = memref.alloc() : {M}\n"
    return "".join([f"func.func @f() -> {M} {{\n", *heads, inner, *ends, f"return %r0 : {M}\n}}\n"])


def nested_modules(depth):
    return "module @m {\n" * depth + "}\n" * depth


def nested_generic_ops(depth):
    return '"a.b"() ({' * depth + "}) : () -> ()" * depth + "\n"


def nested_types(depth):
    return f"func.func private @f({'tuple<' * depth}i32{'>' * depth})\n"


def nested_function_types(depth):
    return f"func.func private @f({'() -> (' * depth}i32{')' * depth})\n"


def nested_attributes(depth):
    return f'"a.b"() {{a = {"[" * depth}{"]" * depth}}} : () -> ()\n'


def nested_affine_brackets(depth):
    return f'"a.b"() {{a = affine_map<(d0) -> ({"(" * depth}d0{" + 1)" * depth})>}} : () -> ()\n'


def nested_locations(depth):
    return f'"a.b"() : () -> () loc({"callsite(unknown at " * depth}unknown{")" * depth})\n'


def _chain(length, type_, step, end):
    steps = (f"  %t{n + 1} = {step(n)}\n" for n in range(length))
    head = f"func.func @f(%t0: {type_}, %c: index, %x: f32, %p: i1) -> {type_} {{\n"
    return "".join([head, *steps, f"  {end}\n  return %t{length} : {type_}\n}}\n"])


def _tensor_chain(length, step):
    return _chain(length, T, step, f"%r = tensor.insert %x into %t{length}[%c] : {T}")


def chained_views(length):
    return _tensor_chain(length, lambda n: f"tensor.extract_slice %t{n}[0] [4] [1] : {T} to {T}")


def chained_selects(length):
    return _tensor_chain(length, lambda n: f"arith.select %p, %t{n}, %t{max(n - 1, 0)} : {T}")


def chained_casts(length):
    return _tensor_chain(length, lambda n: f"tensor.cast %t{n} : {T} to {T}")


def chained_buffer_views(length):
    def step(n):
        if not n:
            return f"memref.alloc() : {M}"
        return f"memref.cast %t{n} : {M} to {M}" if n % 2 else f"arith.select %p, %t{n}, %t{n - 1} : {M}"

    return _chain(length, M, step, f"memref.store %x, %t{length}[%c] : {M}")


def chained_sizes(length):
    end = f"%e = tensor.empty(%t{length}) : tensor<?xf32>"
    return _chain(length, "index", lambda n: f"arith.addi %t{n}, %t{n} : index", end)


def chained_calls(length, type_=T):
    callers = (
        f"func.func @f{n}(%t: {type_}) -> {type_} {{\n"
        f"  %r = func.call @f{n + 1}(%t) : ({type_}) -> {type_}\n  return %r : {type_}\n}}\n"
        for n in range(length)
    )
    return "".join(
        [*callers, f"func.func @f{length}(%t: {type_}) -> {type_} {{\n  return %t : {type_}\n}}\n"]
    )


def chained_buffer_calls(length):
    return chained_calls(length, M)


def chained_blocks(length):
    blocks = (f"^b{n}(%t{n}: {T}):\n  cf.br ^b{n + 1}(%t{n} : {T})\n" for n in range(length))
    head = f"func.func @f(%t: {T}) -> {T} {{\n  cf.br ^b0(%t : {T})\n"
    return "".join([head, *blocks, f"^b{length}(%r: {T}):\n  return %r : {T}\n}}\n"])


def chained_aliases(length):
    aliases = (f"#a{n + 1} = [#a{n}]\n" for n in range(length))
    return "".join(["#a0 = 1\n", *aliases, f'"a.b"() {{a = #a{length}}} : () -> ()\n'])


def long_affine_sum(length):
    sum_ = " + ".join(["d0", "d1"] * length)
    return f"func.func @f(%i: index) {{\n  %r = affine.apply affine_map<(d0, d1) -> ({sum_})>(%i, %i)\n  return\n}}\n"


NESTED = [
    nested_ifs, nested_loops, nested_buffer_regions, nested_modules, nested_generic_ops, nested_types,
    nested_function_types, nested_attributes, nested_affine_brackets, nested_locations,
]  # fmt: skip
CHAINED = [
    chained_views, chained_selects, chained_casts, chained_buffer_views, chained_sizes, chained_calls,
    chained_buffer_calls, chained_blocks, chained_aliases, long_affine_sum,
]  # fmt: skip
