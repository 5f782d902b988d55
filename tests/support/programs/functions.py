"""Random functions that call each other and return buffers or tensors."""

from random import Random

INPUTS = "($T, i1, index, memref<$T>)"


class Function:
    """Returns buffers that are new, shared, stored away, an argument or a global."""

    def __init__(self, random, is_dynamic, result_counts):
        self.random, self.is_dynamic, self.result_counts = random, is_dynamic, result_counts
        self.lines, self.buffers, self.count = [], [], 0

    def name(self):
        self.count += 1
        return f"%v{self.count}"

    def pick(self):
        return self.random.choice([*self.buffers[-3:] * 3, "%m"])

    def allocate(self):
        name, value = self.name(), self.name()
        size = self.random.choice(["%n", "%n", "%n", "%size", "%c1", "%twice"]) if self.is_dynamic else ""
        self.lines += [
            f"{name} = memref.alloc({size}) : $T",
            f"{value} = arith.constant {self.random.randrange(100)} : i32",
            f"linalg.fill ins({value} : i32) outs({name} : $T)",
        ]
        return name

    def add_to(self, buffer):
        old, new = self.name(), self.name()
        self.lines += [
            f"{old} = memref.load {self.pick()}[%c0] : $T",
            f"{new} = arith.addi {old}, {old} : i32",
            f"memref.store {new}, {buffer}[%c0] : $T",
        ]

    def nested(self, extra=()):
        outer = [*self.buffers]
        self.buffers += extra
        self.statement()
        self.lines.append(f"scf.yield {self.pick()} : $T")
        self.buffers = outer

    def statement(self):
        name, lines = self.name(), self.lines
        match self.random.choice(["new", "new", "write", "select", "if", "for", "call", "call", "rare"]):
            case "write":
                return self.add_to(self.pick())
            case "select":
                lines.append(f"{name} = arith.select %p, {self.pick()}, {self.pick()} : $T")
            case "if":
                lines.append(f"{name} = scf.if %p -> $T {{")
                self.nested()
                lines.append("} else {")
                self.nested()
                lines.append("}")
            case "for":
                lines.append(
                    f"{name} = scf.for {name}i = %c0 to %n step %c1 iter_args({name}c = {self.pick()}) -> $T {{"
                )
                self.nested([f"{name}c"])
                lines.append("}")
            case "call" if self.result_counts:
                callee = self.random.randrange(len(self.result_counts))
                return self.buffers.extend(self.call(callee, self.pick()))
            case "rare" if self.random.random() < 0.5:
                return lines.append(f"memref.store {self.pick()}, %slot[] : memref<$T>")
            case "rare":
                lines.append(f"{name}g = memref.get_global @state : memref<4xi32>")
                lines.append(f"{name} = memref.cast {name}g : memref<4xi32> to $T")
            case _:
                name = self.allocate()
        return self.buffers.append(name)

    def call(self, callee, given):
        name, count = self.name(), self.result_counts[callee]
        types = ", ".join(["$T"] * count)
        self.lines.append(
            f"{name}:{count} = func.call @f{callee}({given}, %p, %n, %slot) : {INPUTS} -> ({types})"
        )
        return [f"{name}#{number}" for number in range(count)]

    def finish(self, count):
        for _ in range(self.random.randint(0, 2)):
            self.statement()
        returned = [self.allocate() if self.random.random() < 0.3 else self.pick() for _ in range(count)]
        self.lines.append(f"return {', '.join(returned)} : {', '.join(['$T'] * count)}")

    def text(self, count):
        self.lines += [
            "%c0 = arith.constant 0 : index",
            "%c1 = arith.constant 1 : index",
            "%size = memref.dim %m, %c0 : $T",
            "%twice = arith.addi %n, %n : index",
        ]
        self.buffers.append(self.allocate())
        self.statement()
        if self.random.random() < 0.4:
            self.lines += ["cf.cond_br %p, ^left, ^right", "^left:"]
            shared = [*self.buffers]
            self.finish(count)
            self.buffers = shared
            self.lines.append("^right:")
        self.finish(count)
        visibility = self.random.choice(["", "private "])
        head = (
            f"func.func {visibility}@f{len(self.result_counts)}(%m: $T, %p: i1, %n: index, %slot: memref<$T>)"
        )
        return "\n".join([f"{head} -> ({', '.join(['$T'] * count)}) {{", *self.lines, "}"])

    def main(self):
        """Writes through each result in turn, and prints all that could share its buffer."""
        self.lines += [
            "%c0 = arith.constant 0 : index",
            "%c1 = arith.constant 1 : index",
            f"%n = arith.constant {self.random.randint(1, 3)} : index",
            f"%p = arith.constant {self.random.choice(['true', 'false'])}",
            "%size = arith.constant 5 : index",
            "%twice = arith.constant 6 : index",
            "%slot = memref.alloc() : memref<$T>",
            "%global = memref.get_global @state : memref<4xi32>",
            "%state = memref.cast %global : memref<4xi32> to $T",
        ]
        given = self.allocate()
        self.lines.append(f"memref.store {given}, %slot[] : memref<$T>")
        for callee in range(len(self.result_counts)):
            results, kept = self.call(callee, given), self.name()
            self.lines.append(f"{kept} = memref.load %slot[] : memref<$T>")
            for result in results:
                for buffer in (*results, given, kept, "%state"):
                    self.lines.append(f"func.call @show({buffer}) : ($T) -> ()")
                value = self.name()
                self.lines.append(f"{value} = arith.constant {1000 + self.count} : i32")
                self.lines.append(f"memref.store {value}, {result}[%c0] : $T")
            self.lines += [
                f"func.call @show({buffer}) : ($T) -> ()" for buffer in (*results, given, kept, "%state")
            ]
        return "\n".join(["func.func @main() {", *self.lines, "return", "}"])


