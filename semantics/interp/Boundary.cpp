#include "semantics/interp/Boundary.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace lockstep::interp {

View viewOf(Machine &machine, const Tensor &tensor, Type type) {
  auto memref = dyn_cast<MemRefType>(type);
  View view = memref ? allocateMemRef(machine, memref, tensor.shape(), 0)
                     : machine.allocate(tensor.shape(), elementBytes(tensor.elementType()), 0);
  if (!machine.failed())
    view.write({{const_cast<uint8_t *>(tensor.bytes().data())}, rowMajorStrides(view.sizes)});
  return view;
}

View viewOf(Frame &f, Reg reg, Type type) {
  if (reg.isView)
    return f.view(reg);
  View view = f.machine.allocate(shapeOf(type), elementBytesOf(type), 0);
  if (!f.machine.failed())
    view.buffer->write(0, f.lanes(reg), reg.bytes);
  return view;
}

Tensor tensorOf(Frame &f, const View &view, Type elementType, StringRef what) {
  if (f.machine.failed() || !f.machine.checkAccess(view, false))
    return {};
  Extents strides = rowMajorStrides(view.sizes);
  // A view that repeats its elements may be far larger than its buffer.
  bool isWhole = view.strides == strides && view.firstByte() == 0;
  View dense = isWhole ? view : f.copyOf(view);
  if (f.machine.failed())
    return {};
  Tensor tensor(RankedTensorType::get(view.sizes, elementType));
  MutableArrayRef<uint8_t> bytes = tensor.mutableBytes();
  if (bytes.empty())
    return tensor;
  Lanes lanes = dense.buffer->lanes();
  std::copy_n(lanes.data, bytes.size(), bytes.begin());
  for (size_t at = 0; lanes.marks && at < bytes.size(); ++at) {
    if (!lanes.marks[at])
      continue;
    int64_t position = int64_t(at) / view.elementBytes;
    if (!what.empty()) {
      SmallVector<int64_t> element = delinearize(position, strides);
      f.machine.failUndefined(
          lanes.marks[at],
          llvm::formatv("element [{0}] of {1}", llvm::iterator_range(element), what).str());
      return {};
    }
    std::fill_n(&bytes[position * view.elementBytes], view.elementBytes, 0);
  }
  tensor.clearUnusedBits();
  return tensor;
}

static bool fits(const Tensor &tensor, Type type) {
  return tensor.type() && tensor.elementType() == getElementTypeOrSelf(type) &&
         (isa<UnrankedTensorType, UnrankedMemRefType>(type) ||
          succeeded(verifyCompatibleShape(tensor.shape(), shapeOf(type))));
}

void decodeHostCall(Decoder &d, Operation *call, StringRef name) {
  auto isPlain = [](Type type) { return getElementTypeOrSelf(type).isIntOrIndexOrFloat(); };
  if (!llvm::all_of(call->getOperandTypes(), isPlain) ||
      !llvm::all_of(call->getResultTypes(), isPlain))
    return d.unsupported("'" + name + "' can take and give only numbers and arrays of them");
  d.emit([call, name, &function = d.machine.options.hostFunctions.find(name)->second,
          from = d.regs(call->getOperands()), to = d.regs(call->getResults())](Frame &f) {
    std::vector<Tensor> arguments;
    for (auto [reg, type] : llvm::zip(from, call->getOperandTypes()))
      arguments.push_back(tensorOf(f, viewOf(f, reg, type), getElementTypeOrSelf(type), {}));
    if (f.machine.failed())
      return;
    llvm::Expected<std::vector<Tensor>> results = function(arguments);
    if (!results) {
      Problem problem = takeProblem(results.takeError());
      return f.machine.fail(problem.kind, problem.message);
    }
    if (results->size() != to.size() || !llvm::all_of_zip(*results, call->getResultTypes(), fits))
      return f.machine.fail(ProblemKind::Internal,
                            "the host function '" + name + "' gave results of other types");
    for (auto [reg, result, type] : llvm::zip(to, *results, call->getResultTypes())) {
      if (reg.isView)
        f.view(reg) = viewOf(f.machine, result, type);
      else
        f.set(reg, {result.mutableBytes().data()});
    }
  });
}

} // namespace lockstep::interp
