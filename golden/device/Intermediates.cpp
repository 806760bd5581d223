#include "golden/cases/Reproducer.h"
#include "golden/device/Elsewhere.h"
#include "golden/judge/StepCheck.h"
#include "semantics/ir/Layers.h"

using namespace mlir;

namespace lockstep {

static constexpr llvm::StringLiteral listName = "ops.txt";

/// Whether compiled code does work for it, unlike for a constant or a view.
static bool computes(Operation &op) {
  return op.getNumOperands() > 0 && !isa<linalg::FillOp>(op) &&
         (!isa_and_present<tensor::TensorDialect>(op.getDialect()) || op.getNumRegions() > 0);
}

/// Makes the entry give each such op's tensors, in order, in place of its results.
static SmallVector<Value> exposeValues(func::FuncOp entry) {
  SmallVector<Value> values;
  for (Operation &op : entry.front().without_terminator())
    if (computes(op))
      llvm::append_range(values, llvm::make_filter_range(op.getResults(), [](Value result) {
                           return isa<RankedTensorType>(result.getType());
                         }));
  entry.front().getTerminator()->setOperands(values);
  entry.removeResAttrsAttr();
  entry.setType(
      FunctionType::get(entry.getContext(), entry.getArgumentTypes(), ValueRange(values)));
  return values;
}

static llvm::Error save(StringRef folder, ArrayRef<Value> values, ArrayRef<Tensor> expected,
                        ArrayRef<Tensor> actual) {
  auto staged = StagedFolder::create(folder);
  if (!staged)
    return staged.takeError();
  std::string list;
  for (auto [number, value] : llvm::enumerate(values))
    list += llvm::formatv("{0}\t{1}\t{2}\t{3}\n", number, value.getDefiningOp()->getName(),
                          layerOf(value.getLoc()), describeLocation(value.getLoc()));
  for (auto [prefix, tensors] : {std::pair("expected", expected), {"device", actual}})
    if (llvm::Error error = writeTensors(staged->path(), prefix, tensors))
      return error;
  bool isOurs = llvm::sys::fs::exists(joinPath(folder, listName));
  llvm::Error error = writeFile(joinPath(staged->path(), listName), list);
  return error ? std::move(error) : staged->publish([&](StringRef name) {
    return isOurs &&
           (name == listName || ((name.starts_with("expected_") || name.starts_with("device_")) &&
                                 name.ends_with(".npy")));
  });
}

static llvm::Error compareValues(const Case &variant, const Target &target, ArrayRef<Value> values,
                                 ArrayRef<Tensor> inputs, Outcome &outcome) {
  Reference reference(variant);
  llvm::Error error = reference.adopt({{givenName.str(), inputs.vec()}});
  Deadline deadline = variant.options.deadline();
  auto lowering = error ? std::move(error) : Lowering::run(variant, target, deadline);
  if (!lowering)
    return lowering.takeError();
  if (lowering->failure)
    return llvm::make_error<Problem>(*lowering->failure);
  auto findings =
      checkSteps(variant, reference, *lowering, 0, target.name(), deadline, Effort::Sparing);
  auto backend = findings ? fetchResult({variant, target, *lowering, reference}, deadline)
                          : findings.takeError();
  auto result = backend ? backend->executable->run(inputs, 1, deadline) : backend.takeError();
  if (!result)
    return result.takeError();
  Leeway leeway = findings->leeway;
  if (llvm::Error failure = result->mode == RunMode::Device
                                ? allowForDevice(variant, target.name(), *lowering->last, leeway)
                                : llvm::Error::success())
    return failure;

  ArrayRef<Tensor> expected = findings->accepted.front();
  for (auto [number, value] : llvm::enumerate(values)) {
    Outcome own = reference.judge(0, number, expected[number], result->outputs[number], leeway);
    if (!isFinding(own.status))
      continue;
    outcome.op = value.getDefiningOp()->getName().getStringRef();
    outcome.layer = layerOf(value.getLoc());
    outcome.location = describeLocation(value.getLoc());
    outcome.opDifference = own.difference;
    break;
  }
  if (outcome.op.empty())
    outcome.reason +=
        "; with every op's value kept the device agrees, so the fault needs ops to be fused";
  return save(variant.options.intermediatesFolder, values, expected, result->outputs);
}

llvm::Error locateOnDevice(const Case &source, const Target &target, ArrayRef<Tensor> inputs,
                           Outcome &outcome) {
  OwningOpRef<ModuleOp> module = source.module.get().clone();
  auto found = findEntry(*module, source.options.entry.value_or(""));
  if (!found)
    return found.takeError();
  auto entry = dyn_cast<func::FuncOp>(found->getOperation());
  SmallVector<Value> values;
  if (entry && entry.getBody().hasOneBlock())
    values = exposeValues(entry);
  if (values.empty())
    return makeProblem(ProblemKind::Unsupported, "the entry needs one block of ops on tensors");
  CaseFiles files = source;
  files.expected.clear();
  auto variant = Case::of(files, std::move(module));
  return variant ? compareValues(*variant, target, values, inputs, outcome) : variant.takeError();
}

} // namespace lockstep
