// A random program while it is written: its text, its tensors and the dice.
#pragma once

#include "golden/fuzz/Generator.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <random>
#include <vector>

namespace lockstep::fuzz {

using Shape = llvm::SmallVector<int64_t>;

/// The standard fixes this engine's numbers, but not those of its distributions or of `shuffle`.
class Dice {
public:
  explicit Dice(uint64_t seed) : engine(seed) {}

  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(engine() % static_cast<uint64_t>(high - low + 1));
  }
  bool percent(int chance) { return between(1, 100) <= chance; }
  template <typename Range>
  auto pick(const Range &choices) {
    return *(std::begin(choices) + between(0, std::ssize(choices) - 1));
  }
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return pick(llvm::ArrayRef<T>(choices));
  }
  /// Mostly a prime, which no tile divides.
  int64_t extent();
  Shape permutation(int64_t size);

private:
  std::mt19937_64 engine;
};

/// An element type, by its name in MLIR.
struct Element {
  llvm::StringRef name;

  bool isFloat() const { return name.contains('f'); }
  int64_t bits() const;
  bool operator==(const Element &) const = default;
};

/// What is expected of a tensor's values, so that deep programs neither explode nor die out.
struct Forecast {
  double typical = 2; ///< A float's usual magnitude,
  double peak = 4;    ///< and the largest that is plausible.
  int wear = 0;       ///< How many ops have lost information since fresh data came in.
  /// Whether a correct compiler may change the last bits. A step function would magnify that.
  bool mayDrift = false;
};

struct Operand {
  std::string name;
  Element element;
  Shape shape;
  Forecast forecast;

  int64_t rank() const { return std::ssize(shape); }
  int64_t size() const;
  std::string type() const;
  /// The same kind of values in another shape, not yet defined.
  Operand withShape(Shape other) const { return {"", element, std::move(other), forecast}; }
};

/// An operand of a generic, with one affine expression of `d0`, `d1`... for each dimension.
struct Access {
  Operand operand;
  std::vector<std::string> indices;
};

/// `dN` for each N.
std::vector<std::string> loopNames(llvm::ArrayRef<int64_t> loops);
Access inPlace(const Operand &operand);
/// `[1, 2]`.
std::string listOf(llvm::ArrayRef<int64_t> values);
/// The text of a constant of this type.
std::string literal(double value, Element element);

/// Copying a draft saves its state, though not that of its dice.
class Draft {
public:
  Draft(Dice &dice, ProgramTypes types) : types(types), source(&dice) {}

  Dice &dice() const { return *source; }
  Element anyElement() const;

  // These do not count as ops.
  Operand argument(Element element, Shape shape);
  /// Floats lie within `limit` of zero.
  Operand constant(Element element, Shape shape, double limit);
  std::string scalar(Element element, llvm::StringRef value);
  Operand empty(Operand like);
  Operand filled(Operand like, llvm::StringRef value);
  /// An earlier tensor of this type other than `avoid`, or else an argument or a constant.
  Operand partner(Element element, const Shape &shape, const Operand &avoid);

  /// Adds `%name = text` as an op of this kind, and returns `result` with that name.
  Operand add(llvm::StringRef kind, Operand result, llvm::ArrayRef<Operand> reads,
              const std::string &text);
  /// `op ins(...) outs(...) trailer`. The result is like `init`.
  Operand structured(llvm::StringRef kind, llvm::StringRef op, llvm::ArrayRef<Operand> inputs,
                     const Operand &init, llvm::StringRef trailer);
  /// A named linalg op that spells out its result type.
  Operand named(llvm::StringRef kind, llvm::StringRef op, llvm::ArrayRef<Operand> inputs,
                const Operand &init);
  /// Loops that the output does not index are reductions. `formula` is as `regionOf` takes it.
  Operand generic(llvm::StringRef kind, int64_t loops, llvm::ArrayRef<Access> inputs,
                  const Access &output, llvm::StringRef formula, const Operand *table = nullptr);

  /// Arguments and the results of ops, oldest first.
  llvm::ArrayRef<Operand> tensors() const { return defined; }
  /// The results that no op reads. The program returns them.
  std::vector<Operand> unread() const;
  int opCount() const { return mix.opCount(); }
  GeneratedProgram finish() const;

  ProgramTypes types;

private:
  std::string define(const std::string &text);
  void noteRead(const Operand &tensor);

  Dice *source;
  std::vector<Operand> arguments;
  std::vector<Operand> defined;
  std::map<std::string, int> readers;
  std::string body;
  int names = 0;
  ProgramMix mix;
};

} // namespace lockstep::fuzz
