// Straight-line IR on scalars and vectors, as C++ statements. Ops on as many lanes share one loop
// over them, a short result with one use stands where it is used, and an op that only moves lanes
// becomes an index. A vector of one lane is a scalar.
#pragma once

#include "compiler/cxx/Code.h"
#include "compiler/cxx/Expression.h"

#include "mlir/IR/Value.h"
#include "llvm/ADT/DenseSet.h"

#include <functional>

namespace lockstep::cxx {

/// Where a value's lanes lie: in a value that is not just another's lanes moved.
struct LaneSource {
  mlir::Value root;
  llvm::SmallVector<int64_t> positions;

  static LaneSource of(mlir::Value value);
  /// Whether it is all the root's lanes, each in its place.
  bool isWhole() const;
};

/// The directives of a dialect of C++. Each may be absent.
struct LaneStyle {
  std::string unroll; ///< The first line in a loop over lanes.
  /// The line after the declaration of an array of lanes.
  std::function<std::string(llvm::StringRef array)> scatter;
  std::string before; ///< The line before a loop over lanes.
};

/// Copy it to write the same ops once more.
class Statements {
public:
  /// One lane of a result, from that lane of the operands.
  using Compute = std::function<Expression(llvm::ArrayRef<Expression>, const Expression &lane)>;
  /// Writes the statements for one lane.
  using Act = std::function<void(llvm::ArrayRef<Expression>, const Expression &lane)>;

  Statements(Code &code, Names scope, LaneStyle style);

  /// Every use is announced before anything is written. Gives the value's root the first time.
  mlir::Value expectUse(mlir::Value value);
  /// The value gets a variable, so it is computed before anything that comes later.
  void pin(mlir::Value value) { pinned.insert(LaneSource::of(value).root); }
  bool isUsed(mlir::Value root) const { return uses.contains(root); }

  /// For a value with several lanes, `place` is an array.
  void bind(mlir::Value value, const Expression &place) { places[value] = place; }
  /// All its lanes are `scalar`.
  void bindSplat(mlir::Value value, const Expression &scalar);
  /// Empty unless the value is a whole array that is already there.
  std::optional<std::string> arrayOf(mlir::Value value) const;
  Expression scalar(mlir::Value value);

  void define(mlir::Value result, llvm::StringRef word, mlir::ValueRange operands, Compute compute);
  /// For a shuffle of two vectors, whose result is its own root.
  void defineShuffle(mlir::Operation *op);
  void act(int64_t lanes, mlir::ValueRange operands, Act act);
  /// Runs `write` once all that came before has been written.
  void afterwards(std::function<void()> write);
  bool hasDeferred() const { return !deferred.empty(); }
  /// Ends the present loop over lanes.
  void flush();

  /// These write at once, in front of the present loop.
  std::string declareArray(mlir::Type type, int64_t lanes, const llvm::Twine &word);
  void forEachLane(int64_t lanes, llvm::function_ref<void(const Expression &lane)> write);

  Names names;

private:
  struct Step {
    mlir::Value result; ///< Null for an `act`.
    std::string word;
    llvm::SmallVector<LaneSource, 3> operands;
    Compute compute;
    Act act;
  };

  void add(int64_t lanes, Step step, mlir::ValueRange operands);
  bool isPending(mlir::Value root) const { return pendingUses.contains(root); }
  /// May declare a table of positions.
  Expression laneOf(const LaneSource &source, const Expression &lane);
  Expression named(const Step &step, const Expression &value);

  Code *code;
  LaneStyle style;
  Expression laneIndex;
  llvm::DenseMap<mlir::Value, int> uses;
  llvm::DenseSet<mlir::Value> pinned, splats, spread;
  llvm::DenseMap<mlir::Value, Expression> places;

  std::vector<Step> pending;
  int64_t pendingLanes = 0;
  /// For each result in the present loop, its uses there.
  llvm::DenseMap<mlir::Value, int> pendingUses;
  std::vector<std::function<void()>> deferred;
};

} // namespace lockstep::cxx
