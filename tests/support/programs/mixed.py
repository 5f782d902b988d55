"""Tensor programs with all that One-Shot Bufferize is known to get wrong, and with memrefs among them."""

from random import Random

from support.tensor_programs import GRID, HALF, LOOSE, PARAMETERS, ROW, SIGNATURE, TYPES, TensorFunction

VECTORS = {ROW: "vector<8xi32>", HALF: "vector<4xi32>", GRID: "vector<2x4xi32>"}


def mixed_program(seed, size=8, peeks=False):
    """One that `peeks` looks at memrefs behind tensors, where it can see what was written in place."""
    random = Random(seed)
    count = random.randint(1, 3)
    functions = [MixedFunction(random, number, peeks).text(size) for number in range(count)]
    state = [f"ml_program.global private mutable @state(dense<[41, 42, 43, 44]> : {HALF}) : {HALF}"]
    main = MixedFunction(random, count, peeks).main()
    return "\n".join(state * any("@state" in text for text in [*functions, main]) + functions + [main, ""])


class MixedFunction(TensorFunction):
    def __init__(self, random, number, peeks):
        super().__init__(random, number, runnable=True)
        self.peeks = peeks
        # Each program has only some kinds of op, so that it has several of each.
        self.makers = [*random.sample(self.makers, 9), self.make_show, self.make_insert, self.make_call]

    def main(self):
        for number in (0, 1, 2, 4):
            self.line(f"%c{number} = arith.constant {number} : index")
        self.line("%x = arith.constant 9 : i32")
        self.line(f"%n = arith.constant {self.random.randint(0, 3)} : index")
        self.line(f"%p = arith.constant {self.random.choice(['true', 'false'])}")
        for start, (name, type_) in enumerate(pair for pair in PARAMETERS.items() if pair[1] in TYPES):
            numbers = [*range(10 * start + 10, 10 * start + (14 if type_ == HALF else 18))]
            literal = (
                f"arith.constant dense<{[numbers[:4], numbers[4:]] if type_ == GRID else numbers}> : {type_}"
            )
            if self.random.random() < 0.7:
                literal = f"bufferization.alloc_tensor() copy({self.define(literal, None)}) : {type_}"
            self.line(f"{name} = {literal}")
        self.line(f"%r:2 = func.call @f{self.number - 1}({', '.join(PARAMETERS)}) : {SIGNATURE}")
        self.scope |= {"%r#0": ROW, "%r#1": HALF}
        self.statements(3)
        self.show("%r#0", ROW)
        self.show("%r#1", HALF)
        return "\n".join(["func.func @main() {", *self.lines, "  return", "}"])

    def show(self, name, type_, spelled=None):
        start = "%c0, %c0" if type_ == GRID else "%c0"
        vector = self.define(
            f"vector.transfer_read {name}[{start}], %x : {spelled or type_}, {VECTORS[type_]}", None
        )
        self.line(f"vector.print {vector} : {VECTORS[type_]}")

    def number_in(self, type_="i32"):
        return self.define(f"arith.constant {self.random.randint(50, 99)} : {type_}", type_)

    def make_show(self):
        if not self.is_parallel():
            self.show(*self.any_tensor())

    def is_parallel(self):
        return self.scope.get("in a thread") is not None

    def make_forall(self):
        outer, self.scope = self.scope, self.scope | {"in a thread": "yes"}
        makers, self.makers = (
            self.makers,
            [self.make_insert, self.make_generic, self.make_slice, self.make_partial_write],
        )
        super().make_forall()
        del self.scope["in a thread"]
        self.scope, self.makers = outer | self.scope, makers

    def make_insert(self, tensor=None, type_=None):
        self.number_in()
        return super().make_insert(tensor, type_)

    def make_partial_write(self, tensor=None, type_=None):
        tensor, type_ = (tensor, type_) if tensor else self.any_tensor()
        if type_ == ROW and self.random.random() < 0.4:
            maps = f"affine_map<(i) -> (i)>, affine_map<(i) -> ({self.random.choice(['i * 2', 'i + 4', 'i + 1'])})>"
            head = f'linalg.generic {{indexing_maps = [{maps}], iterator_types = ["parallel"]}}'
            body = "{ ^bb0(%in: i32, %out: i32): linalg.yield %in : i32 }"
            return self.define(
                f"{head} ins({self.pick(HALF)} : {HALF}) outs({tensor} : {ROW}) {body} -> {ROW}", ROW
            )
        shape = VECTORS[HALF if type_ == GRID else type_]
        vector = self.define(f"vector.broadcast {self.number_in()} : i32 to {shape}", None)
        where = f"{tensor}[%c0, %c0]"
        if type_ != GRID:
            mask = f"vector.create_mask {self.random.choice(['%n', '%c2'])} : {shape.replace('i32', 'i1')}"
            where = f"{tensor}[%c0], {self.define(mask, None)}"
        return self.define(f"vector.transfer_write {vector}, {where} : {shape}, {type_}", type_)

    def carried(self, argument, type_):
        update = self.random.choice([self.make_insert] * 4 + [self.make_partial_write, self.make_fill, None])
        return update(argument, type_) if update else self.pick(type_)

    def make_switch(self):
        type_ = self.random.choice(TYPES)
        end = self.yielding(type_)
        head = f"scf.index_switch %n -> {type_} case {self.random.randint(0, 3)} {{"
        self.with_regions(type_, head, ({}, end, "} default {"), ({}, end, "}"))

    def make_pair_loop(self):
        type_ = self.random.choice(TYPES)
        name, first, second = self.fresh(), self.fresh(), self.fresh()
        carried = f"iter_args({first} = {self.pick(type_)}, {second} = {self.pick(type_)})"
        bound = self.random.choice(["%n", "%c2", "%c2"])
        self.line(
            f"{name}:2 = scf.for {self.fresh()} = %c0 to {bound} step %c1 {carried} -> ({type_}, {type_}) {{"
        )

        def end():
            passed = [self.carried(first, type_), self.carried(second, type_)]
            self.make_show()
            passed = passed if self.random.random() < 0.6 else [self.pick(type_), self.pick(type_)]
            return f"scf.yield {', '.join(passed)} : {type_}, {type_}"

        self.region({first: type_, second: type_}, end)
        self.line("}")
        self.scope |= {f"{name}#0": type_, f"{name}#1": type_}

    def make_counted_while(self):
        (tensor, type_), name = self.any_tensor(), self.fresh()
        count, before, counted, after = (self.fresh() for _ in range(4))
        types = f"index, {type_}"

        def condition():
            again = self.define(f"arith.cmpi ult, {count}, %n : index", None)
            return f"scf.condition({again}) {count}, {self.carried(before, type_)} : {types}"

        def end():
            following = self.define(f"arith.addi {counted}, %c1 : index", None)
            return f"scf.yield {following}, {self.carried(after, type_)} : {types}"

        self.line(f"{name}:2 = scf.while ({count} = %c0, {before} = {tensor}) : ({types}) -> ({types}) {{")
        self.region({before: type_}, condition)
        self.line(f"}} do {{ ^bb0({counted}: index, {after}: {type_}):")
        self.region({after: type_}, end)
        self.line("}")
        self.scope[f"{name}#1"] = type_

    def make_affine_loop(self):
        def end():
            self.show(self.make_insert(tensor, type_), type_)
            return "affine.yield"

        tensor, type_ = self.any_tensor()
        self.line(f"affine.for {self.fresh()} = 0 to {self.random.randint(0, 2)} {{")
        self.region({}, end)
        self.line("}")

    def make_global(self):
        if self.random.random() < 0.6:
            self.define(f"ml_program.global_load @state : {HALF}", HALF)
        else:
            self.line(f"ml_program.global_store @state = {self.pick(HALF)} : {HALF}")

    def make_division(self):
        name = self.random.choice(["divui", "remui", "floordivsi", "remsi"])
        guard = self.define("arith.cmpi ne, %n, %c0 : index", None)
        type_ = self.random.choice((ROW, HALF))

        def end():
            at = self.define(f"arith.{name} %c2, %n : index", None)
            part = self.make_fill(self.define(f"tensor.empty() : {HALF}", None), HALF)
            if type_ == HALF:
                return (
                    f"scf.yield {self.define(f'tensor.insert %x into {part}[{at}] : {HALF}', HALF)} : {HALF}"
                )
            self.make_insert_slice(part, None, at)
            return f"scf.yield {self.pick(ROW)} : {ROW}"

        self.with_regions(
            type_, f"scf.if {guard} -> ({type_}) {{", ({}, end, "} else {"), ({}, self.yielding(type_), "}")
        )

    def make_dynamic(self):
        size = self.define("arith.addi %n, %c1 : index", None)
        part = self.define(
            f"tensor.extract_slice {self.pick(ROW)}[%c2] [{size}] [1] : {ROW} to {LOOSE}", None
        )
        empty = self.define(f"tensor.empty({size}) : {LOOSE}", None)
        target = self.random.choice([empty, empty, part])
        doubled = self.define(
            f"linalg.add ins({part}, {part} : {LOOSE}, {LOOSE}) outs({target} : {LOOSE}) -> {LOOSE}", None
        )
        self.statements(1)
        where = f"{self.pick(ROW)}[{self.random.choice(['%c2', '%n'])}] [{size}] [1]"
        self.define(f"tensor.insert_slice {doubled} into {where} : {LOOSE} into {ROW}", ROW)

    def make_from_memref(self):
        type_ = self.random.choice(TYPES)
        spelled, is_writable = type_.replace("tensor", "memref"), self.random.random() < 0.6
        memref = self.define(f"memref.alloc() : {spelled}", None)
        self.line(f"linalg.fill ins({self.number_in()} : i32) outs({memref} : {spelled})")
        flags = "restrict writable" if is_writable else "restrict"
        self.define(f"bufferization.to_tensor {memref} {flags} : {spelled} to {type_}", type_)
        self.statements(3)
        if self.peeks or not is_writable:
            self.line("// This peeks." * is_writable)
            self.show(memref, type_, spelled)

    def make_to_memref(self):
        tensor, type_ = self.any_tensor()
        spelled = type_.replace("tensor", "memref")
        if self.random.random() < 0.5:
            memref = self.define(f"memref.alloc() : {spelled}", None)
            flags = self.random.choice(["restrict writable", "writable"])
            self.line(
                f"bufferization.materialize_in_destination {tensor} in {flags} {memref} : ({type_}, {spelled}) -> ()"
            )
            self.statements(2)
            self.show(memref, type_, spelled)
            self.line(f"memref.dealloc {memref} : {spelled}")
            return
        spelled = f"{spelled[:-1]}, strided<[{'?, ?' if type_ == GRID else '?'}], offset: ?>>"
        memref = self.define(f"bufferization.to_buffer {tensor} read_only : {type_} to {spelled}", None)
        self.statements(2 * self.peeks)
        self.line("// This peeks." * self.peeks)
        self.show(memref, type_, spelled)
