#include "golden/fuzz/Draft.h"

#include "golden/fuzz/Formula.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using llvm::ArrayRef;
using llvm::formatv;
using llvm::StringRef;

namespace lockstep::fuzz {

int64_t Dice::extent() {
  if (percent(12))
    return pick({1, 4, 6, 8, 16});
  return percent(12) ? pick({17, 19, 23, 31, 37}) : pick({2, 3, 3, 5, 5, 7, 7, 11, 13});
}

Shape Dice::permutation(int64_t size) {
  Shape order;
  for (int64_t next = 0; next < size; ++next)
    order.insert(order.begin() + between(0, next), next);
  return order;
}

int64_t Element::bits() const { return std::stoi(name.ltrim("bfi").str()); }

int64_t Operand::size() const { return mlir::computeProduct(shape); }

std::string Operand::type() const {
  std::string text = "tensor<";
  for (int64_t extent : shape)
    text += std::to_string(extent) + "x";
  return text + element.name.str() + ">";
}

std::vector<std::string> loopNames(ArrayRef<int64_t> loops) {
  std::vector<std::string> names;
  for (int64_t loop : loops)
    names.push_back("d" + std::to_string(loop));
  return names;
}

Access inPlace(const Operand &operand) {
  return {operand, loopNames(llvm::to_vector(llvm::seq(operand.rank())))};
}

std::string listOf(ArrayRef<int64_t> values) {
  return formatv("[{0}]", llvm::iterator_range(values));
}

std::string literal(double value, Element element) {
  if (!element.isFloat())
    return std::to_string(static_cast<int64_t>(value));
  std::string text = formatv("{0:f8}", value);
  text.erase(text.find_last_not_of('0') + 1);
  return text.back() == '.' ? text + "0" : text;
}

template <typename Range, typename Show>
static std::string commaList(const Range &items, Show show) {
  return llvm::join(llvm::map_to_vector(items, show), ", ");
}

/// `%a, %b : A, B`. The names that `Draft::scalar` gives start with `%s`.
static std::string namesAndTypes(ArrayRef<Operand> operands) {
  return commaList(operands, [](const Operand &operand) { return operand.name; }) + " : " +
         commaList(operands, [](const Operand &operand) {
           return StringRef(operand.name).starts_with("%s") ? operand.element.name.str()
                                                            : operand.type();
         });
}

Element Draft::anyElement() const {
  bool floats = types == ProgramTypes::Mixed ? dice().percent(50) : types == ProgramTypes::Float;
  if (floats)
    return {dice().pick({"f32", "f32", "f32", "f32", "f64", "f16", "bf16"})};
  return {dice().pick({"i8", "i8", "i16", "i32", "i32"})};
}

std::string Draft::define(const std::string &text) {
  std::string name = "%" + std::to_string(names++);
  body += "  " + name + " = " + text + "\n";
  return name;
}

Operand Draft::argument(Element element, Shape shape) {
  arguments.push_back({"%arg" + std::to_string(arguments.size()), element, std::move(shape), {}});
  return defined.emplace_back(arguments.back());
}

Operand Draft::constant(Element element, Shape shape, double limit) {
  Operand result{"", element, std::move(shape), {.typical = 0.6 * limit, .peak = limit}};
  auto values = [&](auto &self, ArrayRef<int64_t> extents) -> std::string {
    if (extents.empty()) {
      auto value = static_cast<double>(dice().between(-100, 100));
      return literal(element.isFloat() ? value * limit / 100 : value, element);
    }
    std::vector<std::string> rows;
    while (std::ssize(rows) < extents.front())
      rows.push_back(self(self, extents.drop_front()));
    return "[" + llvm::join(rows, ", ") + "]";
  };
  result.name =
      define("arith.constant dense<" + values(values, result.shape) + "> : " + result.type());
  return result;
}

std::string Draft::scalar(Element element, StringRef value) {
  std::string name = "%s" + std::to_string(names++);
  body += formatv("  {0} = arith.constant {1} : {2}\n", name, value, element.name);
  return name;
}

Operand Draft::empty(Operand like) {
  like.name = define("tensor.empty() : " + like.type());
  return like;
}

Operand Draft::filled(Operand like, StringRef value) {
  std::string filler = scalar(like.element, value);
  like = empty(std::move(like));
  like.name = define(formatv("linalg.fill ins({0} : {1}) outs({2} : {3}) -> {3}", filler,
                             like.element.name, like.name, like.type()));
  return like;
}

Operand Draft::partner(Element element, const Shape &shape, const Operand &avoid) {
  std::vector<Operand> earlier;
  for (const Operand &tensor : defined)
    if (tensor.element == element && tensor.shape == shape && tensor.name != avoid.name &&
        (!element.isFloat() || (tensor.forecast.typical <= 8 && tensor.forecast.peak <= 64)))
      earlier.push_back(tensor);
  if (!earlier.empty() && dice().percent(70))
    return dice().pick(earlier);
  constexpr int64_t longestConstant = 200;
  if (mlir::computeProduct(shape) <= longestConstant && dice().percent(50))
    return constant(element, shape, 1);
  return argument(element, shape);
}

void Draft::noteRead(const Operand &tensor) { mix.forks += ++readers[tensor.name] == 2 ? 1 : 0; }

Operand Draft::add(StringRef kind, Operand result, ArrayRef<Operand> reads,
                   const std::string &text) {
  for (const Operand &read : reads) {
    noteRead(read);
    result.forecast.mayDrift |= read.forecast.mayDrift;
  }
  ++mix.ops[kind.str()];
  ++mix.types[result.element.name.str()];
  result.name = define(text);
  return defined.emplace_back(std::move(result));
}

Operand Draft::structured(StringRef kind, StringRef op, ArrayRef<Operand> inputs,
                          const Operand &init, StringRef trailer) {
  std::vector<Operand> reads = inputs;
  reads.push_back(init);
  return add(kind, init, reads,
             formatv("{0} ins({1}) outs({2}) {3}", op, namesAndTypes(inputs), namesAndTypes(init),
                     trailer));
}

Operand Draft::named(StringRef kind, StringRef op, ArrayRef<Operand> inputs, const Operand &init) {
  return structured(kind, op, inputs, init, "-> " + init.type());
}

Operand Draft::generic(StringRef kind, int64_t loops, ArrayRef<Access> inputs, const Access &output,
                       StringRef formula, const Operand *table) {
  std::vector<std::string> all = loopNames(llvm::to_vector(llvm::seq(loops)));
  std::vector<std::string> maps;
  std::vector<Operand> operands;
  std::vector<Element> elements;
  for (const Access &access : llvm::concat<const Access>(inputs, ArrayRef(output))) {
    maps.push_back(formatv("affine_map<({0}) -> ({1})>", llvm::join(all, ", "),
                           llvm::join(access.indices, ", ")));
    operands.push_back(access.operand);
    elements.push_back(access.operand.element);
  }
  operands.pop_back();
  std::string iterators = commaList(all, [&](const std::string &loop) -> std::string {
    return llvm::is_contained(output.indices, loop) ? R"("parallel")" : R"("reduction")";
  });
  if (table)
    noteRead(*table);
  return structured(kind,
                    "linalg.generic {indexing_maps = [" + llvm::join(maps, ", ") +
                        "], iterator_types = [" + iterators + "]}",
                    operands, output.operand,
                    regionOf(formula, elements, table) + " -> " + output.operand.type());
}

std::vector<Operand> Draft::unread() const {
  std::vector<Operand> found;
  llvm::copy_if(defined, std::back_inserter(found),
                [&](const Operand &tensor) { return !readers.contains(tensor.name); });
  return found;
}

GeneratedProgram Draft::finish() const {
  std::vector<Operand> results = unread();
  std::string parameters = commaList(
      arguments, [](const Operand &tensor) { return tensor.name + ": " + tensor.type(); });
  return {"func.func @main(" + parameters + ") -> (" +
              commaList(results, [](const Operand &tensor) { return tensor.type(); }) + ") {\n" +
              body + "  return " + namesAndTypes(results) + "\n}\n",
          mix};
}

} // namespace lockstep::fuzz
