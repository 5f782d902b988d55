"""Random tensor programs, dense in conflicts. The same seed gives the same program."""

from random import Random

ROW, HALF, GRID, LOOSE = "tensor<8xi32>", "tensor<4xi32>", "tensor<2x4xi32>", "tensor<?xi32>"
TYPES = (ROW, HALF, GRID)
PARAMETERS = {"%a": ROW, "%b": ROW, "%h": HALF, "%g": GRID, "%x": "i32", "%n": "index", "%p": "i1"}
SIGNATURE = f"({', '.join(PARAMETERS.values())}) -> ({ROW}, {HALF})"


def tensor_program(seed, runnable=False, size=12):
    """A few functions that call each other. A `runnable` one has a @main that prints defined values."""
    random = Random(seed)
    count = random.randint(1, 3)
    functions = [TensorFunction(random, number, runnable).text(size) for number in range(count)]
    return "\n".join(functions + [_main(count - 1, random)] * runnable) + "\n"


def _main(callee, random):
    return f"""\
func.func @main() {{
  %c0 = arith.constant 0 : index
  %x = arith.constant 9 : i32
  %n = arith.constant {random.randint(0, 3)} : index
  %p = arith.constant {random.choice(["true", "false"])}
  %a = arith.constant dense<[1, 2, 3, 4, 5, 6, 7, 8]> : {ROW}
  %b = arith.constant dense<[11, 12, 13, 14, 15, 16, 17, 18]> : {ROW}
  %h = arith.constant dense<[21, 22, 23, 24]> : {HALF}
  %g = arith.constant dense<[[31, 32, 33, 34], [35, 36, 37, 38]]> : {GRID}
  %r:2 = func.call @f{callee}({", ".join(PARAMETERS)}) : {SIGNATURE}
  %row = vector.transfer_read %r#0[%c0], %x : {ROW}, vector<8xi32>
  %half = vector.transfer_read %r#1[%c0], %x : {HALF}, vector<4xi32>
  vector.print %row : vector<8xi32>
  vector.print %half : vector<4xi32>
  return
}}"""


