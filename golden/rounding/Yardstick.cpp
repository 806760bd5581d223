#include "golden/rounding/Yardstick.h"

#include "golden/Elements.h"
#include "golden/rounding/Contractions.h"
#include "golden/rounding/Jitter.h"
#include "golden/rounding/Precision.h"
#include "golden/rounding/TosaRounding.h"
#include "golden/rounding/Widen.h"

#include "mlir/Dialect/Quant/IR/Quant.h"

using namespace mlir;

namespace lockstep {

/// A run tips a near tie the way a correct compilation did with a chance of nearly a half, so this
/// many all miss it about once in a million.
static constexpr int mostRuns = 24;
/// After this many, an element that is far outside will stay so, if the program has no jumps.
static constexpr int runsForSmoothPrograms = 3;
/// After this many, so will a good part of a large output.
static constexpr int runsForGrossFaults = 8;
static constexpr double far = 100;
static constexpr double margin = 1.5;

double distanceBetween(double a, double b) {
  if (a == b || (std::isnan(a) && std::isnan(b)))
    return 0;
  double distance = std::abs(a - b);
  return std::isnan(distance) ? HUGE_VAL : distance;
}

std::optional<std::vector<Tensor>> runInF64(const Form &program, ArrayRef<Tensor> inputs,
                                            InterpreterOptions options) {
  OwningOpRef<ModuleOp> wide = widen(program.module);
  if (!wide)
    return std::nullopt;
  offloadContractions(*wide, std::nullopt, options);
  return llvm::expectedToOptional(program.run(*wide, widen(inputs), options));
}

/// Whether a tiny change in an operand can make a large one in the result.
static bool jumps(Operation *op) {
  // A comparison that only picks one of its own operands is a minimum or a maximum.
  if (isa<arith::CmpFOp>(op))
    return !llvm::all_of(op->getUsers(), [&](Operation *user) {
      return isa<arith::SelectOp>(user) &&
             std::ranges::is_permutation(llvm::to_vector(user->getOperands().drop_front()),
                                         llvm::to_vector(op->getOperands()));
    });
  return isa_and_nonnull<LLVM::LLVMDialect>(op->getDialect()) || jumpsInTosa(op) ||
         isa<arith::BitcastOp, arith::FPToSIOp, arith::FPToUIOp, arith::RemFOp, math::Atan2Op,
             math::CeilOp, math::CopySignOp, math::FloorOp, math::RoundEvenOp, math::RoundOp,
             math::TruncOp, quant::QuantizeCastOp, vector::BitCastOp>(op);
}

Yardstick::Yardstick(Form program, ArrayRef<Tensor> inputs, ArrayRef<Tensor> own,
                     ArrayRef<Tensor> truth, Noise noise)
    : program(std::move(program)), inputs(inputs), noise(std::move(noise)) {
  this->program.module.walk([&](Operation *op) { isSmooth &= !jumps(op); });
  for (auto [result, right] : llvm::zip(own, truth)) {
    Output &output = outputs.emplace_back(
        result.elementType(), numbersOf(right.shape() == result.shape() ? right : result),
        numbersOf(result));
    output.farthest.resize(output.truth.size());
    for (auto [error, value] : llvm::zip(output.ownError, output.truth)) {
      error = distanceBetween(error, value);
      output.ownSquares += std::isfinite(error) ? error * error : 0;
    }
  }
}

llvm::Error Yardstick::addRun(InterpreterOptions options) {
  ++noise.seed;
  OwningOpRef<ModuleOp> shaken = program.module.clone();
  if (noise.flushes && noise.seed % 2 == 1)
    addFlushing(*shaken);
  else
    offloadContractions(*shaken, noise, options);
  addJitter(*shaken, noise);
  options.maxSteps.reset();
  auto results = program.run(*shaken, inputs, options);
  if (!results)
    return results.takeError();
  for (auto [output, result] : llvm::zip(outputs, *results)) {
    for (auto [farthest, value, truth] :
         llvm::zip(output.farthest, numbersOf(result), output.truth)) {
      double distance = distanceBetween(value, truth);
      farthest = std::max(farthest, distance);
      output.perturbedSquares += std::isfinite(distance) ? distance * distance : 0;
    }
  }
  ++runs;
  return llvm::Error::success();
}

std::vector<double> Yardstick::boundSoFar(const Output &output) const {
  // Errors that all lean one way add up faster than random ones. The program's own show by how
  // much.
  double lean = noise.gain * std::sqrt(output.ownSquares * runs / output.perturbedSquares);
  lean = std::isfinite(lean) ? std::max(lean, 1.0) : 1;
  Precision precision = isFloatLike(output.type) ? Precision::of(output.type) : Precision();
  std::vector<double> bound(output.truth.size());
  for (auto [most, truth, ownError, farthest] :
       llvm::zip(bound, output.truth, output.ownError, output.farthest)) {
    double last =
        std::isfinite(truth) ? (precision.unit * std::abs(truth)) + precision.smallest : 0;
    most = margin * std::max(lean * farthest, 2 * ownError);
    // An element that nothing rounds has to be exact.
    most = most > 0 ? std::max(most, 2 * margin * last) : 0;
  }
  return bound;
}

llvm::Expected<std::vector<double>> Yardstick::bound(size_t output, ArrayRef<double> distances,
                                                     const InterpreterOptions &options) {
  while (true) {
    std::vector<double> bound = boundSoFar(outputs[output]);
    size_t outside = 0;
    size_t farOutside = 0;
    for (auto [distance, most] : llvm::zip(distances, bound)) {
      outside += distance > most ? 1 : 0;
      farOutside += distance > far * most ? 1 : 0;
    }
    bool isGross =
        runs >= runsForGrossFaults && farOutside > std::max<size_t>(bound.size() / 10, 1000);
    isGross |= isSmooth && runs >= runsForSmoothPrograms && outside > 0 &&
               *llvm::max_element(distances) > far * *llvm::max_element(bound);
    if (outside == 0 || isGross || runs >= mostRuns)
      return bound;
    // Noise may now and then push a value out of an index's or an integer's range.
    if (llvm::Error error = addRun(options)) {
      if (++failures > mostRuns || hasPassed(options.deadline))
        return error;
      llvm::consumeError(std::move(error));
    }
  }
}

} // namespace lockstep
