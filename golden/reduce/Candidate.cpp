#include "golden/reduce/Candidate.h"

#include "golden/Elements.h"
#include "golden/cases/Extents.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/Signature.h"
#include "semantics/ir/TensorFile.h"
#include "semantics/ir/Weights.h"

#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace lockstep::reduce {

static constexpr int64_t largestSmallNumber = 100;

Candidate Candidate::clone() const { return {module.get().clone(), entryName, inputs, passes}; }

std::string Candidate::text() const {
  std::string text;
  llvm::raw_string_ostream os(text);
  printWithoutWeights(*module, os, OpPrintingFlags().assumeVerified());
  return text;
}

/// 0 for a zero, 1 for a one, 2 for another small whole number, and 3 for the rest.
static int64_t oddnessAt(const Tensor &tensor, int64_t position) {
  APInt bits = tensor.bits(position);
  if (bits.isZero())
    return 0;
  double value = holdsFloats(tensor) ? floatAt(tensor, position)
                                     : bits.roundToDouble(/*isSigned=*/bits.getBitWidth() > 1);
  if (value == 1)
    return 1;
  return value == std::trunc(value) && std::abs(value) <= largestSmallNumber ? 2 : 3;
}

Size Candidate::size() const {
  Size size{.ops = -1, .passes = std::ssize(passes)};
  auto count = [&](int64_t number) {
    size.numbers += std::clamp<int64_t>(number, 0, INT32_MAX);
    return number;
  };
  module.get().walk([&](Operation *op) {
    ++size.ops;
    size.uses -= op->getNumResults();
    for (Value value : valuesAround(op)) {
      ++size.uses;
      for (Dimension dimension : dimensionsOf(value))
        count(extentOf(dimension));
    }
    changeLimits(op, count);
  });
  for (const Tensor &input : inputs) {
    int64_t elements = input.type() ? input.size() : 0;
    size.elements += elements;
    for (int64_t position = 0; position < elements; ++position)
      size.oddness += oddnessAt(input, position);
  }
  for (const std::string &pass : passes)
    size.characters += std::ssize(pass);
  return size;
}

bool Candidate::hasEveryInput() const {
  return llvm::all_of(inputs, [](const Tensor &input) { return input.type() != nullptr; });
}

func::FuncOp Candidate::entry() const {
  auto function = module.get().lookupSymbol<func::FuncOp>(entryName);
  bool free = function && !function.isExternal() && !function->hasAttr(signatureAttribute) &&
              function.getNumArguments() == inputs.size();
  return free ? function : nullptr;
}

Block *Candidate::straightBody() const {
  func::FuncOp function = entry();
  return function && function.getBody().hasOneBlock() &&
                 isa<func::ReturnOp>(function.front().back())
             ? &function.front()
             : nullptr;
}

Value Candidate::addArgument(Type type, Tensor value) {
  func::FuncOp function = entry();
  std::ignore = function.insertArgument(function.getNumArguments(), type, {}, function.getLoc());
  inputs.push_back(std::move(value));
  return function.getArguments().back();
}

void Candidate::eraseArgument(unsigned position) {
  std::ignore = entry().eraseArgument(position);
  inputs.erase(inputs.begin() + position);
}

void Candidate::setResults(ValueRange values) {
  func::FuncOp function = entry();
  SmallVector<Value> results(values);
  if (function.getNumResults() != results.size())
    function.removeResAttrsAttr();
  Operation &exit = function.front().back();
  exit.setOperands(results);
  function.setType(FunctionType::get(function.getContext(), function.getArgumentTypes(),
                                     exit.getOperandTypes()));
}