class TensorFunction:
    def __init__(self, random, number, runnable):
        self.random, self.number, self.runnable = random, number, runnable
        self.lines, self.depth, self.names = [], 1, 0
        self.scope = dict(PARAMETERS)
        self.makers = [getattr(self, name) for name in dir(self) if name.startswith("make_")]
        self.makers += [self.make_insert, self.make_round_trip, self.make_generic, self.make_for]

    def text(self, size):
        attributes = ["", "", "", " {bufferization.writable = false}"]
        parameters = [
            f"{n}: {t}{self.random.choice(attributes) if t in TYPES else ''}" for n, t in PARAMETERS.items()
        ]
        for number in (0, 1, 2, 4):
            self.line(f"%c{number} = arith.constant {number} : index")
        self.statements(size)
        if self.random.random() < 0.2:
            self.blocks(size // 3)
        self.line(f"return {self.pick(ROW)}, {self.pick(HALF)} : {ROW}, {HALF}")
        return "\n".join(
            [f"func.func @f{self.number}({', '.join(parameters)}) -> ({ROW}, {HALF}) {{", *self.lines, "}"]
        )

    def line(self, text):
        self.lines.append("  " * self.depth + text)

    def fresh(self):
        self.names += 1
        return f"%v{self.names}"

    def define(self, text, type_):
        name = self.fresh()
        self.line(f"{name} = {text}")
        self.scope[name] = type_
        return name

    def pick(self, type_):
        names = [name for name, other in self.scope.items() if other == type_]
        return self.random.choice(names[-2:] if self.random.random() < 0.5 else names)

    def any_tensor(self):
        type_ = self.random.choice((ROW, *TYPES))
        return self.pick(type_), type_

    def place(self, type_):
        return ", ".join(self.random.choice(["%c0", "%c1"]) for _ in range(1 + (type_ == GRID)))

    def statements(self, count):
        for _ in range(self.random.randint(count // 2, count)):
            self.random.choice(self.makers)()

    def region(self, arguments, end):
        outer, self.scope = self.scope, self.scope | arguments
        self.depth += 1
        self.statements(4 if self.depth < 4 else 0)
        self.line(end())
        self.depth -= 1
        self.scope = outer

    def with_regions(self, type_, head, *parts):
        """Each part is a region's arguments, its terminator, and the text after it."""
        name = self.fresh()
        self.line(f"{name} = {head}")
        for arguments, end, tail in parts:
            self.region(arguments, end)
            self.line(tail)
        self.scope[name] = type_

    def yielding(self, type_):
        return lambda: f"scf.yield {self.pick(type_)} : {type_}"

    def carried(self, argument, type_):
        """Mostly the loop's own buffer, which is all that the default options accept."""
        return self.make_insert(argument, type_) if self.random.random() < 0.97 else self.pick(type_)

    def blocks(self, size):
        counter, carried = self.fresh(), self.fresh()
        self.line(f"cf.br ^loop(%c0, {self.pick(ROW)} : index, {ROW})")
        self.lines.append(f"^loop({counter}: index, {carried}: {ROW}):")
        self.scope[carried] = ROW
        self.statements(size)
        self.line(f"%next = arith.addi {counter}, %c1 : index")
        self.line("%again = arith.cmpi ult, %next, %n : index")
        self.line(
            f"cf.cond_br %again, ^loop(%next, {self.pick(ROW)} : index, {ROW}), ^done({self.pick(ROW)} : {ROW})"
        )
        self.lines.append(f"^done(%last: {ROW}):")
        self.scope["%last"] = ROW
        self.statements(size)

    def make_insert(self, tensor=None, type_=None):
        tensor, type_ = (tensor, type_) if tensor else self.any_tensor()
        return self.define(
            f"tensor.insert {self.pick('i32')} into {tensor}[{self.place(type_)}] : {type_}", type_
        )

    def make_extract(self):
        tensor, type_ = self.any_tensor()
        self.define(f"tensor.extract {tensor}[{self.place(type_)}] : {type_}", "i32")

    def make_fill(self, tensor=None, type_=None):
        tensor, type_ = (tensor, type_) if tensor else self.any_tensor()
        return self.define(
            f"linalg.fill ins({self.pick('i32')} : i32) outs({tensor} : {type_}) -> {type_}", type_
        )

    def make_empty(self):
        type_ = self.random.choice(TYPES)
        empty = self.define(
            f"{self.random.choice(['tensor.empty', 'bufferization.alloc_tensor'])}() : {type_}", type_
        )
        if self.runnable:
            self.make_fill(empty, type_)
            self.make_fill(empty, type_)
            del self.scope[empty]

    def make_new(self):
        x, half, row = self.pick("i32"), self.pick(HALF), self.pick(ROW)
        self.define(*self.random.choice([
            (f"arith.constant dense<{self.random.randint(0, 2)}> : {ROW}", ROW),
            (f"tensor.splat {x} : {HALF}", HALF),
            (f"tensor.from_elements {x}, %x, {x}, %x : {HALF}", HALF),
            (f"tensor.concat dim(0) {half}, {self.pick(HALF)} : ({HALF}, {HALF}) -> {ROW}", ROW),
            (f"bufferization.alloc_tensor() copy({row}) : {ROW}", ROW),
            (f"tensor.pad {half} low[1] high[3] {{ ^bb0(%at: index): tensor.yield {x} : i32 }} : {HALF} to {ROW}", ROW),
        ]))  # fmt: skip

    def make_generic(self):
        type_ = self.random.choice((ROW, HALF))
        read = self.random.choice(["(i) -> (i)", "(i) -> (i)", "(i) -> (3 - i)"])
        traits = (
            f'{{indexing_maps = [affine_map<{read}>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}}'
        )
        type_ = HALF if "3" in read else type_
        name = self.define(
            f"linalg.generic {traits} ins({self.pick(type_)} : {type_}) outs({self.pick(type_)} : {type_}) {{",
            type_,
        )
        self.line("^bb0(%in: i32, %out: i32):")
        self.line(f"  %sum = arith.addi %in, {self.random.choice(['%in', '%out'])} : i32")
        self.line("  linalg.yield %sum : i32")
        self.line(f"}} -> {type_}")
        return name

    def make_named(self):
        tensor, type_ = self.any_tensor()
        inputs = self.random.choice(
            [f"copy ins({tensor} : {type_})", f"add ins({tensor}, {self.pick(type_)} : {type_}, {type_})"]
        )
        self.define(f"linalg.{inputs} outs({self.pick(type_)} : {type_}) -> {type_}", type_)

    def offset(self):
        return self.random.choice(["0", "4", "%c4", "%n"])

    def make_slice(self, row=None, offset=None):
        return self.define(
            f"tensor.extract_slice {row or self.pick(ROW)}[{offset or self.offset()}] [4] [1] : {ROW} to {HALF}",
            HALF,
        )

    def make_insert_slice(self, half=None, row=None, offset=None):
        where = f"{row or self.pick(ROW)}[{offset or self.offset()}] [4] [1]"
        self.define(f"tensor.insert_slice {half or self.pick(HALF)} into {where} : {HALF} into {ROW}", ROW)

    def make_round_trip(self):
        row, offset = self.pick(ROW), self.offset()
        changed = self.random.choice([self.make_fill, self.make_insert])(self.make_slice(row, offset), HALF)
        self.statements(1)
        self.make_insert_slice(changed, row, offset)

    def make_reshape(self):
        if self.random.random() < 0.5:
            self.define(
                f"tensor.expand_shape {self.pick(ROW)} [[0, 1]] output_shape [2, 4] : {ROW} into {GRID}", GRID
            )
        else:
            self.define(f"tensor.collapse_shape {self.pick(GRID)} [[0, 1]] : {GRID} into {ROW}", ROW)

    def make_cast(self):
        loose = self.define(f"tensor.cast {self.pick(ROW)} : {ROW} to {LOOSE}", LOOSE)
        loose = self.make_insert(loose, LOOSE) if self.random.random() < 0.3 else loose
        self.define(f"tensor.cast {loose} : {LOOSE} to {ROW}", ROW)

    def make_select(self):
        tensor, type_ = self.any_tensor()
        self.define(f"arith.select %p, {tensor}, {self.pick(type_)} : {type_}", type_)

    def make_transfer(self):
        type_ = self.random.choice((ROW, HALF))
        vector = self.define(
            f"vector.transfer_read {self.pick(ROW)}[%c1], %x : {ROW}, vector<4xi32>", "vector"
        )
        write = f"vector.transfer_write {vector}, {self.pick(type_)}[%c0] : vector<4xi32>, {type_}"
        if self.random.random() < 0.1 and not self.runnable:
            mask = self.define("vector.create_mask %n : vector<4xi1>", "mask")
            write = f"vector.mask {mask} {{ {write} }} : vector<4xi1> -> {type_}"
        self.define(write, type_)

    def make_materialize(self):
        tensor, type_ = self.any_tensor()
        if self.random.random() < 0.3:
            target = (
                self.pick(type_)
                if self.random.random() < 0.3
                else self.define(f"tensor.empty() : {type_}", None)
            )
            self.define(
                f"bufferization.materialize_in_destination {tensor} in {target} : ({type_}, {type_}) -> {type_}",
                type_,
            )

    def make_unknown(self):
        tensor, type_ = self.any_tensor()
        if not self.runnable and self.random.random() < 0.3:
            self.define(f'"other.op"({tensor}) : ({type_}) -> {type_}', type_)

    def make_call(self):
        recursive = not self.runnable and self.random.random() < 0.05
        if self.number or recursive:
            callee, name = self.number if recursive else self.random.randrange(self.number), self.fresh()
            arguments = [
                self.pick(type_) if type_ in TYPES else parameter for parameter, type_ in PARAMETERS.items()
            ]
            self.line(f"{name}:2 = func.call @f{callee}({', '.join(arguments)}) : {SIGNATURE}")
            self.scope |= {f"{name}#0": ROW, f"{name}#1": HALF}

    def make_if(self):
        type_ = self.random.choice(TYPES)
        end = self.yielding(type_)
        self.with_regions(type_, f"scf.if %p -> ({type_}) {{", ({}, end, "} else {"), ({}, end, "}"))

    def make_other_region(self):
        type_ = self.random.choice(TYPES)
        end = self.yielding(type_)
        # MLIR does not see that a switch's result aliases what it yields, and may miscompile one.
        if self.runnable or self.random.random() < 0.5:
            self.with_regions(type_, f"scf.execute_region -> {type_} {{", ({}, end, "}"))
        else:
            self.with_regions(
                type_, f"scf.index_switch %n -> {type_} case 1 {{", ({}, end, "} default {"), ({}, end, "}")
            )

    def make_for(self):
        (tensor, type_), argument = self.any_tensor(), self.fresh()
        bound = self.random.choice(["%n", "%n", "%c0", "%c1", "%c2"])
        head = f"scf.for {self.fresh()} = %c0 to {bound} step %c1 iter_args({argument} = {tensor}) -> ({type_}) {{"
        self.with_regions(
            type_,
            head,
            ({argument: type_}, lambda: f"scf.yield {self.carried(argument, type_)} : {type_}", "}"),
        )

    def make_while(self):
        (tensor, type_), before, after = self.any_tensor(), self.fresh(), self.fresh()
        stop = self.define("arith.constant false", None)
        self.with_regions(
            type_,
            f"scf.while ({before} = {tensor}) : ({type_}) -> {type_} {{",
            ({before: type_}, lambda: f"scf.condition({stop}) {self.carried(before, type_)} : {type_}", f"}} do {{ ^bb0({after}: {type_}):"),
            ({after: type_}, lambda: f"scf.yield {self.carried(after, type_)} : {type_}", "}"),
        )  # fmt: skip

    def make_forall(self):
        thread, shared, offset = self.fresh(), self.fresh(), self.fresh()

        def end():
            self.line(f"{offset} = arith.muli {thread}, %c4 : index")
            own = self.make_insert(self.make_slice(shared, offset), HALF)
            insert = f"tensor.parallel_insert_slice {self.random.choice([own, self.pick(HALF)])} into {shared}[{offset}] [4] [1]"
            return f"scf.forall.in_parallel {{ {insert} : {HALF} into {ROW} }}"

        head = f"scf.forall ({thread}) in ({self.random.choice('122')}) shared_outs({shared} = {self.pick(ROW)}) -> ({ROW}) {{"
        self.with_regions(ROW, head, ({} if self.runnable else {shared: ROW}, end, "}"))
