"""Random networks of convolutions, products and reductions, under schedules that are drawn too."""

import random
from dataclasses import dataclass

import numpy as np

DTYPES = {"f32": np.float32, "f64": np.float64, "i8": np.int8, "i32": np.int32}
WISHES = {
    "rows": [1, 2, 3, 5, 7, 12],
    "vectors": [1, 2, 3, 4],
    "unroll": [2, 3],
    "depth": [1, 2, 5, 16],
    "panels": [1, 2, 3],
    "row_tiles": [1, 2, 5],
    "rows_first": [0, 1],
    "threads": [2, 3],
    "pack": [0, 1],
    "prefetch": [0, 1],
    "fuse": [0, 1],
    "winograd": [0, 2, 4],
}


@dataclass
class Value:
    name: str
    shape: list
    element: str

    @property
    def type(self):
        return "tensor<" + "".join(f"{size}x" for size in self.shape) + self.element + ">"


class Network:
    def __init__(self, seed, element):
        self.random, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.element, self.total = element, "i32" if element == "i8" else element
        self.arguments, self.lines = [], []

    def define(self, text, shape, element):
        value = Value(f"%v{len(self.lines)}", list(shape), element)
        self.lines.append(f"{value.name} = {text.replace('RESULT', value.type)}")
        return value

    def argument(self, shape, element):
        self.arguments.append(Value(f"%a{len(self.arguments)}", list(shape), element))
        return self.arguments[-1]

    def weights(self, shape, element):
        if self.random.random() < 0.25:
            return self.argument(shape, element)
        data = self.numbers.integers(-128, 128, shape) / (1 if element[0] == "i" else 256)
        text = data.astype(DTYPES[element]).tobytes().hex()
        return self.define(f'arith.constant dense<"0x{text}"> : RESULT', shape, element)

    def generic(self, sizes, inputs, output, body, element, start=None):
        """Each input is a value and its indices. `output` names loops of `sizes`."""
        shape = [sizes[loop] for loop in output]
        start = start or self.define("tensor.empty() : RESULT", shape, element)
        indices = [each for _, each in inputs] + [output]
        maps = ", ".join(f"affine_map<({', '.join(sizes)}) -> ({', '.join(i)})>" for i in indices)
        kinds = ", ".join('"parallel"' if loop in output else '"reduction"' for loop in sizes)
        values = [value for value, _ in inputs]
        elements = ", ".join(f"%e{n}: {v.element}" for n, v in enumerate([*values, start]))
        wishes = ", ".join(
            f"{key} = {self.random.choice(choices)}"
            for key, choices in WISHES.items()
            if self.random.random() < 0.4
        )
        return self.define(
            f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}} "
            f"ins({', '.join(v.name for v in values)} : {', '.join(v.type for v in values)}) "
            f"outs({start.name} : {start.type}) "
            + (
                f"attrs = {{lockstep.cpu_schedule = {{{wishes}}}}}"
                if len(sizes) > len(output)
                else ""
            )
            + f" {{\n^bb0({elements}):\n{body}\nlinalg.yield %r : {element}\n}} -> RESULT",
            shape,
            element,
        )

    def start(self, shape, element):
        if self.random.random() < 0.3:
            return self.argument(shape, element)
        zero = "0" if element[0] == "i" else "0.0"
        return self.define(f"arith.constant dense<{zero}> : RESULT", shape, element)

    def contract(self, sizes, inputs, output):
        """A sum of products, a bias, and for bytes a way back to them."""
        if self.element == "i8":
            signs = self.random.choices("su", k=2)
            body = "".join(f"%w{n} = arith.ext{signs[n]}i %e{n} : i8 to i32\n" for n in (0, 1))
            body += "%p = arith.muli %w0, %w1 : i32\n%r = arith.addi %e2, %p : i32"
            after = "%s = arith.xori %e0, %e1 : i32\n%c = arith.constant 3 : i32\n"
            after += "%t = arith.shrsi %s, %c : i32\n%r = arith.trunci %t : i32 to i8"
        else:
            body = (
                f"%p = arith.mulf %e0, %e1 : {self.total}\n%r = arith.addf %e2, %p : {self.total}"
            )
            after = f"%s = arith.addf %e0, %e1 : {self.total}\n"
            after += f"%r = math.{self.random.choice(['tanh', 'absf'])} %s : {self.total}"
        start = self.start([sizes[loop] for loop in output], self.total)
        sums = self.generic(sizes, inputs, output, body, self.total, start)
        bias = self.weights([sizes["f"]], self.total)
        kept = {loop: sizes[loop] for loop in output}
        return self.generic(kept, [(sums, output), (bias, ["f"])], output, after, self.element)

    def pad(self, x, layout, border):
        amounts = [border if letter in "yx" else 0 for letter in layout]
        filler = f"%filler{len(self.lines)}"
        number = self.random.choice(["0", "-3"] if x.element == "i8" else ["0.0", "0.5"])
        self.lines.append(f"{filler} = arith.constant {number} : {x.element}")
        return self.define(
            f"tensor.pad {x.name} low{amounts} high{amounts} {{\n"
            "^bb0(%i: index, %j: index, %k: index, %l: index):\n"
            f"tensor.yield {filler} : {x.element}\n}} : {x.type} to RESULT",
            [size + 2 * amount for size, amount in zip(x.shape, amounts, strict=True)],
            x.element,
        )

    def window(self, x, layout):
        """A convolution, a depthwise one or a pooling."""
        kind = self.random.choice(["full", "full", "full", "depthwise", "pool"])
        side, stride = self.random.choice([(3, 1), (3, 1), (3, 2), (1, 1), (2, 1)])
        x = self.pad(x, layout, 1) if side > 1 else x
        given = dict(zip(layout, x.shape, strict=True))
        filters = self.random.choice([3, 8, 20, 32, 50]) if kind == "full" else given["f"]
        sizes = {"n": given["n"], "f": filters}
        sizes |= {loop: (given[loop] - side) // stride + 1 for loop in "yx"}
        sizes |= ({"c": given["f"]} if kind == "full" else {}) | {"i": side, "j": side}
        read = {"n": "n", "y": f"y * {stride} + i", "x": f"x * {stride} + j"}
        image = (x, [read.get(letter, "c" if kind == "full" else "f") for letter in layout])
        taps = [loop for loop in "fcij" if loop in sizes]
        self.random.shuffle(taps)
        if kind != "pool":
            filter_ = self.weights([sizes[loop] for loop in taps], self.element)
            return self.contract(sizes, [image, (filter_, taps)], list(layout))
        shape = self.define("tensor.empty() : RESULT", [side, side], x.element)
        body = f"%r = arith.{'maxsi' if x.element == 'i8' else 'maximumf'} %e2, %e0 : {x.element}"
        start = self.start([sizes[loop] for loop in layout], x.element)
        return self.generic(
            sizes, [image, (shape, ["i", "j"])], list(layout), body, x.element, start
        )

    def dense(self, x):
        rows, terms = x.shape[0] * x.shape[1], x.shape[2] * x.shape[3]
        text = f"tensor.collapse_shape {x.name} [[0, 1], [2, 3]] : {x.type} into RESULT"
        flat = self.define(text, [rows, terms], x.element)
        sizes = {"m": rows, "f": self.random.choice([5, 33, 70]), "k": terms}
        order = self.random.choice([["f", "k"], ["k", "f"]])
        weights = self.weights([sizes[loop] for loop in order], self.element)
        return self.contract(sizes, [(flat, ["m", "k"]), (weights, order)], ["m", "f"])

    def reduce(self, x):
        folds = ["addi", "maxui", "xori"] if x.element == "i8" else ["addf", "minnumf", "maximumf"]
        body = f"%r = arith.{self.random.choice(folds)} %e1, %e0 : {x.element}"
        sizes = dict(zip("mk", x.shape, strict=True))
        start = self.start(x.shape[:1], x.element)
        return self.generic(sizes, [(x, ["m", "k"])], ["m"], body, x.element, start)

    def text(self):
        layout = self.random.choice(["nfyx", "nyxf"])
        sizes = {"n": [1, 2], "f": [3, 4, 18], "y": [4, 7, 9], "x": [5, 8, 19]}
        x = self.argument([self.random.choice(sizes[each]) for each in layout], self.element)
        for _ in range(3):
            x = self.window(x, layout)
        product = self.dense(x)
        results = [x, product, self.reduce(product)]
        types = ", ".join(each.type for each in results)
        arguments = ", ".join(f"{each.name}: {each.type}" for each in self.arguments)
        ending = f"return {', '.join(each.name for each in results)} : {types}"
        return "\n".join(
            [f"func.func @main({arguments}) -> ({types}) {{", *self.lines, ending, "}"]
        )


def random_network(seed, element):
    return Network(seed, element).text()
