#include "compiler/Rewriting.h"
#include "compiler/cuda/lowering/Lowerings.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"

using namespace mlir;

namespace lockstep::cuda {

namespace {

/// Upstream's conversion has no bf16, and saturates integer sums that have to wrap.
class CoreLowering {
public:
  explicit CoreLowering(Operation *op) : builder(op->getLoc(), op), word(builder.getI32Type()) {}

  Value lower(nvgpu::LdMatrixOp op) {
    Value descriptor = op.getSrcMemref().getDefiningOp()->getOperand(0);
    Value base = LLVM::ExtractValueOp::create(builder, descriptor, 1);
    auto type = cast<VectorType>(op.getType());
    Value row = LLVM::GEPOp::create(builder, base.getType(), type.getElementType(), base,
                                    as(builder.getI64Type(), op.getIndices().front()));
    int64_t tiles = op.getNumTiles();
    Value words = NVVM::LdMatrixOp::create(
        builder, tiles == 1 ? word : structOf(word, tiles), row, tiles,
        op.getTranspose() ? NVVM::MMALayout::col : NVVM::MMALayout::row,
        NVVM::LdStMatrixShapeAttr::get(builder.getContext(), 8, 8), NVVM::LdStMatrixEltType::B16);
    return fragmentOf(type, [&](int64_t tile) -> Value {
      Value own = tiles == 1 ? words : LLVM::ExtractValueOp::create(builder, words, tile);
      return LLVM::BitcastOp::create(builder, rowOf(type), own);
    });
  }

  Value lower(nvgpu::MmaSyncOp op) {
    Type element = op.getMatrixA().getType().getElementType();
    auto factorsOf = [&](Value fragment) {
      return llvm::map_to_vector(rowsOf(fragment), [&](Value row) -> Value {
        return element.isF16() ? row : LLVM::BitcastOp::create(builder, word, row);
      });
    };
    VectorType type = op.getMatrixC().getType();
    SmallVector<Value> sums;
    for (Value row : rowsOf(op.getMatrixC()))
      for (int32_t column : {0, 1})
        sums.push_back(LLVM::ExtractElementOp::create(builder, row, position(column)));
    using enum NVVM::MMATypes;
    NVVM::MMATypes kind = element.isF16() ? f16 : element.isBF16() ? bf16 : s8;
    SmallVector<Value> left = factorsOf(op.getMatrixA());
    SmallVector<Value> right = factorsOf(op.getMatrixB());
    Value added = NVVM::MmaOp::create(
        builder, structOf(type.getElementType(), 4), left, right, sums, op.getMmaShapeAsArray(),
        std::nullopt, kind == s8 ? std::optional(NVVM::MMAIntOverflow::wrapped) : std::nullopt,
        std::array{kind, kind}, std::array{NVVM::MMALayout::row, NVVM::MMALayout::col});
    return fragmentOf(type, [&](int64_t row) {
      Value pair = LLVM::PoisonOp::create(builder, rowOf(type));
      for (int32_t column : {0, 1}) {
        Value sum = LLVM::ExtractValueOp::create(builder, added, 2 * row + column);
        pair = LLVM::InsertElementOp::create(builder, pair, sum, position(column));
      }
      return pair;
    });
  }

private:
  static Type rowOf(VectorType type) {
    return VectorType::get(type.getDimSize(1), type.getElementType());
  }
  static Type arrayOf(VectorType type) {
    return LLVM::LLVMArrayType::get(rowOf(type), type.getDimSize(0));
  }
  Type structOf(Type member, int64_t count) {
    return LLVM::LLVMStructType::getLiteral(builder.getContext(), SmallVector<Type>(count, member));
  }
  Value position(int32_t lane) { return LLVM::ConstantOp::create(builder, word, lane); }
  Value as(Type type, Value value) {
    return UnrealizedConversionCastOp::create(builder, type, value).getResult(0);
  }

  SmallVector<Value> rowsOf(Value fragment) {
    auto type = cast<VectorType>(fragment.getType());
    Value array = as(arrayOf(type), fragment);
    return llvm::map_to_vector(llvm::seq(type.getDimSize(0)), [&](int64_t row) -> Value {
      return LLVM::ExtractValueOp::create(builder, array, row);
    });
  }

  Value fragmentOf(VectorType type, function_ref<Value(int64_t)> rowAt) {
    Value array = LLVM::PoisonOp::create(builder, arrayOf(type));
    for (int64_t row : llvm::seq(type.getDimSize(0)))
      array = LLVM::InsertValueOp::create(builder, array, rowAt(row), row);
    return as(type, array);
  }

  ImplicitLocOpBuilder builder;
  Type word;
};

} // namespace

void lowerTensorCores(gpu::GPUModuleOp kernels) {
  for (auto load : collect<nvgpu::LdMatrixOp>(kernels))
    replace(load, CoreLowering(load).lower(load));
  for (auto product : collect<nvgpu::MmaSyncOp>(kernels))
    replace(product, CoreLowering(product).lower(product));
}

} // namespace lockstep::cuda
