"""Random loops that load, store and allocate. Some never run, and would trap if they did."""

from itertools import count
from random import Random

MEMREF, TENSOR = "memref<4xi32>", "tensor<4xi32>"
VIEW = "memref<4xi32, strided<[1], offset: 2>>"
WHOLE = "memref<6xi32>"
PRELUDE = f"""
memref.global "private" @state : {MEMREF} = dense<[5, 6, 7, 8]>
func.func private @bump(%m: {MEMREF}) {{
  %v = affine.load %m[0] : {MEMREF}
  %w = arith.addi %v, %v : i32
  affine.store %w, %m[0] : {MEMREF}
  return
}}
func.func private @bump_state() {{
  %m = memref.get_global @state : {MEMREF}
  call @bump(%m) : ({MEMREF}) -> ()
  return
}}
func.func private @same(%m: {MEMREF}) -> {MEMREF} {{
  return %m : {MEMREF}
}}
func.func private @release(%m: {MEMREF}) {{
  memref.dealloc %m : {MEMREF}
  return
}}
func.func private @show(%m: {MEMREF}) {{
  %c0 = arith.constant 0 : index
  %v = vector.load %m[%c0] : {MEMREF}, vector<4xi32>
  vector.print %v : vector<4xi32>
  return
}}
"""
CONSTANTS = [
    *(f"%c{n} = arith.constant {n} : index" for n in range(5)),
    "%far = arith.constant 1000000000000 : index",
    "%k = arith.constant 3 : i32",
    "%yes = arith.constant true",
]


class Writer:
    def __init__(self, random):
        self.random = random
        self.lines = []
        self.numbers = count()

    def pick(self, *choices):
        return self.random.choice(choices)

    def emit(self, *lines):
        self.lines += lines

    def value(self, text):
        name = f"%v{next(self.numbers)}"
        self.emit(f"{name} = {text}")
        return name

    def program(self):
        """`%none` and `%some` are bounds that are not constants. Both memrefs may be the same buffer."""
        second = self.pick("%a", "%b", "%g")
        return "\n".join([
            PRELUDE,
            f"func.func private @work(%p: {MEMREF}, %q: {MEMREF}, %none: index, %some: index) {{",
            *CONSTANTS, *self.lines, "return", "}",
            "func.func @main() {",
            *CONSTANTS,
            f"%g = memref.get_global @state : {MEMREF}",
            *(f"{name} = memref.alloc() : {MEMREF}\nmemref.copy %g, {name} : {MEMREF} to {MEMREF}" for name in ("%a", "%b")),
            f"call @work(%a, {second}, %c0, %c3) : ({MEMREF}, {MEMREF}, index, index) -> ()",
            *(f"call @show({name}) : ({MEMREF}) -> ()" for name in ("%a", "%b", "%g")),
            *(f"memref.dealloc {name} : {MEMREF}" for name in ("%a", "%b")),
            "return", "}", "",
        ])  # fmt: skip

    def call(self, callee, buffer):
        self.emit(f"func.call @{callee}({buffer}) : ({MEMREF}) -> ()")

    def fill(self, buffer, value, type_=MEMREF):
        self.emit(f"linalg.fill ins({value} : i32) outs({buffer} : {type_})")

    def update(self, container, type_, index, between=lambda: None):
        """Loads a place, changes it and stores it. Gives the updated tensor."""
        form = self.pick("slice" if type_ == TENSOR else "element", "element", "vector", "reversed", "masked")
        where = f"{container}[{index}]"
        if form == "element" and type_ == TENSOR:
            old = self.value(f"tensor.extract {where} : {type_}")
            return self.value(
                f"tensor.insert {self.value(f'arith.addi {old}, %k : i32')} into {where} : {type_}"
            )
        if form == "element" and index == "%c0" and self.pick(0, 1):
            old = self.value(f"affine.load {container}[0] : {type_}")
            between()
            return self.emit(
                f"affine.store {self.value(f'arith.addi {old}, %k : i32')}, {container}[0] : {type_}"
            )
        if form == "element":
            old = self.value(f"memref.load {where} : {type_}")
            between()
            return self.emit(f"memref.store {self.value(f'arith.addi {old}, %k : i32')}, {where} : {type_}")
        if form == "slice":
            part = "tensor<1xi32>"
            old = self.value(f"tensor.extract_slice {where} [1] [1] : {TENSOR} to {part}")
            added = self.value(f"arith.addi {self.value(f'tensor.extract {old}[%c0] : {part}')}, %k : i32")
            new = self.value(f"tensor.insert {added} into {old}[%c0] : {part}")
            between()
            return self.value(f"tensor.insert_slice {new} into {where} [1] [1] : {part} into {TENSOR}")
        mask = f", {self.value('vector.create_mask %c1 : vector<2xi1>')}" if form == "masked" else ""
        old = self.value(f"vector.transfer_read {where}, %k{mask * self.pick(0, 1)} : {type_}, vector<2xi32>")
        between()
        other = (
            old
            if form == "vector"
            else self.value(f"vector.shuffle {old}, {old} [1, 0] : vector<2xi32>, vector<2xi32>")
        )
        write = f"vector.transfer_write {self.value(f'arith.addi {old}, {other} : vector<2xi32>')}, {where}{mask} : vector<2xi32>, {type_}"
        return self.value(write) if type_ == TENSOR else self.emit(write)

    def bound_and_indices(self):
        bound = self.pick("%c3", "%c3", "%some", "%none")
        return bound, ["%c0", "%c0", "%c2", "%c3", "%c1", "%i", *["%far"] * 4 * (bound == "%none")]

    def quotient(self, divisor):
        """At most 2. The divisor is 0 only where this never runs."""
        name = self.pick(
            "divui", "divsi", "remui", "remsi", "floordivsi", "ceildivsi", "ceildivui", "mod", "floordiv"
        )
        if name in ("mod", "floordiv"):
            return self.value(f"affine.apply affine_map<()[a, b] -> (a {name} b)>()[%c2, {divisor}]")
        return self.value(f"arith.{name} %c2, {divisor} : index")


