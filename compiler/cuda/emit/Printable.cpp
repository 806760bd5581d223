#include "compiler/cuda/emit/Printable.h"

#include "compiler/Rewriting.h"
#include "compiler/cpu/Passes.h"
#include "compiler/cuda/Arch.h"
#include "compiler/cuda/Groups.h"
#include "compiler/cuda/Passes.h"
#include "compiler/cuda/host/Buffers.h"
#include "compiler/cxx/Scalars.h"
#include "compiler/intrinsics/calls/Place.h"
#include "semantics/ir/Tensor.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using llvm::formatv;

namespace lockstep::cuda {

std::string identifierOf(const Twine &name) {
  std::string text;
  for (char letter : name.str())
    if (llvm::isAlnum(letter) || (!text.empty() && text.back() != '_'))
      text += llvm::isAlnum(letter) ? letter : '_';
  return text.empty() || llvm::isDigit(text.front()) ? "f" + text : text;
}

int64_t sharedBytesOf(Operation *kernel) {
  int64_t bytes = 0;
  for (Value memory : cast<gpu::GPUFuncOp>(kernel).getWorkgroupAttributions()) {
    auto type = cast<MemRefType>(memory.getType());
    bytes +=
        llvm::alignTo(type.getNumElements() * elementBytes(type.getElementType()), widestAccess);
  }
  return bytes;
}

/// A memref is a pointer, so its type has to tell its strides.
static std::string obstacleIn(Type type) {
  Type element = getElementTypeOrSelf(type);
  if (!cxx::hasScalarType(element) || elementBits(element) > 64 ||
      !isa<MemRefType, VectorType, IntegerType, IndexType, FloatType>(type))
    return formatv("CUDA cannot compute with {0}; use integers of up to 64 bits, f16, bf16, f32 or "
                   "f64",
                   type);
  auto buffer = dyn_cast<MemRefType>(type);
  if (buffer && (!buffer.isStrided() ||
                 llvm::any_of(buffer.getStridesAndOffset().first, ShapedType::isDynamic)))
    return formatv("CUDA cannot take {0}, whose strides are not static", type);
  return {};
}

static bool isPrintableArithmetic(Operation *op) {
  using namespace arith;
  using namespace math;
  return isa<AddIOp, SubIOp, MulIOp, DivSIOp, DivUIOp, RemSIOp, RemUIOp, AndIOp, OrIOp, XOrIOp,
             ShLIOp, ShRSIOp, ShRUIOp, MaxSIOp, MinSIOp, MaxUIOp, MinUIOp, CmpIOp, SelectOp,
             BitcastOp, ExtSIOp, ExtUIOp, TruncIOp, IndexCastOp, IndexCastUIOp, AddFOp, SubFOp,
             MulFOp, DivFOp, NegFOp, MaximumFOp, MinimumFOp, MaxNumFOp, MinNumFOp, CmpFOp, ExtFOp,
             SIToFPOp, UIToFPOp, FPToSIOp, FPToUIOp, FmaOp, AbsFOp, CopySignOp, SqrtOp, FloorOp,
             CeilOp, TruncOp, RoundOp, RoundEvenOp, ClampFOp, IsNaNOp, IsInfOp, IsFiniteOp,
             IsNormalOp, CountLeadingZerosOp, CountTrailingZerosOp, CtPopOp>(op) ||
         (isa<TruncFOp>(op) && !cast<TruncFOp>(op).getRoundingmode());
}

static bool isFlat(Value vector) { return cast<ShapedType>(vector.getType()).getRank() == 1; }

static bool isPrintable(Operation *op) {
  auto movesWhole = [](auto access) {
    VectorType type = access.getVectorType();
    return type.getRank() == 1 && intrinsics::isWholeBytes(type.getElementType()) &&
           type.getNumElements() > 1 && access.getAlignment() <= uint64_t(widestAccess) &&
           access.getAlignment() ==
               uint64_t(type.getNumElements() * elementBytes(type.getElementType()));
  };
  return TypeSwitch<Operation *, bool>(op)
      .Case<gpu::GPUModuleOp, gpu::ReturnOp, gpu::ThreadIdOp, gpu::BlockIdOp, gpu::BarrierOp,
            func::CallOp, func::ReturnOp, scf::ForOp, scf::IfOp, scf::WhileOp, scf::ConditionOp,
            scf::YieldOp, cf::AssertOp, memref::LoadOp, memref::StoreOp, memref::SubViewOp,
            memref::ViewOp, memref::ExpandShapeOp, memref::CollapseShapeOp, memref::CastOp,
            memref::TransposeOp, vector::ShapeCastOp, vector::FromElementsOp, ub::PoisonOp>(
          [](auto) { return true; })
      .Case<gpu::GPUFuncOp, func::FuncOp>([](auto function) {
        return function.getResultTypes().size() <= 1 &&
               function.getBody().getBlocks().size() <= 1 &&
               llvm::none_of(
                   llvm::concat<const Type>(function.getArgumentTypes(), function.getResultTypes()),
                   llvm::IsaPred<VectorType>);
      })
      .Case([](arith::RemFOp remainder) { return isa<FloatType>(remainder.getType()); })
      .Case([](arith::ConstantOp constant) {
        return isa<IntegerAttr, FloatAttr, SplatElementsAttr>(constant.getValue());
      })
      .Case([](affine::AffineApplyOp apply) { return apply.getMap().getResult(0).isPureAffine(); })
      .Case([](memref::ReinterpretCastOp cast) {
        auto source = dyn_cast<MemRefType>(cast.getSource().getType());
        return source && ShapedType::isStatic(source.getStridesAndOffset().second);
      })
      .Case([](gpu::ShuffleOp shuffle) {
        Type type = shuffle.getValue().getType();
        return shuffle.getMode() == gpu::ShuffleMode::XOR && shuffle.getValid().use_empty() &&
               getConstantIntValue(shuffle.getWidth()) == warpSize &&
               (type.isF32() || type.isInteger(32));
      })
      .Case([](nvgpu::LdMatrixOp load) {
        return isFlat(load.getSrcMemref()) && isa<BlockArgument>(load.getSrcMemref());
      })
      .Case([](nvgpu::MmaSyncOp product) {
        return product.getMatrixA().getType().getShape()[0] == 4 &&
               elementBytes(product.getMatrixA().getType().getElementType()) <= 2 &&
               elementBytes(product.getMatrixC().getType().getElementType()) == 4;
      })
      .Case<vector::LoadOp, vector::StoreOp>(movesWhole)
      .Case([](vector::BroadcastOp spread) { return !isa<VectorType>(spread.getSourceType()); })
      .Case([](vector::ShuffleOp shuffle) { return isFlat(shuffle.getV1()); })
      .Case([](vector::ExtractOp extract) {
        return !extract.hasDynamicPosition() && !isa<VectorType>(extract.getType());
      })
      .Default(isPrintableArithmetic);
}

static std::string obstacleInKernel(Operation *op) {
  if (isa<memref::AllocOp, memref::AllocaOp>(op))
    return "a CUDA kernel cannot allocate, which a tensor needs if its size is dynamic, or if it "
           "leaves a branch or a loop that is not unrolled; write such a result into a memref";
  SmallVector<Type> types(op->getResultTypes());
  for (Region &region : op->getRegions())
    llvm::append_range(types, region.getArgumentTypes());
  for (Type type : types)
    if (std::string obstacle = obstacleIn(type); !obstacle.empty())
      return obstacle;
  if (auto narrowing = dyn_cast<arith::TruncFOp>(op); narrowing && narrowing.getRoundingmode())
    return "CUDA takes no rounding mode on 'arith.truncf'; without one it rounds to the nearest "
           "even";
  if (!isPrintable(op))
    return formatv("this '{0}' is not supported on CUDA; express it in linalg, tensor, memref, scf "
                   "or arith ops",
                   op->getName());
  auto kernel = dyn_cast<gpu::GPUFuncOp>(op);
  if (kernel && (!kernel.isKernel() || kernel.getNumPrivateAttributions() > 0 ||
                 kernel.getName() != identifierOf(kernel.getName())))
    return "a 'gpu.func' must be a kernel with no private memory, whose name suits C";
  if (kernel && sharedBytesOf(kernel) > Arch::mostSharedBytes)
    return formatv("this kernel has {0} bytes of shared memory, and a GPU allows {1}",
                   sharedBytesOf(kernel), Arch::mostSharedBytes);
  return {};
}

static std::string obstacleInLaunch(gpu::LaunchFuncOp launch) {
  constexpr int64_t mostArguments = 512;
  gpu::KernelDim3 grid = launch.getGridSizeOperandValues();
  gpu::KernelDim3 block = launch.getBlockSizeOperandValues();
  auto sizes = getConstantIntValues(
      getAsOpFoldResult(ValueRange{grid.x, grid.y, grid.z, block.x, block.y, block.z}));
  if (!sizes || !llvm::all_of(launch.getKernelOperands(), isHostBuffer) ||
      launch.getNumKernelOperands() > mostArguments)
    return "a launch needs constant sizes, and can take only static row-major buffers, 512 at most";
  constexpr std::array<int64_t, 6> limits{Arch::mostBlocks, 65535, 65535, 1024, 1024, 64};
  if (!llvm::equal(*sizes, limits,
                   [](int64_t size, int64_t most) { return size > 0 && size <= most; }) ||
      llvm::product_of(ArrayRef(*sizes).take_back(3)) > Arch::mostThreads)
    return formatv("no GPU can launch a grid and blocks of the sizes {0:$[, ]}",
                   llvm::iterator_range(*sizes));
  return {};
}

static std::string obstacleOnHost(Operation *op) {
  if (auto launch = dyn_cast<gpu::LaunchFuncOp>(op))
    return obstacleInLaunch(launch);
  if (auto use = dyn_cast<memref::GetGlobalOp>(op)) {
    auto global = SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(op, use.getNameAttr());
    if (use.getName() != cpu::workspaceSymbol &&
        (!global.getConstant() || !isa_and_present<DenseElementsAttr, DenseResourceElementsAttr>(
                                      global.getInitialValueAttr())))
      return "on CUDA a global must be a constant with dense elements; pass other state as an "
             "argument";
  }
  if (isa<func::ReturnOp, arith::ConstantOp>(op) ||
      (op->getNumResults() == 1 && isHostBuffer(op->getResult(0))))
    return {};
  return formatv(
      "on CUDA the host only launches kernels on static buffers, so it cannot run this '{0}'",
      op->getName());
}

LogicalResult checkPrintable(ModuleOp module) {
  auto kernels = module.lookupSymbol<gpu::GPUModuleOp>(kernelsModule);
  if (!kernels)
    return emitError(module.getLoc())
           << "the kernels must be in 'gpu.module @" << kernelsModule << "'";
  std::string obstacle;
  Operation *op = findOp(
      kernels, [&](Operation *each) { return !(obstacle = obstacleInKernel(each)).empty(); });
  for (auto entry : module.getOps<func::FuncOp>())
    if (!op)
      op = findOp(entry, [&](Operation *each) {
        return each != entry && !(obstacle = obstacleOnHost(each)).empty();
      });
  return op ? LogicalResult(emitError(op->getLoc(), obstacle)) : success();
}

} // namespace lockstep::cuda
