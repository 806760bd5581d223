"""Prints Coefficients.inc. It needs only the standard library.

Each polynomial interpolates its function at Chebyshev nodes, which comes within a few bits of the
best one. The degree is the least that meets the tolerance. Functions are summed from their series.
"""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal, getcontext
from itertools import count
from math import factorial

getcontext().prec = 100
ONE = Decimal(1)
Function = Callable[[Decimal], Decimal]


def series(term: Callable[[int], Decimal]) -> Decimal:
    total = Decimal(0)
    for n in count():
        step = term(n)
        if total + step == total:
            break
        total += step
    return total


def atan(x: Decimal) -> Decimal:
    """By Euler's series, whose terms are all positive."""
    ratio = x * x / (1 + x * x)
    return (x / (1 + x * x)) * series(
        lambda n: (4 * ratio) ** n * factorial(n) ** 2 / factorial(2 * n + 1)
    )


def machin_pi() -> Decimal:
    return 16 * atan(ONE / 5) - 4 * atan(ONE / 239)


PI = machin_pi()


def cos(x: Decimal) -> Decimal:
    return series(lambda n: (-x * x) ** n / factorial(2 * n))


def erf_over_x(z: Decimal) -> Decimal:
    """erf(x) / x, where z is x squared."""
    return 2 / PI.sqrt() * series(lambda n: (-z) ** n / (factorial(n) * (2 * n + 1)))


def scaled_erfc(x: Decimal) -> Decimal:
    """exp(x^2) erfc(x), by Laplace's continued fraction where the series would cancel."""
    if x < 6:
        return (x * x).exp() * (1 - x * erf_over_x(x * x))
    tail = x
    for n in range(150, 0, -1):
        tail = x + n / (2 * tail)
    return 1 / (PI.sqrt() * tail)


def erfc_tail(t: Decimal) -> Decimal:
    x = 3 * (1 + t) / (1 - t)
    return (1 + 2 * x) * scaled_erfc(x) - 1


@dataclass
class Fit:
    name: str
    meaning: str
    function: Function
    low: float
    high: float | tuple[float, float]  # For both types, or for f32 and f64.
    weight: float  # The most that an error of 1 changes the result, relative to it.


FITS = [
    Fit(
        "expTail",
        "exp(r) = 1 + r + r^2 P(r)",
        lambda r: series(lambda n: r**n / factorial(n + 2)),
        -0.347,
        0.3471,
        0.5,
    ),
    Fit(
        "logTail",
        "2 atanh(s) = 2s + s^3 P(s^2)",
        lambda z: series(lambda n: 2 * z**n / (2 * n + 3)),
        0,
        0.0295,
        0.015,
    ),
    Fit(
        "logFarTail",
        "2 atanh(s) = 2s + 2s^3/3 + s^5 P(s^2), with ten more bits for powers",
        lambda z: series(lambda n: 2 * z**n / (2 * n + 5)),
        0,
        0.0295,
        0.5,
    ),
    Fit(
        "sinTail",
        "sin(r) = r + r^3 P(r^2)",
        lambda z: -series(lambda n: (-z) ** n / factorial(2 * n + 3)),
        0,
        0.617,
        0.7,
    ),
    Fit(
        "cosTail",
        "cos(r) = 1 - r^2/2 + r^4 P(r^2)",
        lambda z: series(lambda n: (-z) ** n / factorial(2 * n + 4)),
        0,
        0.617,
        0.55,
    ),
    Fit(
        "atanTail",
        "atan(t) = t + t^3 P(t^2)",
        lambda z: (atan(z.sqrt()) / z.sqrt() - 1) / z,
        0,
        1,
        1.3,
    ),
    Fit("erfNear", "erf(x) = x + x P(x^2)", lambda z: erf_over_x(z) - 1, 0, 1, 1.2),
    Fit(
        "erfFar",
        "erf(x) = 1 - exp(P(x - 1))",
        lambda u: scaled_erfc(u + 1).ln() - (u + 1) ** 2,
        0,
        (3, 5),
        0.19,
    ),
    Fit(
        "erfcTail",
        "erfc(x) = exp(-x^2) (1 + P((x - 3) / (x + 3))) / (1 + 2x)",
        erfc_tail,
        -1,
        (0.56, 0.81),
        1,
    ),
]


def nodes(low: Decimal, high: Decimal, size: int) -> list[Decimal]:
    return [low + (high - low) * (1 + cos(PI * (2 * k + 1) / (2 * size))) / 2 for k in range(size)]


def interpolate(function: Function, points: list[Decimal]) -> list[Decimal]:
    """Newton's divided differences, multiplied out. The constant term comes first."""
    differences = [function(point) for point in points]
    for order in range(1, len(points)):
        for k in range(len(points) - 1, order - 1, -1):
            differences[k] = (differences[k] - differences[k - 1]) / (points[k] - points[k - order])
    result: list[Decimal] = []
    for point, difference in zip(reversed(points), reversed(differences), strict=True):
        raised = [difference, *result]
        result = [a - point * b for a, b in zip(raised, [*result, Decimal(0)], strict=True)]
    return result


def shortest(fit: Fit, high: float, precision: int) -> list[Decimal]:
    """The shortest polynomial that costs the result less than a quarter of a rounding."""
    ends = Decimal(fit.low), Decimal(high)
    probes = [(point, fit.function(point)) for point in nodes(*ends, 200)]
    tolerance = Decimal(2.0 ** -(precision + 2) / fit.weight)
    for size in count(2):
        terms = interpolate(fit.function, nodes(*ends, size))
        if all(abs(sum(c * x**n for n, c in enumerate(terms)) - y) < tolerance for x, y in probes):
            break
    return terms


def print_list(items: list[str], per_line: int) -> None:
    for start in range(0, len(items), per_line):
        print("        " + ", ".join(items[start : start + per_line]) + ",")


def print_turn_bits() -> None:
    words = 37
    getcontext().prec = 400
    bits = int(2 ** (32 * words) / (2 * machin_pi()))
    print("/// The bits of 1 / (2 pi) after the point.")
    print("inline constexpr uint32_t turnsPerRadian[] = {")
    print_list([f"{(bits >> 32 * k) % 2**32:#010x}" for k in reversed(range(words))], 7)
    print("};")


def main() -> None:
    print("// Written by derive_coefficients.py. Do not edit.\n")
    constants = {
        "ln2": Decimal(2).ln(),
        "log2OfE": 1 / Decimal(2).ln(),
        "log10OfE": 1 / Decimal(10).ln(),
        "halfPi": PI / 2,
        "third": ONE / 3,
    }
    for name, value in constants.items():
        rest = float(value - Decimal(float(value)))
        print(f"inline constexpr Constant {name}{{{float(value)!r}, {rest!r}}};")
    for fit in FITS:
        print(f"\n/// {fit.meaning}\ninline constexpr Polynomial {fit.name}{{")
        highs = fit.high if isinstance(fit.high, tuple) else (fit.high, fit.high)
        for member, high, precision in zip(("f32", "f64"), highs, (24, 53), strict=True):
            print(f"    .{member} = {{")
            print_list([repr(float(term)) for term in shortest(fit, high, precision)], 3)
            print("    },")
        print("};")
    print()
    print_turn_bits()


if __name__ == "__main__":
    main()
