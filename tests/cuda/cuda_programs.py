"""Random contractions and reductions, each under a schedule that is drawn too."""

import random

from cuda_support import tensor

TILES = [
    ([128, 128, 8], [8, 8]),
    ([64, 32, 8], [4, 4]),
    ([16, 64, 16], [2, 4]),
    ([16, 16, 4], [1, 1]),
    ([8, 32, 2], [2, 1]),
]
CORES = [([128, 128, 2], [64, 32]), ([64, 32, 1], [16, 32]), ([16, 32, 2], [16, 8])]
TYPES = [("f32", "f32"), ("f64", "f64"), ("i16", "i32"), ("f16", "f32")]
CORE_TYPES = [("f16", "f32"), ("f16", "f16"), ("bf16", "f32"), ("bf16", "bf16"), ("i8", "i32")]
FOLDS = [
    *(("addi", "i8"), ("muli", "i64"), ("maxui", "i16"), ("xori", "i1"), ("minsi", "index")),
    *(("addf", "f32"), ("addf", "f64"), ("maximumf", "f16"), ("minnumf", "bf16")),
]


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.arguments, self.lines, self.results = [], [], []

    def size(self):
        return self.random.choice([2, 3, 8, 16, 20, 33, 48, 64, 70])

    def generic(self, sizes, operands, body, schedule=None):
        """Each operand is its loops and its element type, and the last is the output."""
        values, types, maps = [], [], []
        for loops, element, *given in operands:
            types.append(tensor([sizes[loop] for loop in loops], element))
            maps.append(f"affine_map<({', '.join(sizes)}) -> ({', '.join(loops)})>")
            values.append(given[0] if given else f"%argument{len(self.arguments)}")
            if not given:
                self.arguments.append(f"{values[-1]}: {types[-1]}")
        kinds = ['"parallel"' if loop in operands[-1][0] else '"reduction"' for loop in sizes]
        elements = ", ".join(f"%e{n}: {operand[1]}" for n, operand in enumerate(operands))
        name = f"%value{len(self.lines)}"
        self.lines.append(
            f"{name} = linalg.generic {{indexing_maps = [{', '.join(maps)}], "
            f"iterator_types = [{', '.join(kinds)}]}} "
            f"ins({', '.join(values[:-1])} : {', '.join(types[:-1])}) "
            f"outs({values[-1]} : {types[-1]}) "
            + (f"attrs = {{lockstep.gpu_schedule = {{{schedule}}}}}" if schedule else "")
            + f" {{\n^bb0({elements}):\n{body}\nlinalg.yield %r : {operands[-1][1]}\n}}"
            + f" -> {types[-1]}"
        )
        return name, types[-1]

    def shuffled(self, loops):
        return self.random.sample(loops, len(loops))

    def add_contraction(self, on_cores):
        factor, total = self.random.choice(CORE_TYPES if on_cores else TYPES)
        tile, part = self.random.choice(CORES if on_cores else TILES[factor == "f64" :])
        if on_cores:
            tile = [*tile[:2], tile[2] * (32 if factor == "i8" else 16)]
        sizes = {"m": self.size(), "n": self.size(), "k": self.size()}
        extra = self.random.choice(["b", "p", "q", None])
        if extra:
            sizes[extra] = self.random.choice([2, 3])

        def loops(letters):
            return self.shuffled([letter for letter in letters if letter in sizes])

        suffix, widen = ("i", "extsi") if factor[0] == "i" else ("f", "extf")
        x, y, body = "%e0", "%e1", ""
        if factor != total:
            x, y = "%x", "%y"
            body = "".join(
                f"{to} = arith.{widen} %e{n} : {factor} to {total}\n" for n, to in enumerate([x, y])
            )
        body += f"%t = arith.mul{suffix} {x}, {y} : {total}\n"
        body += f"%r = arith.add{suffix} %e2, %t : {total}"
        output = loops("bpmn")
        kind = "tensor-cores" if on_cores else "tiles"
        result = self.generic(
            sizes,
            [(loops("bpmkq"), factor), (loops("bnkq"), factor), (output, total)],
            body,
            f'kind = "{kind}", tile = {tile}, part = {part}',
        )
        if self.random.random() < 0.5:
            result = self.generic(
                {loop: sizes[loop] for loop in output},
                [(output, total, result[0]), (["n"], total), (self.shuffled(output), total)],
                f"%r = arith.sub{suffix} %e0, %e1 : {total}",
            )
        self.results.append(result)

    def add_reduction(self):
        fold, element = self.random.choice(FOLDS)
        lanes, group = self.random.choice([1, 2, 4]), self.random.choice([2, 8, 32, 64, 256, 1024])
        sizes = {"m": self.random.choice([1, 5, 9]), "j": 4 * self.size(), "k": 3}
        self.results.append(
            self.generic(
                sizes,
                [(self.shuffled(list(sizes)), element), (["m"], element)],
                f"%r = arith.{fold} %e1, %e0 : {element}",
                f'kind = "reduction", lanes = {lanes}, group = {group}',
            )
        )

    def text(self):
        values, types = (", ".join(each) for each in zip(*self.results, strict=True))
        head = f"func.func @main({', '.join(self.arguments)}) -> ({types}) {{"
        return "\n".join([head, *self.lines, f"return {values} : {types}", "}"])


def scheduled_program(seed):
    program = Program(seed)
    for on_cores in (False, False, True, True):
        program.add_contraction(on_cores)
        program.add_reduction()
    return program.text()
