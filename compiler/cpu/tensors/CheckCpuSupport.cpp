#include "compiler/OptionText.h"
#include "compiler/Rewriting.h"
#include "compiler/cpu/Passes.h"
#include "semantics/ir/Signature.h"
#include "semantics/ir/Tensor.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lockstep::cpu {

#define GEN_PASS_DEF_CHECKCPUSUPPORT
#include "compiler/cpu/Passes.h.inc"

static bool isSupportedElement(Type type) {
  if (auto integer = dyn_cast<IntegerType>(type))
    return integer.getWidth() > 0 && integer.getWidth() <= 128;
  return isa<IndexType, Float16Type, BFloat16Type, Float32Type, Float64Type>(type);
}

static bool fitsAddressSpace(ShapedType type) {
  auto bytes = static_cast<double>(elementBytes(type.getElementType()));
  for (int64_t extent : type.getShape())
    bytes *= static_cast<double>(std::max<int64_t>(extent, 1));
  return bytes <= 0x1p47;
}

/// LLVM packs a vector's elements bit by bit, while a buffer gives each whole bytes.
static bool movesPackedVector(Operation *op) {
  return isa_and_nonnull<vector::VectorDialect>(op->getDialect()) &&
         llvm::any_of(op->getOperandTypes(), [](Type type) {
           Type element = getElementTypeOrSelf(type);
           return isa<TensorType, MemRefType>(type) &&
                  elementBits(element) != 8 * elementBytes(element);
         });
}

static LogicalResult checkType(Operation *op, Type type, StringRef device) {
  if (LLVM::isCompatibleOuterType(type) && !isa<FloatType, VectorType, IntegerType>(type))
    return success();
  if (!isSupportedElement(getElementTypeOrSelf(type)))
    return emitError(op->getLoc()) << "a " << device << " cannot compute with " << type
                                   << "; use integers of up to 128 bits, f16, bf16, f32 or f64";
  auto shaped = dyn_cast<ShapedType>(type);
  auto vector = dyn_cast<VectorType>(type);
  auto tensor = dyn_cast<RankedTensorType>(type);
  if ((shaped && !shaped.hasRank()) || (vector && vector.isScalable()) ||
      (tensor && tensor.getEncoding()))
    return emitError(op->getLoc()) << "a " << device << " cannot take " << type
                                   << "; use ranked, dense types and fixed-size vectors";
  if (shaped && shaped.hasStaticShape() && !fitsAddressSpace(shaped))
    return emitError(op->getLoc()) << type << " is larger than a process's memory can be";
  return success();
}

static LogicalResult checkOp(Operation *op, StringRef device, ArrayRef<std::string> linked) {
  if (isa<vector::PrintOp, linalg::WinogradFilterTransformOp, linalg::WinogradInputTransformOp,
          linalg::WinogradOutputTransformOp>(op))
    return emitError(op->getLoc()) << "'" << op->getName() << "' is not supported on a " << device
                                   << "; express it in linalg, tensor, "
                                   << "memref, scf or arith ops";
  if (auto call = dyn_cast<func::CallOp>(op)) {
    auto callee = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(op, call.getCalleeAttr());
    if (callee.isExternal() && !isApproximatedMath(call) &&
        !llvm::is_contained(llvm::map_range(linked, unquoteOption), call.getCallee()))
      return emitError(op->getLoc())
             << "'" << call.getCallee()
             << "' has no body; define it in the program, or give --link a module that exports it";
  }
  for (Type type : llvm::concat<Type>(llvm::to_vector(op->getOperandTypes()),
                                      llvm::to_vector(op->getResultTypes())))
    if (failed(checkType(op, type, device)))
      return failure();
  if (movesPackedVector(op))
    return emitError(op->getLoc()) << "a " << device
                                   << " loads and stores vectors only of 8, 16, 32, 64 or "
                                      "128-bit elements; extend them";
  return success();
}

static LogicalResult checkEntry(FunctionOpInterface entry, ModuleOp module, StringRef device) {
  if (!isa<func::FuncOp>(entry))
    return emitError(entry.getLoc()) << "the entry must be a 'func.func', or else the whole "
                                     << "program must be in the LLVM dialect";
  if (!SymbolTable::symbolKnownUseEmpty(entry, module))
    return emitError(entry.getLoc())
           << "the entry calls itself; move the recursion into a function of its own";
  if (auto signature = signatureOf(entry); !signature)
    return emitError(entry.getLoc(), takeProblem(signature.takeError()).message);
  for (Type type : llvm::concat<const Type>(entry.getArgumentTypes(), entry.getResultTypes())) {
    if (failed(checkType(entry, type, device)))
      return failure();
    if (auto shaped = dyn_cast<ShapedType>(type); shaped && !shaped.hasStaticShape())
      return emitError(entry.getLoc()) << "the entry takes or returns " << type
                                       << ", whose shape is dynamic; give every dimension a size";
    if (auto buffer = dyn_cast<MemRefType>(type);
        buffer && (!buffer.getLayout().isIdentity() || buffer.getMemorySpace()))
      return emitError(entry.getLoc()) << "the entry takes or returns " << type
                                       << "; use row-major buffers in the default memory space";
  }
  return success();
}

namespace {

struct CheckCpuSupport : impl::CheckCpuSupportBase<CheckCpuSupport> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    FunctionOpInterface function = entryOrDiagnose(module, entry);
    if (!function || failed(checkEntry(function, module, device)))
      return signalPassFailure();
    for (auto kept : module.getOps<FunctionOpInterface>())
      if (findOp(kept, [&](Operation *op) { return failed(checkOp(op, device, *linked)); }))
        return signalPassFailure();
  }
};

} // namespace

} // namespace lockstep::cpu
