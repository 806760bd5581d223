"""Rules for Resize and GridSample. Each result is a weighted sum of a few inputs."""

import functools
import itertools
import math

import numpy as np

from ..case_folder import Array
from . import linalg
from .elements import is_float
from .graph import Graph, Node, Refusal, Rules, Value, constant
from .scalars import cast

RULES = Rules()


def _scales_and_sizes(node: Node, extents: list[int]) -> tuple[list[float], list[int]]:
    sizes, policy = node.optional(3), node.attributes["keep_aspect_ratio_policy"]
    if not sizes or sizes.size == 0:
        scales = node[2].known()
        return scales.tolist(), [
            math.floor(np.float32(extent) * scale)
            for extent, scale in zip(extents, scales, strict=True)
        ]
    ratios = [size / extent for size, extent in zip(sizes.integers(), extents, strict=True)]
    if policy == "stretch":
        return ratios, sizes.integers()
    ratio = min(ratios) if policy == "not_larger" else max(ratios)
    return [ratio] * len(extents), [int(ratio * extent + 0.5) for extent in extents]


def _sources(mode: str, extent: int, size: int, scale: float, region: Array) -> Array:
    """Where in the input each position of the result lies."""
    at, exact = np.arange(size, dtype=np.float64), scale * extent
    if mode == "align_corners":
        return at * (extent - 1) / (size - 1) if size > 1 else at
    if mode == "asymmetric":
        return at / scale
    if mode == "tf_crop_and_resize":
        share = at / (size - 1) if size > 1 else at + 0.5
        return np.asarray((region[0] + share * (region[1] - region[0])) * (extent - 1))
    if mode == "tf_half_pixel_for_nn":
        return (at + 0.5) / scale
    if mode == "pytorch_half_pixel" and size == 1:
        return at
    centring = extent / 2 * (1 - size / exact) if mode == "half_pixel_symmetric" else 0
    return centring + (at + 0.5) / scale - 0.5


def _nearest(mode: str, sources: Array) -> Array:
    # A tie, or a whole number, is meant even where a scale's rounding has moved it.
    sources = sources.astype(np.float32)
    if mode.startswith("round"):
        return np.ceil(sources - 0.5) if mode == "round_prefer_floor" else np.floor(sources + 0.5)
    return np.floor(sources) if mode == "floor" else np.ceil(sources)


def _taps(node: Node, sources: Array, extent: int, scale: float) -> tuple[Array, Array]:
    """The positions and their weights, with a row for each tap."""
    is_cubic, a = node.attributes["mode"] == "cubic", node.attributes["cubic_coeff_a"]
    narrowing = min(scale, 1) if node.attributes["antialias"] else 1
    reach = math.ceil((2 if is_cubic else 1) / narrowing)
    positions = np.floor(sources) + np.arange(1 - reach, reach + 1)[:, None]
    d = np.abs(positions - sources) * narrowing
    if is_cubic:
        weights = np.where(
            d <= 1,
            ((a + 2) * d - (a + 3)) * d * d + 1,
            np.where(d < 2, a * (((d - 5) * d + 8) * d - 4), 0),
        )
    else:
        weights = np.maximum(1 - d, 0)
    if node.attributes["exclude_outside"]:
        weights = np.where((positions >= 0) & (positions < extent), weights, 0)
    total = weights.sum(0)
    return positions, weights / np.where(total == 0, 1, total)


