#include "golden/rounding/Bound.h"

#include "golden/Elements.h"
#include "golden/rounding/Tracker.h"

#include "mlir/IR/Verifier.h"

namespace lockstep {

using namespace rounding;

static OutputBound settleParts(llvm::ArrayRef<Tensor> parts, mlir::Type elementType) {
  Precision precision = Precision::of(semanticsOf(elementType));
  OutputBound bound;
  for (int64_t at = 0, size = parts[0].size(); at < size; ++at) {
    Bounded<double> number = settle<double>({floatAt(parts[0], at), floatAt(parts[1], at),
                                             floatAt(parts[2], at), floatAt(parts[3], at)},
                                            precision);
    bound.value.push_back(number.value);
    bound.error.push_back(number.error < negligibleError ? 0 : number.error);
  }
  return bound;
}

llvm::Expected<std::vector<OutputBound>> deriveBounds(mlir::ModuleOp source,
                                                      llvm::ArrayRef<Tensor> inputs,
                                                      const InterpreterOptions &options) {
  auto entry = findEntry(source, options.entry);
  auto signature = entry ? signatureOf(*entry) : entry.takeError();
  auto tracked = signature ? Tracker::track(source) : signature.takeError();
  if (!tracked)
    return tracked.takeError();
  if (DiagnosticCapture diagnostics(source.getContext()); mlir::failed(mlir::verify(**tracked)))
    return diagnostics.take(ProblemKind::Unsupported, "the program has no f64 form");

  std::vector<Tensor> split;
  for (const Tensor &input : inputs) {
    if (holdsFloats(input))
      llvm::move(splitIntoParts(input), std::back_inserter(split));
    else
      split.push_back(input);
  }
  auto outputs = interpret(**tracked, split, options);
  if (!outputs)
    return outputs.takeError();

  std::vector<OutputBound> bounds;
  llvm::ArrayRef<Tensor> rest = *outputs;
  for (mlir::RankedTensorType type : signature->outputs) {
    bounds.push_back(isTracked(type) ? settleParts(rest, type.getElementType()) : OutputBound());
    rest = rest.drop_front(isTracked(type) ? partsOfSum : 1);
  }
  return bounds;
}

} // namespace lockstep
