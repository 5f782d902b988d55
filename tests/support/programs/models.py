"""Programs shaped like exported models: matrices whose ops share `tensor.empty` and `linalg.fill` ops."""

from random import Random

PLAIN, SWAPPED = "affine_map<(i, j) -> (i, j)>", "affine_map<(i, j) -> (j, i)>"
COLUMN = "affine_map<(i, j) -> (i)>"
# The value of each size that is written `?`.
DYNAMIC = 3


def model_program(seed, size=14):
    return Model(Random(seed)).text(size)


def type_of(shape):
    return f"tensor<{''.join(f'{size}x' for size in shape)}i32>"


class Model:
    def __init__(self, random):
        self.random, self.lines, self.count = random, [], 0
        self.sizes = [2, 4, "?" if random.random() < 0.4 else 3]
        self.shapes, self.shared, self.depth = {}, {}, 0
        steps = [getattr(self, name) for name in dir(self) if name.startswith("make_")]
        self.steps = [
            *random.sample(steps, 6),
            self.make_elementwise,
            self.make_elementwise,
            self.make_product,
        ]

    def text(self, size):
        given = {f"%in{n}": tuple(self.random.choices(self.sizes, k=2)) for n in range(2)}
        self.shapes = dict(given)
        for _ in range(self.random.randint(size // 2, size)):
            self.random.choice(self.steps)(self.pick())
        returned = [*dict.fromkeys([[*self.shapes][-1], self.pick(), self.pick()])]
        inputs, results = (", ".join(map(self.type, names)) for names in (given, returned))
        start = [*(f"%c{n} = arith.constant {n} : index" for n in range(3)), "%k = arith.constant 7 : i32"]
        parameters = ", ".join(f"{name}: {self.type(name)}" for name in given)
        model = [f"func.func @model({parameters}, %n: index, %p: i1) -> ({results}) {{", *start, *self.lines]
        model += [f"return {', '.join(returned)} : {results}", "}"]
        self.lines, self.shared = [*start, f"%n = arith.constant {DYNAMIC} : index"], {}
        self.lines.append(f"%p = arith.constant {self.random.choice(['true', 'false'])}")
        arguments = ", ".join(self.numbered(shape) for shape in given.values())
        self.lines.append(
            f"%r:{len(returned)} = func.call @model({arguments}, %n, %p) : ({inputs}, index, i1) -> ({results})"
        )
        for number, name in enumerate(returned):
            self.show(f"%r#{number}", self.type(name))
        return "\n".join([*model, "func.func @main() {", *self.lines, "return", "}", ""])

    def show(self, name, type_):
        rows, columns = (self.define(f"tensor.dim {name}, %c{axis} : {type_}") for axis in (0, 1))
        self.lines += [
            f"scf.for %i = %c0 to {rows} step %c1 {{\nscf.for %j = %c0 to {columns} step %c1 {{",
            f"%x = tensor.extract {name}[%i, %j] : {type_}\nvector.print %x : i32\n}}\n}}",
        ]

    def define(self, text, shape=None):
        self.count += 1
        self.lines.append(f"%v{self.count} = {text}")
        if shape and len(shape) == 2:
            self.shapes[f"%v{self.count}"] = tuple(shape)
        return f"%v{self.count}"

    def type(self, name):
        return type_of(self.shapes[name])

    def pick(self):
        names = [*self.shapes]
        return self.random.choice(names[-1:] if self.random.random() < 0.6 else names)

    def like(self, shape):
        names = [name for name, other in self.shapes.items() if other == tuple(shape)]
        return self.random.choice(names) if names else self.numbered(shape)

    def remembered(self, key, make):
        if key not in self.shared or self.random.random() < 0.15:
            self.shared[key] = make()
        return self.shared[key]

    def empty(self, shape):
        sizes = ", ".join("%n" for size in shape if size == "?")
        return self.remembered(
            ("empty", *shape), lambda: self.define(f"tensor.empty({sizes}) : {type_of(shape)}")
        )

    def filled(self, shape):
        type_ = type_of(shape)
        if "?" not in shape and self.random.random() < 0.2:
            return self.define(f"arith.constant dense<5> : {type_}")
        return self.remembered(
            ("fill", *shape),
            lambda: self.define(f"linalg.fill ins(%k : i32) outs({self.empty(shape)} : {type_}) -> {type_}"),
        )

    def generic(self, inputs, shape, body, destination=None, map_=PLAIN, loops=("parallel", "parallel")):
        """Each input is a name, a shape and a map. The body makes `%y` of `%x0`, `%x1`, … and `%old`."""
        maps = ", ".join([*(own for _, _, own in inputs), map_])
        names, types = ", ".join(it[0] for it in inputs), ", ".join(type_of(it[1]) for it in inputs)
        arguments = ", ".join([*(f"%x{n}: i32" for n in range(len(inputs))), "%old: i32"])
        traits = f"{{indexing_maps = [{maps}], iterator_types = {[*loops]}}}".replace("'", '"')
        operands = (
            f"ins({names} : {types}) " * bool(inputs)
            + f"outs({destination or self.empty(shape)} : {type_of(shape)})"
        )
        end = "linalg.yield %y : i32" if body else "linalg.yield %x0 : i32"
        return self.define(
            f"linalg.generic {traits} {operands} {{\n^bb0({arguments}):\n{body}\n{end}\n}} -> {type_of(shape)}",
            shape,
        )

    def numbered(self, shape):
        """Each element is different."""
        body = [
            f"%a = linalg.index 0 : index\n%b = linalg.index 1 : index\n%step = arith.constant {self.count + 5} : index"
        ]
        body += [
            "%c = arith.muli %a, %step : index\n%d = arith.addi %c, %b : index\n%y = arith.index_cast %d : index to i32"
        ]
        return self.generic([], shape, "\n".join(body))

    def make_elementwise(self, x):
        shape = self.shapes[x]
        other = self.random.choice([(x, shape, PLAIN), (self.like(shape), shape, PLAIN), None])
        other = other or (self.like(shape[::-1]), shape[::-1], SWAPPED)
        destination = self.random.choice([None, None, None, self.like(shape), self.filled(shape)])
        body = "%t = arith.muli %x0, %k : i32\n%y = arith.subi %t, %x1 : i32"
        return self.generic([(x, shape, PLAIN), other], shape, body, destination)

    def make_named(self, x):
        shape, type_ = self.shapes[x], self.type(x)
        operands = f"ins({x}, {self.like(shape)} : {type_}, {type_}) outs({self.empty(shape)} : {type_})"
        self.define(f"linalg.{self.random.choice(['add', 'sub'])} {operands} -> {type_}", shape)

    def make_accumulation(self, x):
        shape = self.shapes[x]
        self.generic([(x, shape, PLAIN)], shape, "%y = arith.subi %old, %x0 : i32", self.like(shape))

    def make_gather(self, x):
        shape = self.shapes[x]
        body = f"%first = tensor.extract {x}[%c0, %c0] : {self.type(x)}\n%y = arith.addi %first, %x0 : i32"
        self.generic([(x, shape, PLAIN)], shape, body)

    def make_transpose(self, x):
        shape = self.shapes[x][::-1]
        if self.random.random() < 0.3:
            return self.generic([(x, shape[::-1], PLAIN)], shape, "", map_=SWAPPED)
        operands = f"ins({x} : {self.type(x)}) outs({self.empty(shape)} : {type_of(shape)})"
        return self.define(f"linalg.transpose {operands} permutation = [1, 0]", shape)

    def make_product(self, x):
        (rows, inner), columns = self.shapes[x], self.random.choice(self.sizes)
        weights = self.like((columns, inner))
        other = self.make_transpose(weights) if self.random.random() < 0.7 else self.like((inner, columns))
        shape = rows, columns
        operands = f"ins({x}, {other} : {self.type(x)}, {self.type(other)}) outs({self.filled(shape)} : {type_of(shape)})"
        self.define(f"linalg.matmul {operands} -> {type_of(shape)}", shape)

    def make_batched_product(self, x):
        """As exporters write a linear layer on a batch: its weights are transposed and then repeated."""
        rows, inner = self.shapes[x]
        if "?" in (rows, inner):
            return
        shapes = [(2, rows, inner), (2, inner, 4), (2, rows, 4)]
        left, right, result = map(type_of, shapes)
        weights = self.make_transpose(self.like((4, inner)))
        unit = (
            f"[[0, 1], [2]] output_shape [1, {inner}, 4] : {self.type(weights)} into {type_of((1, inner, 4))}"
        )
        inputs = [(x, (rows, inner), "affine_map<(b, i, j) -> (i, j)>")]
        inputs += [
            (
                self.define(f"tensor.expand_shape {weights} {unit}"),
                (1, inner, 4),
                "affine_map<(b, i, j) -> (0, i, j)>",
            )
        ]
        whole, loops = "affine_map<(b, i, j) -> (b, i, j)>", ["parallel"] * 3
        bodies = ["%y = arith.addi %x0, %k : i32", ""]
        repeated = [
            self.generic([it], shape, body, None, whole, loops)
            for it, shape, body in zip(inputs, shapes, bodies, strict=False)
        ]
        operands = f"ins({', '.join(repeated)} : {left}, {right}) outs({self.filled(shapes[2])} : {result})"
        product = self.define(f"linalg.batch_matmul {operands} -> {result}")
        self.define(
            f"tensor.extract_slice {product}[1, 0, 0] [1, {rows}, 4] [1, 1, 1] : {result} to {type_of((rows, 4))}",
            (rows, 4),
        )

    def make_normalisation(self, x):
        shape = self.shapes[x]
        body, loops = "%y = arith.addi %x0, %old : i32", ("parallel", "reduction")
        sums = self.generic([(x, shape, PLAIN)], shape[:1], body, self.filled(shape[:1]), COLUMN, loops)
        operands = f"ins({sums} : {type_of(shape[:1])}) outs({self.empty(shape)} : {type_of(shape)})"
        spread = self.define(f"linalg.broadcast {operands} dimensions = [1]", shape)
        self.generic([(x, shape, PLAIN), (spread, shape, PLAIN)], shape, "%y = arith.subi %x0, %x1 : i32")

    def make_pad(self, x):
        rows, columns = self.shapes[x]
        shape = rows, columns if columns == "?" else columns + 2
        body = self.random.choice(["tensor.yield %k", "%y = arith.constant 1 : i32\ntensor.yield %y"])
        region = f"{{\n^bb0(%a: index, %b: index):\n{body} : i32\n}}"
        padded = self.define(
            f"tensor.pad {x} low[0, 1] high[0, 1] {region} : {self.type(x)} to {type_of(shape)}"
        )
        self.cut(padded, shape, self.shapes[x], self.random.choice([0, 2]))

    def cut(self, name, whole, shape, offset):
        sizes = ", ".join("%n" if size == "?" else str(size) for size in shape)
        place = f"[0, {offset}] [{sizes}] [1, 1]"
        return self.define(
            f"tensor.extract_slice {name}{place} : {type_of(whole)} to {type_of(shape)}", shape
        )

    def make_concat(self, x):
        shape = self.shapes[x]
        parts = [x, self.random.choice([self.like(shape), self.make_elementwise(self.like(shape))])]
        self.random.shuffle(parts)
        whole = shape[0], shape[1] if shape[1] == "?" else 2 * shape[1]
        types = f"({self.type(x)}, {self.type(x)}) -> {type_of(whole)}"
        self.cut(self.define(f"tensor.concat dim(1) {', '.join(parts)} : {types}"), whole, shape, 1)

    def make_reshape(self, x):
        rows, columns = self.shapes[x]
        if "?" not in (rows, columns):
            flat = type_of([rows * columns])
            line = self.define(f"tensor.collapse_shape {x} [[0, 1]] : {self.type(x)} into {flat}")
            shape = f"output_shape [{columns}, {rows}] : {flat} into {type_of((columns, rows))}"
            self.define(f"tensor.expand_shape {line} [[0, 1]] {shape}", (columns, rows))

    def make_insertion(self, x):
        rows, columns = self.shapes[x]
        if columns != 4:
            whole = self.like((rows, 4))
            sizes = ", ".join("%n" if size == "?" else str(size) for size in (rows, columns))
            place = f"[0, {self.random.choice(['0', '%c1'])}] [{sizes}] [1, 1]"
            self.define(
                f"tensor.insert_slice {x} into {whole}{place} : {self.type(x)} into {self.type(whole)}",
                (rows, 4),
            )

    def region(self, head, scope, end):
        outer = self.shapes, self.shared
        self.shapes, self.shared, self.depth = self.shapes | scope, dict(self.shared), self.depth + 1
        self.lines.append(head)
        for _ in range(self.random.randint(1, 3) if self.depth < 3 else 0):
            self.random.choice(self.steps)(self.pick())
        self.lines.append(end())
        (self.shapes, self.shared), self.depth = outer, self.depth - 1

    def with_regions(self, shape, *parts):
        self.count += 1
        name = f"%v{self.count}"
        for number, (head, scope, end) in enumerate(parts):
            self.region(f"{name} = {head}" if not number else head, scope, end)
        self.lines.append("}")
        self.shapes[name] = shape

    def make_loop(self, x):
        shape, type_, carried = self.shapes[x], self.type(x), f"%carried{self.count}_{self.depth}"
        bound = self.random.choice(["%c0", "%c2", "%n"])
        head = (
            f"scf.for %round{self.depth} = %c0 to {bound} step %c1 iter_args({carried} = {x}) -> {type_} {{"
        )

        def end():
            inputs = [(self.like(shape), shape, PLAIN)]
            destination = self.random.choice([carried, carried, self.filled(shape)])
            return f"scf.yield {self.generic(inputs, shape, '%y = arith.subi %x0, %old : i32', destination)} : {type_}"

        self.with_regions(shape, (head, {carried: shape}, end))

    def make_branch(self, x):
        shape, type_ = self.shapes[x], self.type(x)

        def end():
            return f"scf.yield {self.like(shape)} : {type_}"

        self.with_regions(shape, (f"scf.if %p -> {type_} {{", {}, end), ("} else {", {}, end))

    def make_tiles(self, x):
        (rows, columns), type_, shared = self.shapes[x], self.type(x), f"%shared{self.count}_{self.depth}"
        if "?" in (rows, columns):
            return
        start = self.empty((rows, columns))
        tile, place = (1, columns), f"[%row, 0] [1, {columns}] [1, 1]"
        self.count += 1
        name, outer = f"%v{self.count}", (dict(self.shapes), dict(self.shared))
        self.lines.append(
            f"{name} = scf.forall (%row) in ({rows}) shared_outs({shared} = {start}) -> {type_} {{"
        )
        made = self.make_elementwise(
            self.define(f"tensor.extract_slice {x}{place} : {type_} to {type_of(tile)}", tile)
        )
        insert = f"tensor.parallel_insert_slice {made} into {shared}{place} : {type_of(tile)} into {type_}"
        self.lines.append(f"scf.forall.in_parallel {{\n{insert}\n}}\n}}")
        self.shapes, self.shared = outer[0] | {name: (rows, columns)}, outer[1]
