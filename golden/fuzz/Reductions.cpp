#include "golden/fuzz/Layers.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using llvm::ArrayRef;
using llvm::formatv;
using llvm::StringRef;

namespace lockstep::fuzz {

namespace {

/// An op's operands, with a letter for each loop. In a window op, the input's `h` and `w` slide,
/// and the filter's are the window's own loops.
struct Layout {
  StringRef namedOp;
  StringRef input, other, output;
};

/// Extents by letter.
struct Loops : std::map<char, int64_t> {
  Shape shapeOf(StringRef letters) const {
    return llvm::map_to_vector(letters, [&](char letter) { return at(letter); });
  }
};

} // namespace

static const Layout contractions[] = {
    {"matmul", "mk", "kn", "mn"},
    {"matmul", "mk", "kn", "mn"},
    {"matvec", "mk", "k", "m"},
    {"vecmat", "k", "kn", "n"},
    {"batch_matmul", "bmk", "bkn", "bmn"},
    {"batch_reduce_matmul", "bmk", "bkn", "mn"},
    {"", "mk", "nk", "mn"},
    {"", "km", "kn", "nm"},
    {"", "bmk", "kn", "bmn"},
    {"", "bmk", "bnk", "bmn"},
    {"", "mkb", "bnk", "nbm"},
    {"", "bmjk", "knj", "bmn"},
    {"", "abmk", "abkn", "abmn"},
};
static const Layout convolutions[] = {
    {"conv_1d_nwc_wcf", "nwc", "wcf", "nwf"},
    {"conv_1d_ncw_fcw", "ncw", "fcw", "nfw"},
    {"conv_2d_nchw_fchw", "nchw", "fchw", "nfhw"},
    {"conv_2d_nhwc_hwcf", "nhwc", "hwcf", "nhwf"},
    {"conv_2d_nhwc_fhwc", "nhwc", "fhwc", "nhwf"},
    {"depthwise_conv_1d_nwc_wc", "nwc", "wc", "nwc"},
    {"depthwise_conv_2d_nchw_chw", "nchw", "chw", "nchw"},
    {"depthwise_conv_2d_nhwc_hwc", "nhwc", "hwc", "nhwc"},
    {"depthwise_conv_2d_nhwc_hwcm", "nhwc", "hwcf", "nhwcf"},
    {"conv_2d_ngchw_gfchw", "ngchw", "gfchw", "ngfhw"},
    {"conv_2d_nhwgc_gfhwc", "nhwgc", "gfhwc", "nhwgf"},
};
static const Layout poolings[] = {
    {"pooling_nwc_", "nwc", "w", "nwc"},
    {"pooling_ncw_", "ncw", "w", "ncw"},
    {"pooling_nhwc_", "nhwc", "hw", "nhwc"},
    {"pooling_nchw_", "nchw", "hw", "nchw"},
};

/// Prefers a layout that needs no reshape.
static Layout pickLayout(Dice &dice, ArrayRef<Layout> layouts, const Operand &x) {
  Layout first = dice.pick(layouts);
  return std::ssize(first.input) == x.rank() || dice.percent(40) ? first : dice.pick(layouts);
}

static Loops loopsOf(StringRef letters, const Operand &x) {
  Loops loops;
  for (auto [letter, extent] : llvm::zip_equal(letters, x.shape))
    loops[letter] = extent;
  return loops;
}

/// The letters' loops, numbered as in `order`.
static std::vector<std::string> indicesOf(StringRef letters, StringRef order) {
  return loopNames(llvm::map_to_vector(
      letters, [&](char letter) { return static_cast<int64_t>(order.find(letter)); }));
}

/// The output's letters, then those of the reductions.
static std::string loopOrder(StringRef output, StringRef others) {
  std::string order = output.str();
  for (char letter : others)
    if (order.find(letter) == std::string::npos)
      order += letter;
  return order;
}

/// The value that a maximum starts from.
static std::string lowest(Element element) {
  if (!element.isFloat())
    return std::to_string(llvm::minIntN(element.bits()));
  return llvm::StringSwitch<std::string>(element.name)
      .Case("f16", "0xFC00")
      .Case("bf16", "0xFF80")
      .Case("f32", "0xFF800000")
      .Default("0xFFF0000000000000");
}

static Forecast sumOf(Forecast term, int64_t terms, Element element) {
  term.typical *= std::sqrt(static_cast<double>(terms));
  term.peak *= static_cast<double>(terms);
  term.mayDrift |= element.isFloat();
  return term;
}

static Element accumulatorFor(Dice &dice, Element element, int64_t terms) {
  if (!element.isFloat())
    return dice.percent(75) ? Element{"i32"} : element;
  // A long sum in 16 bits is mostly rounding.
  return element.bits() == 16 && (terms > 8 || dice.percent(60)) ? Element{"f32"} : element;
}

static Operand weightsFor(Draft &draft, const Operand &x, const Shape &shape, int64_t terms) {
  if (mlir::computeProduct(shape) <= 200 && draft.dice().percent(50))
    return draft.constant(x.element, shape, std::sqrt(3 / static_cast<double>(terms)));
  return draft.partner(x.element, shape, x);
}

/// What the products of `x` and `y` are added to: zeros, or a bias.
static Operand initFor(Draft &draft, const Operand &x, const Operand &y, Shape shape,
                       int64_t terms) {
  Element element = accumulatorFor(draft.dice(), x.element, terms);
  Operand init = draft.dice().percent(20)
                     ? draft.partner(element, shape, x)
                     : draft.filled({"", element, std::move(shape), {}}, literal(0, element));
  init.forecast = sumOf({.typical = x.forecast.typical * y.forecast.typical,
                         .peak = x.forecast.peak * y.forecast.peak,
                         .wear = x.forecast.wear / 2,
                         .mayDrift = init.forecast.mayDrift},
                        terms, element);
  return init;
}

static std::string multiplyAdd(Dice &dice, Element from, Element to) {
  StringRef suffix = from.isFloat() ? "f" : "i";
  if (from == to)
    return formatv("add{0}(out, mul{0}(x, y))", suffix);
  StringRef extend = from.isFloat() ? "extf" : dice.pick({"extsi", "extsi", "extui"});
  return formatv("add{0}(out, mul{0}({1}.{2}(x), {3}.{2}(y)))", suffix, extend, to.name,
                 from.isFloat() ? "extf" : "extsi");
}

Operand addContraction(Draft &draft, const Operand &source) {
  Dice &dice = draft.dice();
  Layout layout = pickLayout(dice, contractions, source);
  Operand x = withRank(draft, source, std::ssize(layout.input));
  Loops loops = loopsOf(layout.input, x);
  // Often square, so that a skip connection can pass it, or so that `x` can meet itself.
  bool withItself =
      layout.other.ends_with("nk") && layout.input.ends_with("mk") && dice.percent(40);
  loops['n'] = withItself ? loops['m'] : dice.percent(30) ? loops['k'] : dice.extent();
  std::string order = loopOrder(layout.output, layout.input);
  int64_t terms =
      mlir::computeProduct(loops.shapeOf(StringRef(order).drop_front(layout.output.size())));
  Operand y = withItself ? x : weightsFor(draft, x, loops.shapeOf(layout.other), terms);
  Operand init = initFor(draft, x, y, loops.shapeOf(layout.output), terms);

  if (layout.namedOp == "matmul" && !x.element.isFloat() && dice.percent(25)) {
    auto zeroPoint = [&] {
      return Operand{draft.scalar({"i32"}, std::to_string(dice.between(-9, 9))), {"i32"}, {}, {}};
    };
    return draft.named("contraction", "linalg.quantized_matmul", {x, y, zeroPoint(), zeroPoint()},
                       init);
  }
  if (!layout.namedOp.empty() && dice.percent(80))
    return draft.named("contraction", "linalg." + layout.namedOp.str(), {x, y}, init);
  if (dice.percent(30))
    std::ranges::reverse(order);
  return draft.generic("contraction", std::ssize(order),
                       {{x, indicesOf(layout.input, order)}, {y, indicesOf(layout.other, order)}},
                       {init, indicesOf(layout.output, order)},
                       multiplyAdd(dice, x.element, init.element));
}

namespace {

/// A window that slides over a tensor.
struct Window {
  Operand input; ///< Padded.
  Loops filter, output;
  std::map<char, int64_t> strides, dilations;

