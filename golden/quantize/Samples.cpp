#include "golden/quantize/Samples.h"

#include "golden/Elements.h"
#include "semantics/ir/TensorFile.h"
#include "semantics/ir/arrays/StoredArray.h"

#include <cmath>

using namespace mlir;

namespace lockstep::quantize {

static llvm::Expected<Tensor> readRows(StringRef file, RankedTensorType type) {
  SmallVector<int64_t> rows(type.getShape());
  SmallVector<int64_t> stack = rows;
  stack.insert(stack.begin(), ShapedType::kDynamic);
  if (!rows.empty())
    rows[0] = ShapedType::kDynamic;
  std::optional<TensorHeader> header = peekTensor(file);
  bool isStack = header && header->shape.size() == stack.size();
  if (header && failed(verifyCompatibleShape(header->shape, isStack ? stack : rows)))
    return makeProblem(ProblemKind::BadInput,
                       llvm::formatv("has the shape {0}, and calibrating needs {1}, with any "
                                     "number of samples along the first dimension",
                                     numpyShape(header->shape), numpyShape(type.getShape())),
                       file);
  // Data in a wider float is rounded, which matters far less than quantizing it.
  auto all =
      readTensor(file, type.clone(isStack ? stack : rows),
                 /*cast=*/isa<FloatType>(type.getElementType()) && header && header->holdsFloats);
  if (all && all->size() == 0)
    return makeProblem(ProblemKind::BadInput, "holds no sample to calibrate on", file);
  return all;
}

/// Whether the numbers are not all the same.
static llvm::Expected<bool> checkFloats(const Tensor &all, StringRef file) {
  std::vector<double> numbers = numbersOf(all);
  // Minus infinity may be a mask.
  auto bad = llvm::find_if(numbers, [](double x) { return std::isnan(x) || x == INFINITY; });
  if (bad == numbers.end())
    return !llvm::all_equal(numbers);
  return makeProblem(ProblemKind::BadInput,
                     llvm::formatv("holds {0} at {1}, which gives no range; leave that sample out",
                                   elementText(all, bad - numbers.begin()),
                                   numpyShape(indicesOf(all, bad - numbers.begin()))),
                     file);
}

static std::vector<Tensor> cutIntoBatches(const Tensor &all, RankedTensorType type) {
  std::vector<Tensor> batches(llvm::divideCeil(all.size(), type.getNumElements()), Tensor(type));
  ArrayRef<uint8_t> bytes = all.bytes();
  size_t next = 0;
  for (Tensor &batch : batches) {
    for (uint8_t &byte : batch.mutableBytes()) {
      byte = bytes[next];
      next = next + 1 == bytes.size() ? 0 : next + 1;
    }
  }
  return batches;
}

llvm::Expected<std::vector<Inputs>> readSamples(const Case &source,
                                                std::vector<std::string> &notes) {
  ArrayRef<RankedTensorType> types = source.signature.inputs;
  if (source.inputs.size() != types.size() ||
      (!types.empty() && source.inputs.rbegin()->first >= types.size()))
    return makeProblem(ProblemKind::BadInput,
                       llvm::formatv("calibrating needs data for each of the program's {0} "
                                     "arguments, and found {1}; give '--calibration FILE' for each",
                                     types.size(), source.inputs.size()),
                       source.name);
  // Samples with run-time sizes cannot be stacked, so the files are a single one.
  if (!llvm::all_of(types, [](RankedTensorType type) { return type.hasStaticShape(); })) {
    Inputs sample;
    for (const auto &[position, file] : source.inputs)
      if (llvm::Error error =
              readTensor(file, types[position], /*cast=*/false).moveInto(sample.emplace_back()))
        return error;
    return std::vector<Inputs>{sample};
  }
  std::vector<std::vector<Tensor>> columns;
  SmallVector<size_t> constants;
  size_t runs = 1;
  for (const auto &[position, file] : source.inputs) {
    auto all = readRows(file, types[position]);
    auto varies = !all                ? all.takeError()
                  : holdsFloats(*all) ? checkFloats(*all, file)
                                      : llvm::Expected<bool>(true);
    if (!varies)
      return varies.takeError();
    if (!*varies)
      constants.push_back(position);
    size_t count = columns.emplace_back(cutIntoBatches(*all, types[position])).size();
    if (count != runs && std::min(count, runs) != 1)
      return makeProblem(ProblemKind::BadInput,
                         llvm::formatv("holds {0} batches where an earlier argument has {1}; give "
                                       "each as many, or just one to be used in every run",
                                       count, runs),
                         file);
    runs = std::max(runs, count);
  }
  if (!constants.empty() && constants.size() == types.size())
    return makeProblem(ProblemKind::BadInput,
                       "every number in the calibration data is " + elementText(columns[0][0], 0) +
                           ", which gives no range; calibrate on inputs like the real ones",
                       source.inputs.at(0));
  for (size_t position : constants)
    notes.push_back(llvm::formatv("argument {0} is {1} throughout the calibration data", position,
                                  elementText(columns[position][0], 0)));

  std::vector<Inputs> samples(runs);
  for (auto [run, inputs] : llvm::enumerate(samples))
    for (std::vector<Tensor> &column : columns)
      inputs.push_back(column.size() == 1 ? column[0] : std::move(column[run]));
  return samples;
}

} // namespace lockstep::quantize