void Candidate::sweep() {
  if (Block *body = straightBody()) {
    llvm::SetVector<Value> results;
    for (Value result : body->back().getOperands())
      if (!isa<BlockArgument>(result))
        results.insert(result);
    setResults(results.getArrayRef());
  }
  IRRewriter rewriter(module.get().getContext());
  std::ignore = eraseUnreachableBlocks(rewriter, module.get()->getRegions());
  for (bool changed = true; std::exchange(changed, false);) {
    module.get().walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
      bool unusedSymbol =
          isa<func::FuncOp, memref::GlobalOp, LLVM::LLVMFuncOp, LLVM::GlobalOp>(op) &&
          op->getParentOp() == *module && SymbolTable::getSymbolName(op) != entryName &&
          SymbolTable::symbolKnownUseEmpty(op, *module);
      if (unusedSymbol || (!isa<ModuleOp>(op) && isOpTriviallyDead(op))) {
        op->erase();
        changed = true;
      }
    });
  }
  if (func::FuncOp function = entry())
    for (unsigned position = function.getNumArguments(); position-- > 0;)
      if (function.getArgument(position).use_empty())
        eraseArgument(position);
}

llvm::Error Candidate::write(StringRef text, StringRef folder) const {
  for (auto [position, input] : llvm::enumerate(inputs))
    if (input.type())
      if (llvm::Error error =
              writeTensor(joinPath(folder, "input_" + Twine(position) + ".npy"), input))
        return error;
  if (llvm::Error error = saveWeights(*module, joinPath(folder, weightsFileName)))
    return error;
  return writeFile(joinPath(folder, "program.mlir"), text);
}

RankedTensorType inputTypeOf(Type type) {
  if (type.isIntOrIndexOrFloat())
    return RankedTensorType::get({}, type);
  auto shaped = dyn_cast<ShapedType>(type);
  auto buffer = dyn_cast<MemRefType>(type);
  if (!shaped || !shaped.hasRank() || !shaped.getElementType().isIntOrIndexOrFloat() ||
      (buffer && !buffer.getLayout().isIdentity()))
    return nullptr;
  return RankedTensorType::get(shaped.getShape(), shaped.getElementType());
}

Tensor countingTensor(RankedTensorType type, int64_t first) {
  constexpr int64_t period = 97;
  Tensor tensor(type);
  for (int64_t position = 0, size = tensor.size(); position < size; ++position) {
    int64_t value = ((first + position - 1) % period) + 1;
    if (holdsFloats(tensor))
      setFloat(tensor, position, static_cast<double>(value));
    else
      tensor.setBits(position, APInt(64, value).zextOrTrunc(elementBits(type.getElementType())));
  }
  return tensor;
}

void changeLimits(Operation *op, llvm::function_ref<int64_t(int64_t)> change) {
  auto changed = [&](AffineMap map) {
    auto results = llvm::map_to_vector(map.getResults(), [&](AffineExpr result) {
      auto constant = dyn_cast<AffineConstantExpr>(result);
      return constant ? getAffineConstantExpr(change(constant.getValue()), op->getContext())
                      : result;
    });
    return AffineMap::get(map.getNumDims(), map.getNumSymbols(), results, op->getContext());
  };
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](affine::AffineForOp loop) {
        loop.setUpperBoundMap(changed(loop.getUpperBoundMap()));
      })
      .Case([&](affine::AffineParallelOp loop) {
        loop.setUpperBoundsMap(changed(loop.getUpperBoundsMap()));
      })
      .Case([&](scf::ForallOp loop) {
        loop.setStaticUpperBound(
            llvm::map_to_vector(loop.getStaticUpperBound(), [&](int64_t bound) {
              return ShapedType::isDynamic(bound) ? bound : change(bound);
            }));
      })
      .Case([&](arith::ConstantOp constant) {
        auto value = dyn_cast<IntegerAttr>(constant.getValue());
        std::optional<int64_t> old = value ? value.getValue().trySExtValue() : std::nullopt;
        if (old && *old > 0)
          if (int64_t next = change(*old); next != *old)
            constant.setValueAttr(IntegerAttr::get(value.getType(), next));
      });
}

} // namespace lockstep::reduce