  std::string attributes() const {
    return formatv(
        "{{dilations = dense<{0}> : tensor<{2}xi64>, strides = dense<{1}> : tensor<{2}xi64>}",
        listOf(llvm::to_vector(llvm::make_second_range(dilations))),
        listOf(llvm::to_vector(llvm::make_second_range(strides))), strides.size());
  }
};

} // namespace

/// A window is never all padding.
static Window slideOver(Draft &draft, const Operand &source, StringRef letters, StringRef padding) {
  Dice &dice = draft.dice();
  Operand x = withRank(draft, source, std::ssize(letters));
  Window window{x, loopsOf(letters, x), loopsOf(letters, x), {}, {}};
  Shape low(x.rank()), high(x.rank());
  bool pads = dice.percent(55);
  for (auto [dimension, letter] : llvm::enumerate(letters)) {
    if (letter != 'h' && letter != 'w')
      continue;
    int64_t extent = x.shape[dimension];
    int64_t taps = std::min<int64_t>(dice.pick({1, 2, 2, 3, 3, 3, 5}), extent);
    int64_t dilation = (2 * taps) - 1 <= extent && dice.percent(25) ? 2 : 1;
    int64_t stride = extent > 3 ? dice.pick({1, 1, 1, 2, 2, 3}) : 1;
    int64_t reach = (taps - 1) * dilation;
    if (pads) {
      low[dimension] = dice.between(reach / 2, (reach + 1) / 2);
      high[dimension] = reach - low[dimension];
    }
    window.filter[letter] = taps;
    window.strides[letter] = stride;
    window.dilations[letter] = dilation;
    window.output[letter] = ((extent + low[dimension] + high[dimension] - reach - 1) / stride) + 1;
  }
  if (padding == lowest(x.element))
    x.forecast.peak = x.forecast.typical = INFINITY; // No other op should read such padding.
  if (low != Shape(x.rank()) || high != Shape(x.rank()))
    window.input = addPad(draft, x, low, high, padding);
  return window;
}

Operand addConvolution(Draft &draft, const Operand &source) {
  Dice &dice = draft.dice();
  Layout layout = pickLayout(dice, convolutions, source);
  Window window = slideOver(draft, source, layout.input, literal(0, source.element));
  const Operand &x = window.input;
  window.filter['f'] = window.output['f'] = dice.percent(30) ? window.filter['c'] : dice.extent();
  // Capitals are the window's own loops.
  std::string filterLetters = layout.other.str();
  llvm::replace(filterLetters, 'h', 'H');
  llvm::replace(filterLetters, 'w', 'W');
  std::string order = loopOrder(layout.output, filterLetters);
  int64_t terms = mlir::computeProduct(
      window.filter.shapeOf(StringRef(order).drop_front(layout.output.size()).lower()));
  Operand filter = weightsFor(draft, x, window.filter.shapeOf(layout.other), terms);
  Operand init = initFor(draft, x, filter, window.output.shapeOf(layout.output), terms);

  StringRef kind = layout.input.contains('g') || layout.namedOp.starts_with("depthwise")
                       ? "grouped convolution"
                       : "convolution";
  if (dice.percent(75))
    return draft.named(kind, "linalg." + layout.namedOp.str() + " " + window.attributes(),
                       {x, filter}, init);
  std::vector<std::string> indices = indicesOf(layout.input, order);
  for (auto [letter, stride] : window.strides)
    indices[layout.input.find(letter)] += formatv(
        " * {0} + d{1} * {2}", stride, order.find(llvm::toUpper(letter)), window.dilations[letter]);
  return draft.generic(
      kind, std::ssize(order), {{x, indices}, {filter, indicesOf(filterLetters, order)}},
      {init, indicesOf(layout.output, order)}, multiplyAdd(dice, x.element, init.element));
}

Operand addPooling(Draft &draft, const Operand &source) {
  Layout layout = pickLayout(draft.dice(), poolings, source);
  bool sums = draft.dice().percent(40);
  std::string start = sums ? literal(0, source.element) : lowest(source.element);
  Window window = slideOver(draft, source, layout.input, start);
  Operand taps = draft.empty(source.withShape(window.filter.shapeOf(layout.other)));
  Operand init = draft.filled(source.withShape(window.output.shapeOf(layout.output)), start);
  init.forecast.wear += sums ? 1 : 2;
  if (sums)
    init.forecast = sumOf(init.forecast, taps.size(), init.element);
  return draft.named(
      "pooling",
      formatv("linalg.{0}{1} {2}", layout.namedOp, sums ? "sum" : "max", window.attributes()).str(),
      {window.input, taps}, init);
}

/// `x` without the dimensions in `reduced`, as each loop of `x` reaches it.
static Access without(const Operand &x, ArrayRef<int64_t> reduced) {
  Access rest{x.withShape({}), {}};
  for (auto [extent, index, dimension] :
       llvm::zip(x.shape, inPlace(x).indices, llvm::seq(x.rank())))
    if (!llvm::is_contained(reduced, dimension)) {
      rest.operand.shape.push_back(extent);
      rest.indices.push_back(index);
    }
  return rest;
}

static Access reduce(Draft &draft, StringRef kind, const Operand &x, ArrayRef<int64_t> dimensions,
                     StringRef start, StringRef formula) {
  Access result = without(x, dimensions);
  result.operand = draft.filled(result.operand, start);
  result.operand.forecast.wear += 1;
  if (formula.starts_with("add"))
    result.operand.forecast =
        sumOf(result.operand.forecast, x.size() / result.operand.size(), x.element);
  if (auto [op, operands] = formula.split('('); operands == "x, out)" && draft.dice().percent(50))
    result.operand = draft.structured(kind, formatv("linalg.reduce {{ arith.{0} }", op).str(), x,
                                      result.operand, "dimensions = " + listOf(dimensions));
  else
    result.operand = draft.generic(kind, x.rank(), inPlace(x), result, formula);
  return result;
}

Operand addReduction(Draft &draft, const Operand &x) {
  Dice &dice = draft.dice();
  Shape dimensions = dice.permutation(x.rank());
  dimensions.resize(x.rank() > 2 && dice.percent(35) ? 2 : 1);
  llvm::sort(dimensions);
  std::string zero = literal(0, x.element);
  using Choice = std::pair<std::string, StringRef>;
  auto [start, formula] =
      x.element.isFloat()
          ? dice.pick<Choice>({{zero, "addf(x, out)"},
                               {zero, "addf(out, absf(x))"},
                               {lowest(x.element), "maximumf(x, out)"},
                               {literal(100, x.element), "minimumf(x, out)"}})
          : dice.pick<Choice>({{zero, "addi(x, out)"},
                               {zero, "xori(x, out)"},
                               {"1", "muli(out, ori(x, 1))"},
                               {zero, "addi(muli(out, 3), x)"}, // Its order matters.
                               {lowest(x.element), "maxsi(x, out)"},
                               {"-1", "minui(x, out)"}});
  return reduce(draft, "reduction", x, dimensions, start, formula).operand;
}

Operand addNormalization(Draft &draft, const Operand &x) {
  Dice &dice = draft.dice();
  int64_t along = dice.percent(70) ? x.rank() - 1 : dice.between(0, x.rank() - 1);
  if (x.shape[along] < 3)
    return addBinary(draft, x);
  StringRef kind = "normalization";
  auto combine = [&](const Operand &whole, const Access &rows, StringRef formula,
                     Forecast forecast) {
    forecast.wear = x.forecast.wear + 1;
    return draft.generic(kind, x.rank(), {inPlace(whole), rows},
                         inPlace(draft.empty({"", x.element, x.shape, forecast})), formula);
  };
  if (!x.element.isFloat())
    return combine(x, reduce(draft, kind, x, along, lowest(x.element), "maxsi(x, out)"),
                   "subi(x, y)", {});

  auto extent = static_cast<double>(x.shape[along]);
  if (dice.percent(50)) {
    Forecast shares{
        .typical = 1.5 / extent, .peak = 1, .wear = x.forecast.wear + 1, .mayDrift = true};
    if (dice.percent(30))
      return draft.named(kind, formatv("linalg.softmax dimension({0})", along).str(), x,
                         draft.empty({"", x.element, x.shape, shares}));
    Access largest = reduce(draft, kind, x, along, lowest(x.element), "maximumf(x, out)");
    Operand powers = combine(x, largest, "exp(subf(x, y))", shares);
    return combine(powers, reduce(draft, kind, powers, along, "0.0", "addf(x, out)"), "divf(x, y)",
                   shares);
  }
  std::string share = literal(1 / extent, x.element);
  Operand centred = x;
  if (dice.percent(60))
    centred = combine(x, reduce(draft, kind, x, along, "0.0", "addf(x, out)"),
                      "subf(x, mulf(y, " + share + "))", x.forecast);
  // A large epsilon keeps a row of equal values well-conditioned.
  return combine(centred, reduce(draft, kind, centred, along, "0.0", "addf(out, mulf(x, x))"),
                 "mulf(x, rsqrt(addf(mulf(y, " + share + "), 0.125)))", {.typical = 1});
}

} // namespace lockstep::fuzz
