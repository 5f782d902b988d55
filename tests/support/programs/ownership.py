"""Random memref programs that pass buffers through every kind of control flow, and free none."""

from random import Random

M = "memref<?xi32, strided<[1], offset: ?>>"
PRELUDE = """\
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%c3 = arith.constant 3 : index
%c100 = arith.constant 100 : index
%one = arith.constant 1 : i32"""


class _Writer:
    def __init__(self, random, is_opaque):
        self.random, self.is_opaque = random, is_opaque
        self.lines, self.count, self.callees = [], 0, []

    def name(self, sigil="%v"):
        self.count += 1
        return f"{sigil}{self.count}"

    def value(self, text):
        name = self.name()
        self.lines.append(f"{name} = {text}")
        return name

    def results(self, count, text):
        names = [self.name() for _ in range(count)]
        self.lines.append(f"{', '.join(names)} = {text}" if names else text)
        return names

    def picked(self, buffers, count):
        return [self.random.choice(buffers[-5:]) for _ in range(count)]

    def condition(self, buffers, counters):
        random = self.random
        if self.is_opaque and random.random() < 0.7:
            loaded = self.value(f"memref.load {random.choice(buffers)}[%c0] : {M}")
            bit = self.value(f"arith.andi {loaded}, %one : i32")
            return self.value(f"arith.cmpi eq, {bit}, %one : i32")
        left, right = random.choice([*counters, "%c1"]), random.choice(["%c0", "%c1", "%c2"])
        return self.value(f"arith.cmpi {random.choice(['eq', 'ne', 'ult', 'uge'])}, {left}, {right} : index")

    def allocation(self, kind="alloc"):
        size = self.random.choice([4, 8, 24, 100])
        type_ = f"memref<{size}xi32>"
        buffer, number = (
            self.value(f"memref.{kind}() : {type_}"),
            self.value(f"arith.constant {self.count} : i32"),
        )
        self.lines.append(f"linalg.fill ins({number} : i32) outs({buffer} : {type_})")
        if self.random.random() < 0.2:
            view = "memref<2xi32, strided<[1], offset: 1>>"
            buffer, type_ = self.value(f"memref.subview {buffer}[1] [2] [1] : {type_} to {view}"), view
        return self.value(f"memref.cast {buffer} : {type_} to {M}")

    def use(self, buffer):
        old = self.value(f"memref.load {buffer}[%c0] : {M}")
        new = self.value(f"arith.addi {old}, %one : i32")
        self.lines += [f"memref.store {new}, {buffer}[%c0] : {M}", f"vector.print {old} : i32"]

    def body(self, buffers, counters, depth):
        buffers = [*buffers]
        for _ in range(self.random.randint(1, 5 if depth else 8)):
            buffers += self.statement(buffers, counters, depth)
        return buffers

    def ends(self, word, values, lead=""):
        self.lines.append(f"{word}{lead} {', '.join(values)} : {_types(values)}" if values else word + lead)

    def statement(self, buffers, counters, depth):
        random = self.random
        kind = random.choice(
            ["new", "new", "use", "use", "select", "call", *["if", "for", "while", "blocks"] * (depth < 2)]
        )
        count = random.randint(0, 3)
        if kind == "new" or (kind == "call" and not self.callees):
            return [self.allocation()]
        if kind == "use":
            self.use(random.choice(buffers))
            return []
        if kind == "select":
            test, (first, second) = self.condition(buffers, counters), self.picked(buffers, 2)
            return [self.value(f"arith.select {test}, {first}, {second} : {M}")]
        if kind == "call":
            callee, count = random.choice(self.callees)
            passed = ", ".join([*self.picked(buffers, 2), random.choice([*counters, "%c0", "%c1"])])
            return self.results(
                count, f"func.call {callee}({passed}) : ({M}, {M}, index) -> ({_types(count)})"
            )
        return getattr(self, f"write_{kind}")(buffers, counters, depth + 1, count)

    def write_if(self, buffers, counters, depth, count):
        results = self.results(count, f"scf.if {self.condition(buffers, counters)} -> ({_types(count)}) {{")
        for closing in ("} else {", "}"):
            self.ends("scf.yield", self.picked(self.body(buffers, counters, depth), count))
            self.lines.append(closing)
        return results

    def write_for(self, buffers, counters, depth, count):
        counter, carried = self.name(), [self.name() for _ in range(count)]
        bound = self.random.choice(
            ["%c0", "%c1", "%c2", "%c3", "%c3", *["%c100"] * (depth == 1), *counters[-1:]]
        )
        pairs = ", ".join(map("{} = {}".format, carried, self.picked(buffers, count)))
        more = f" iter_args({pairs}) -> ({_types(count)})" * bool(count)
        results = self.results(count, f"scf.for {counter} = %c0 to {bound} step %c1{more} {{")
        counters = counters if bound == "%c100" else [*counters, counter]
        self.ends("scf.yield", self.picked(self.body(buffers + carried, counters, depth), count))
        self.lines.append("}")
        return results

    def write_while(self, buffers, counters, depth, count):
        before, after = ([self.name() for _ in range(count + 1)] for _ in range(2))
        pairs = ", ".join(map("{} = {}".format, before, ["%c0", *self.picked(buffers, count)]))
        types = ", ".join(["index", *[M] * count])
        results = self.results(count + 1, f"scf.while ({pairs}) : ({types}) -> ({types}) {{")
        passed = self.picked(self.body(buffers + before[1:], counters, 2), count)
        test = self.value(f"arith.cmpi ult, {before[0]}, %c{self.random.randint(0, 3)} : index")
        self.lines += [f"scf.condition({test}) {', '.join([before[0], *passed])} : {types}", "} do {"]
        self.lines.append(f"^bb0({', '.join([f'{after[0]}: index', *(f'{it}: {M}' for it in after[1:])])}):")
        passed = self.picked(self.body(buffers + after[1:], [*counters, after[0]], depth), count)
        following = self.value(f"arith.addi {after[0]}, %c1 : index")
        self.lines += [f"scf.yield {', '.join([following, *passed])} : {types}", "}"]
        return results[1:]

    def write_blocks(self, buffers, counters, depth, count):
        """A loop of blocks around a branch that may skip a block."""
        head, inside, join, exit_ = (self.name("^b") for _ in range(4))

        def jump(label, counter, buffers):
            return f"{label}({', '.join([counter, *self.picked(buffers, count)])} : {', '.join(['index', *[M] * count])})"

        def start(label):
            names = [self.name() for _ in range(count + 1)]
            self.lines.append(
                f"{label}({', '.join([f'{names[0]}: index', *(f'{it}: {M}' for it in names[1:])])}):"
            )
            return names[0], names[1:]

        results = self.results(count, f"scf.execute_region -> ({_types(count)}) {{")
        buffers = self.body(buffers, counters, 2)
        self.lines.append(f"cf.br {jump(head, '%c0', buffers)}")
        counter, given = start(head)
        buffers = self.body(buffers + given, counters, 2)
        test = self.condition(buffers, [*counters, counter])
        self.lines.append(
            f"cf.cond_br {test}, {jump(inside, counter, buffers)}, {jump(join, counter, buffers)}"
        )
        inner = self.body(buffers + start(inside)[1], counters, depth)
        self.lines.append(f"cf.br {jump(join, counter, inner)}")
        buffers = self.body(buffers + start(join)[1], counters, 2)
        following = self.value(f"arith.addi {counter}, %c1 : index")
        test = self.value(f"arith.cmpi ult, {following}, %c{self.random.randint(1, 3)} : index")
        self.lines.append(
            f"cf.cond_br {test}, {jump(head, following, buffers)}, {jump(exit_, counter, buffers)}"
        )
        self.ends("scf.yield", self.picked(buffers + start(exit_)[1], count))
        self.lines.append("}")
        return results

    def callee(self):
        name, count = self.name("@f"), self.random.randint(0, 2)
        self.lines += [
            f"func.func private {name}(%a: {M}, %b: {M}, %n: index) -> ({_types(count)}) {{",
            PRELUDE,
        ]
        buffers = ["%a", "%b"]
        if self.random.random() < 0.3:
            shared = self.value("memref.get_global @shared : memref<2xi32>")
            buffers.append(self.value(f"memref.cast {shared} : memref<2xi32> to {M}"))
        self.ends("return", self.picked(self.body(buffers, ["%n"], 1), count))
        self.lines.append("}")
        self.callees.append((name, count))


def _types(values):
    return ", ".join([M] * (values if isinstance(values, int) else len(values)))


def leaking_program(seed, is_opaque=True):
    """Unless `is_opaque`, its conditions follow from constants and counters."""
    writer = _Writer(Random(seed), is_opaque)
    writer.lines.append('memref.global "private" @shared : memref<2xi32> = dense<7>')
    for _ in range(writer.random.randint(0, 3)):
        writer.callee()
    writer.lines += ["func.func @main() {", PRELUDE]
    for buffer in writer.body([writer.allocation()], [], 0)[-3:]:
        writer.use(buffer)
    return "\n".join([*writer.lines, "return", "}", ""])