def memref_loop(seed):
    out = Writer(random := Random(seed))
    buffers = {
        "%p": MEMREF,
        "%q": MEMREF,
        "%g": MEMREF,
        "%own": MEMREF,
        "%low": "memref<4xi32, strided<[1]>>",
        "%high": VIEW,
    }
    out.emit(
        f"%g = memref.get_global @state : {MEMREF}",
        f"%own = memref.alloca() : {MEMREF}",
        f"%whole = memref.alloc() : {WHOLE}",
    )
    out.emit(f"%low = memref.subview %whole[0] [4] [1] : {WHOLE} to {buffers['%low']}")
    out.emit(f"%high = memref.subview %whole[2] [4] [1] : {WHOLE} to {VIEW}")
    out.fill("%own", "%k")
    out.fill("%whole", "%k", WHOLE)
    alias = out.pick(
        f"arith.select %yes, %own, %q : {MEMREF}", f"func.call @same(%own) : ({MEMREF}) -> {MEMREF}"
    )
    buffers[out.value(alias)] = MEMREF
    used = random.sample([*buffers], random.randint(1, 3))
    bound, indices = out.bound_and_indices()

    def disturb():
        name = out.pick(*used)
        where = f"{name}[{out.pick(*indices)}] : {buffers[name]}"
        kind = out.pick(*["nothing"] * 3, "print", "store", "call", "global")
        nested = random.random() < 0.3
        out.emit(*["scf.if %yes {"] * nested)
        if kind == "print":
            out.emit(f"vector.print {out.value(f'memref.load {where}')} : i32")
        elif kind == "store":
            out.emit(f"memref.store %k, {where}")
        elif kind == "call" and buffers[name] == MEMREF:
            out.call(out.pick("bump", "show"), name)
        elif kind == "global":
            out.emit("func.call @bump_state() : () -> ()")
        out.emit(*["}"] * nested)

    is_affine = random.random() < 0.25
    out.emit(f"affine.for %i = 0 to {bound} {{" if is_affine else f"scf.for %i = %c0 to {bound} step %c1 {{")
    if random.random() < 0.3:
        indices += [out.quotient(bound)] * 4
    for _ in range(random.randint(1, 2)):
        name = out.pick(*used)
        out.update(name, buffers[name], out.pick(*indices), disturb)
        disturb()
    out.emit("}")
    out.call("show", "%own")
    out.emit(f"vector.print {out.value(f'vector.load %whole[%c0] : {WHOLE}, vector<6xi32>')} : vector<6xi32>")
    return out.program()


