"""Random programs made of the tensor patterns that the actions look for."""

from random import Random

ROW, PART = "tensor<12xi32>", "tensor<4xi32>"


class Program:
    """A @main of the patterns that the actions look for, and of near misses of them."""

    def __init__(self, random):
        self.random, self.lines, self.count = random, [], 0
        self.rows = []

    def define(self, text):
        self.count += 1
        self.lines.append(f"%v{self.count} = {text}")
        return f"%v{self.count}"

    def number(self):
        return self.define(f"arith.constant {self.random.randint(1, 99)} : i32")

    def filled(self, type_):
        empty = self.define(f"tensor.empty() : {type_}")
        return self.define(f"linalg.fill ins({self.number()} : i32) outs({empty} : {type_}) -> {type_}")

    def row(self):
        return self.random.choice(self.rows[-2:])

    def changed(self, tensor, type_):
        """Every element depends on its old value, so that a stale or an early one shows."""
        doubled = f"linalg.add ins({tensor}, {tensor} : {type_}, {type_}) outs({tensor} : {type_}) -> {type_}"
        place = self.random.choice(["%c0", "%c2"])
        return self.define(f"tensor.insert {self.number()} into {self.define(doubled)}[{place}] : {type_}")

    def maybe_read(self, row):
        if self.random.random() < 0.6:
            value = self.define(f"tensor.extract {row}[{self.random.choice(['%c0', '%c2'])}] : {ROW}")
            self.lines.append(f"vector.print {value} : i32")

    def update(self):
        old = self.row()
        self.rows.append(self.define(f"tensor.insert {self.number()} into {old}[%c2] : {ROW}"))
        self.maybe_read(old)

    def insert(self):
        part, old = self.changed(self.filled(PART), PART), self.row()
        self.maybe_read(old)
        at = self.define(f"arith.constant {self.random.randint(0, 8)} : index")
        self.rows.append(
            self.define(f"tensor.insert_slice {part} into {old}[{at}] [4] [1] : {PART} into {ROW}")
        )

    def store(self):
        part = self.filled(PART)
        flags = "restrict writable %memory" if "restrict" not in "".join(self.lines) else "writable %memory"
        store = f"bufferization.materialize_in_destination {part} in {flags} : ({PART}, memref<4xi32>) -> ()"
        show = ["%seen = memref.load %memory[%c0] : memref<4xi32>", "vector.print %seen : i32"]
        steps = [
            ["scf.if %yes {", *show, "}"],
            [self.random.choice([store, store, f"scf.if %no {{ {store} }}"])],
        ]
        self.lines += [line for step in self.random.sample(steps, 2) for line in step]
        if self.random.random() < 0.3:
            self.changed(part, PART)

    def tiles(self):
        old, step = self.row(), self.random.choice(["%c4", "%c4", "%c2"])
        result = self.define(f"scf.for %i = %c0 to %c8 step {step} iter_args(%acc = {old}) -> {ROW} {{")
        shift = self.random.choice(["%c0", "%c0", "%c2"])
        offsets = self.random.sample(["%i", self.define(f"arith.addi %i, {shift} : index")], 2)
        part = self.changed(
            self.define(f"tensor.extract_slice {old}[{offsets[0]}] [4] [1] : {ROW} to {PART}"), PART
        )
        new = self.define(f"tensor.insert_slice {part} into %acc[{offsets[1]}] [4] [1] : {PART} into {ROW}")
        self.lines += [f"scf.yield {new} : {ROW}", "}"]
        self.rows.append(result)

    def carry(self):
        self.count += 1
        result, carried = f"%v{self.count}", f"%a = {self.row()}, %b = {self.row()}"
        self.lines.append(
            f"{result}:2 = scf.for %i = %c0 to %c8 step %c4 iter_args({carried}) -> ({ROW}, {ROW}) {{"
        )
        choices = [
            "%a",
            "%b",
            self.changed(self.random.choice(["%a", "%b"]), ROW),
            self.filled(ROW),
            self.row(),
        ]
        self.lines += [f"scf.yield {', '.join(self.random.sample(choices, 2))} : {ROW}, {ROW}", "}"]
        self.rows += [f"{result}#0", f"{result}#1"]

    def text(self, steps):
        self.lines += [f"%c{number} = arith.constant {number} : index" for number in (0, 2, 4, 8)]
        self.lines += [
            "%yes = arith.constant true",
            "%no = arith.constant false",
            "%k = arith.constant 0 : i32",
        ]
        self.lines += ["%memory = memref.alloc() : memref<4xi32>"]
        self.lines += ["linalg.fill ins(%k : i32) outs(%memory : memref<4xi32>)"]
        self.rows.append(self.filled(ROW))
        for step in [steps[0], *self.random.choices(steps, k=self.random.randint(0, 2))]:
            getattr(self, step)()
        shown = [(row, ROW, 12) for row in self.rows[-self.random.randint(1, 2) :]]
        for name, type_, size in [*shown, ("%memory", "memref<4xi32>", 4)]:
            vector = self.define(f"vector.transfer_read {name}[%c0], %k : {type_}, vector<{size}xi32>")
            self.lines.append(f"vector.print {vector} : vector<{size}xi32>")
        return "\n  ".join(["func.func @main() {", *self.lines, "return"]) + "\n}\n"


def patterns(*steps):
    return lambda seed: Program(Random(seed)).text(steps)