PRELUDE = """\
memref.global "private" @state : memref<4xi32> = dense<5>
func.func @show(%m: $T) {
  %c0 = arith.constant 0 : index
  %first = memref.load %m[%c0] : $T
  %size = memref.dim %m, %c0 : $T
  vector.print %first : i32
  vector.print %size : index
  return
}"""


def memref_functions(seed):
    random = Random(seed)
    is_dynamic, counts, parts = random.random() < 0.4, [], [PRELUDE]
    for _ in range(random.randint(1, 3)):
        count = random.randint(1, 2)
        parts.append(Function(random, is_dynamic, [*counts]).text(count))
        counts.append(count)
    parts.append(Function(random, is_dynamic, counts).main())
    return "\n".join(parts).replace("$T", "memref<?xi32>" if is_dynamic else "memref<4xi32>") + "\n"


TENSOR_STEPS = [
    "{name} = tensor.insert %x into {first}[%c0] : $T",
    "{name} = linalg.add ins({first}, {second} : $T, $T) outs(%empty : $T) -> $T",
    "{name} = linalg.fill ins(%x : i32) outs(%empty : $T) -> $T",
    "{name} = scf.if %p -> $T {{\nscf.yield {first} : $T\n}} else {{\nscf.yield {second} : $T\n}}",
    "{name} = scf.for {name}i = %c0 to %c2 step %c1 iter_args({name}c = {first}) -> $T {{\n"
    "{name}u = linalg.add ins({name}c, {second} : $T, $T) outs({name}c : $T) -> $T\nscf.yield {name}u : $T\n}}",
    "{name}, {name}b = func.call @f{callee}({first}, %p) : ($T, i1) -> ($T, $T)",
]


def tensor_functions(seed):
    """Results that are new, an argument, or an argument that was updated."""
    random = Random(seed)
    is_dynamic, count, lines = random.random() < 0.5, random.randint(1, 3), []
    for number in range(count):
        lines += [
            f"func.func private @f{number}(%t: $T, %p: i1) -> ($T, $T) {{",
            *(f"%c{value} = arith.constant {value} : index" for value in range(3)),
            f"%x = arith.constant {random.randrange(100)} : i32",
            "%size = tensor.dim %t, %c0 : $T",
            f"%empty = tensor.empty({'%size' * is_dynamic}) : $T",
        ]
        values = ["%t"]
        for step in random.choices(TENSOR_STEPS if number else TENSOR_STEPS[:-1], k=random.randint(1, 5)):
            name, (first, second) = f"%v{len(values)}", random.choices(values, k=2)
            lines.append(step.format(name=name, first=first, second=second, callee=number - 1))
            values += [name, f"{name}b"] if "call" in step else [name]
        lines.append(f"return {', '.join(random.choices(values, k=2))} : $T, $T\n}}")
    lines += [
        "func.func @main() {",
        "%c0 = arith.constant 0 : index\n%x = arith.constant 0 : i32",
        f"%p = arith.constant {random.choice(['true', 'false'])}",
        "%given = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>",
        "%t = tensor.cast %given : tensor<4xi32> to $T",
        f"%r:2 = func.call @f{count - 1}(%t, %p) : ($T, i1) -> ($T, $T)",
    ]
    for number, shown in enumerate(["%r#0", "%r#1", "%t"]):
        lines.append(f"%shown{number} = vector.transfer_read {shown}[%c0], %x : $T, vector<4xi32>")
        lines.append(f"vector.print %shown{number} : vector<4xi32>")
    return "\n".join([*lines, "return\n}\n"]).replace(
        "$T", "tensor<?xi32>" if is_dynamic else "tensor<4xi32>"
    )