def tensor_loop(seed):
    out = Writer(random := Random(seed))
    bound, indices = out.bound_and_indices()
    out.emit(f"%start = arith.constant dense<[1, 2, 3, 4]> : {TENSOR}")
    out.emit(f"%r = scf.for %i = %c0 to {bound} step %c1 iter_args(%t = %start) -> {TENSOR} {{")
    versions = ["%t"]
    if random.random() < 0.3:
        indices += [out.quotient(bound)] * 4
    for _ in range(random.randint(1, 3)):
        versions.append(out.update(out.pick(*versions, *versions[-1:] * 6), TENSOR, out.pick(*indices)))
        if random.random() < 0.2:
            read = f"vector.transfer_read {out.pick(*versions)}[{out.pick(*indices)}], %k : {TENSOR}, vector<2xi32>"
            out.emit(f"vector.print {out.value(read)} : vector<2xi32>")
    out.emit(f"scf.yield {out.pick(*versions, *versions[-1:] * 6)} : {TENSOR}", "}")
    for name in ("%r", "%start"):
        out.emit(
            f"vector.print {out.value(f'vector.transfer_read {name}[%c0], %k : {TENSOR}, vector<4xi32>')} : vector<4xi32>"
        )
    return out.program()


def allocating_nest(seed):
    out = Writer(random := Random(seed))
    table = f"memref<1x{MEMREF}>"
    out.emit(f"%table = memref.alloca() : {table}", f"memref.store %p, %table[%c0] : {table}")
    bound = out.pick("%c3", "%some", "%none")
    out.emit(f"%r = scf.for %i = %c0 to {bound} step %c1 iter_args(%last = %p) -> ({MEMREF}) {{")
    out.emit("%round = arith.index_cast %i : index to i32", "%odd = arith.trunci %round : i32 to i1")
    out.emit("%never = arith.cmpi ne, %none, %c0 : index")
    yielded = "%last"
    for _ in range(random.randint(1, 2)):
        opening = out.pick(
            "",
            "",
            "scf.if %odd {",
            "scf.if %never {",
            "affine.for %j = 0 to 2 {",
            "scf.parallel (%j) = (%c0) to (%c2) step (%c1) {",
        )
        out.emit(opening)
        op = out.pick("alloc", "alloc", "alloca")
        if random.random() < 0.5:
            is_dead = "%never" in opening or bound == "%none"
            extra = out.pick(
                "%none", "%i", out.quotient("%none" if is_dead else "%some"), "%far" if is_dead else "%c1"
            )
            size = out.value(f"arith.addi %c4, {extra} : index")
            dynamic = out.value(f"memref.{op}({size}) : memref<?xi32>")
            out.emit(f"vector.print {out.value(f'memref.dim {dynamic}, %c0 : memref<?xi32>')} : index")
            buffer = out.value(
                f"memref.reinterpret_cast {dynamic} to offset: [0], sizes: [4], strides: [1] : memref<?xi32> to {MEMREF}"
            )
        else:
            buffer = out.value(f"memref.{op}() : {MEMREF}")
        out.fill(buffer, "%round")
        out.call("bump", buffer)
        for shown in (buffer, "%last", out.value(f"memref.load %table[%c0] : {table}")):
            out.call("show", shown)
        fate = (
            out.pick("dealloc", "dealloc", "branches", "leak", "callee", "store", "yield")
            if op == "alloc"
            else "leak"
        )
        alias = out.pick(buffer, out.value(f"func.call @same({buffer}) : ({MEMREF}) -> {MEMREF}"))
        free = f"memref.dealloc {alias} : {MEMREF}"
        if fate in ("dealloc", "branches"):
            out.emit(free if fate == "dealloc" else f"scf.if %odd {{ {free} }} else {{ {free} }}")
        elif fate == "callee":
            out.call("release", alias)
        elif fate == "store":
            out.emit(f"memref.store {alias}, %table[%c0] : {table}")
        elif fate == "yield" and not opening:
            yielded = alias
        out.emit("}" if opening else "")
    out.emit(f"scf.yield {yielded} : {MEMREF}", "}")
    out.call("show", "%r")
    return out.program()
