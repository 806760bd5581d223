#include "golden/quantize/Calibrate.h"

#include "compiler/quantize/forms/Constants.h"
#include "golden/Elements.h"
#include "golden/quantize/Watch.h"

using namespace mlir;

namespace lockstep::quantize {

llvm::Error foldConstants(func::FuncOp function, ArrayRef<Value> values,
                          const InterpreterOptions &options) {
  if (values.empty())
    return llvm::Error::success();
  auto results = interpret(*programComputing(function, values), {}, options);
  if (!results)
    return results.takeError();
  for (auto [value, result] : llvm::zip_equal(values, *results))
    replaceWithConstant(value, std::move(result));
  eraseUnusedOps(function.front());
  return llvm::Error::success();
}

namespace {

/// Counts magnitudes in bins of a thirty-second of an octave, so it needs no range beforehand.
class Histogram {
public:
  void add(double number) {
    bins.resize(size_t(2) << binBits);
    ++bins[std::bit_cast<uint32_t>(static_cast<float>(number)) >> droppedBits];
    ++count;
  }

  /// A magnitude that at most `share` of all the numbers pass, on the side of that sign.
  double bound(bool isNegative, double share) const {
    double beyond = 0;
    for (uint32_t bin = 1 << binBits; bin-- > 1;) {
      beyond += bins[(isNegative << binBits) + bin];
      if (beyond > share * count)
        return std::bit_cast<float>((bin + 1) << droppedBits);
    }
    // So sparse a value has no outliers: they are all that it holds.
    return INFINITY;
  }
  bool isEmpty() const { return count == 0; }

private:
  static constexpr int binBits = 13;
  static constexpr int droppedBits = 31 - binBits;
  std::vector<int64_t> bins;
  double count = 0;
};

} // namespace

llvm::Error calibrate(const Case &source, ArrayRef<Inputs> samples, double percentile, Plan &plan) {
  ArrayRef<Value> values = plan.watched();
  std::vector<Range> ranges(values.size());
  std::vector<Histogram> histograms(values.size());
  auto view = [&](size_t position, const Tensor &tensor) {
    Range range = ranges[position];
    double maskLimit = plan.maskLimit(values[position]);
    bool clips = percentile < 100 && plan.isNarrow(values[position]);
    for (double number : numbersOf(tensor)) {
      if (number <= maskLimit) {
        range.sawMask = true;
      } else if (!std::isfinite(number)) {
        range.sawNonFinite = true;
      } else {
        range.least = std::min(range.least, number);
        range.most = std::max(range.most, number);
        range.isWhole = range.isWhole && number == std::trunc(number);
        if (clips)
          histograms[position].add(number);
      }
    }
    ranges[position] = range;
  };
  Watch watch(source, *source.module, values, view);
  for (auto [run, inputs] : llvm::enumerate(samples)) {
    source.announce({}, llvm::formatv("calibrating, run {0} of {1}", run + 1, samples.size()));
    if (llvm::Error error = watch.run(inputs).takeError())
      return error;
  }
  double share = 1 - percentile / 100;
  for (auto [range, histogram] : llvm::zip(ranges, histograms))
    if (!histogram.isEmpty())
      range.clipped = {std::max(range.least, -histogram.bound(/*isNegative=*/true, share)),
                       std::min(range.most, histogram.bound(/*isNegative=*/false, share))};
  plan.calibrate(ranges);
  return llvm::Error::success();
}

} // namespace lockstep::quantize