@RULES.of("Resize")
def _resize(g: Graph, node: Node) -> Value:
    x, mode = node[0], node.attributes["coordinate_transformation_mode"]
    if node.attributes["mode"] != "nearest" and not is_float(x.dtype):
        raise Refusal("it is supported on integers only in the mode 'nearest'")
    axes = [x.axis(axis) for axis in node.attributes.get("axes", range(x.rank))]
    crops = mode == "tf_crop_and_resize"
    regions = node[1].known().reshape(2, -1).T if crops else np.zeros((len(axes), 2))
    outside = np.zeros([1] * x.rank, bool)
    for axis, region, scale, size in zip(
        axes, regions, *_scales_and_sizes(node, [x.shape[a] for a in axes]), strict=True
    ):
        extent = x.shape[axis]
        sources = _sources(mode, extent, size, scale, region.astype(np.float64))
        if np.array_equal(sources, np.arange(extent)):
            continue
        outside = outside | (crops & ((sources < 0) | (sources > extent - 1))).reshape(
            -1, *[1] * (x.rank - 1 - axis)
        )

        def pick(positions: Array, x: Value = x, axis: int = axis) -> Value:
            return linalg.part(
                g, x, axis, positions.clip(0, x.shape[axis] - 1).astype(int).tolist()
            )

        if node.attributes["mode"] == "nearest":
            x = pick(_nearest(node.attributes["nearest_mode"], sources))
            continue
        terms = [
            g.op("Mul", pick(positions), linalg.along(g, constant(weights, x.dtype), axis, x.rank))
            for positions, weights in zip(*_taps(node, sources, extent, scale), strict=True)
            if weights.any()
        ]
        x = g.op("Sum", *terms)
    return (
        g.op("Where", constant(outside), node.attributes["extrapolation_value"], x)
        if outside.any()
        else x
    )


def _grid_taps(g: Graph, node: Node, at: Value) -> list[tuple[Value, Value]]:
    """Whole positions around `at`, and their weights."""
    if node.attributes["mode"] == "nearest":
        return [(g.op("Round", at), constant(1, at.dtype))]
    is_cubic, before = node.attributes["mode"] == "cubic", g.op("Floor", at)
    taps = []
    for offset in (-1, 0, 1, 2) if is_cubic else (0, 1):
        position = g.op("Add", before, offset)
        d = g.op("Abs", g.op("Sub", at, position))
        cubic = (1.25, -2.25, 0, 1) if offset in (0, 1) else (-0.75, 3.75, -6, 3)
        leading, *rest = cubic if is_cubic else (-1, 1)
        weight = constant(leading, at.dtype)
        for coefficient in rest:
            weight = g.op("Add", g.op("Mul", weight, d), coefficient)
        taps.append((position, weight))
    return taps


@RULES.of("GridSample")
def _sample(g: Graph, node: Node) -> Value:
    x, padding, aligns = node[0], node.attributes["padding_mode"], node.attributes["align_corners"]
    if not is_float(x.dtype):
        raise Refusal("it is supported only on floats")
    batch, channels, points = *x.shape[:2], math.prod(node[1].shape[1:-1])
    grid = linalg.reshape(g, node[1], [batch, points, x.rank - 2])
    axes = []
    for axis, extent in enumerate(x.shape[2:], 2):
        share = linalg.reshape(g, linalg.part(g, grid, 2, [x.rank - 1 - axis]), [batch, 1, points])
        doubled = g.op("Mul", g.op("Add", share, 1), extent - aligns)
        taps = []
        for position, weight in _grid_taps(
            g, node, g.op("Div", g.op("Sub", doubled, 1 - aligns), 2)
        ):
            if padding == "reflection":
                period = max(2 * (extent - aligns), 1)
                position = g.op("Mod", position, period)
                position = g.op("Min", position, g.op("Sub", period - 1 + aligns, position))
            inside = g.op("Clip", position, 0, extent - 1)
            if padding == "zeros":
                weight = g.op("Where", g.op("Equal", inside, position), weight, 0)
            offset = g.op("Mul", cast(g, inside, np.int64), math.prod(x.shape[axis + 1 :]))
            taps.append((offset, cast(g, weight, x.dtype)))
        axes.append(taps)
    flat = linalg.reshape(g, x, [batch, channels, math.prod(x.shape[2:])])
    terms = []
    for corner in itertools.product(*axes):
        offsets, weights = zip(*corner, strict=True)
        indices = linalg.expand(g, g.op("Sum", *offsets), [batch, channels, points])
        chosen = g.op("GatherElements", flat, indices, axis=2)
        terms.append(functools.reduce(lambda a, b: g.op("Mul", a, b), weights, chosen))
    return linalg.reshape(g, g.op("Sum", *terms), [batch, channels, *node[1].shape[1:-1]])
