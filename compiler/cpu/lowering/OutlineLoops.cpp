#include "compiler/cpu/lowering/OutlineLoops.h"

#include "compiler/Rewriting.h"
#include "compiler/cpu/Passes.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace lockstep::cpu {

#define GEN_PASS_DEF_OUTLINELOOPS
#include "compiler/cpu/Passes.h.inc"

static bool isNest(Operation *op) { return isa<scf::ForOp, scf::ExecuteRegionOp>(op); }

bool isLong(FunctionOpInterface function) {
  constexpr int fewNests = 32;
  return llvm::count_if(function.getFunctionBody().getOps(), [](Operation &op) {
           return isa<linalg::LinalgOp>(op) || isNest(&op);
         }) > fewNests;
}

/// Whether a function of its own can make the value again, from its arguments.
static bool isRepeatable(Operation *op) {
  return op && op->getNumRegions() == 0 && isPure(op) &&
         !isa<memref::ViewOp, memref::GetGlobalOp>(op);
}

static bool travelsAsPointer(Type type) {
  auto buffer = dyn_cast<MemRefType>(type);
  return buffer && buffer.hasStaticShape() && buffer.getNumElements() > 0 &&
         buffer.getLayout().isIdentity();
}

namespace {

/// What a loop takes from the function around it.
struct Captures {
  SetVector<Operation *> repeated; ///< Each after those that it uses.
  SetVector<Value> arguments;

  explicit Captures(Operation *loop) {
    SetVector<Value> used(loop->operand_begin(), loop->operand_end());
    getUsedValuesDefinedAbove(loop->getRegions(), used);
    for (Value value : used)
      add(value);
  }

  void add(Value value) {
    Operation *maker = value.getDefiningOp();
    if (!isRepeatable(maker)) {
      arguments.insert(value);
    } else if (!repeated.contains(maker)) {
      for (Value operand : maker->getOperands())
        add(operand);
      repeated.insert(maker);
    }
  }
};

} // namespace

static OwningOpRef<func::FuncOp> functionFor(Operation *loop, const Captures &captures) {
  ValueRange arguments = captures.arguments.getArrayRef();
  OpBuilder builder(loop->getContext());
  auto function =
      func::FuncOp::create(loop->getLoc(), "loop", builder.getFunctionType(arguments, {}));
  function.setPrivate();
  function.setNoInline(true);
  function->setAttr("llvm.bareptr", builder.getUnitAttr());
  builder.setInsertionPointToStart(function.addEntryBlock());
  IRMapping mapping;
  mapping.map(arguments, function.getArguments());
  for (Operation *op : captures.repeated)
    builder.clone(*op, mapping);
  builder.clone(*loop, mapping);
  func::ReturnOp::create(builder, loop->getLoc());
  return function;
}

/// The loop over a kernel's threads, if that is all that the function does.
static scf::ParallelOp threadsOf(func::FuncOp function) {
  auto effects = llvm::filter_to_vector(collect<Operation *>(function), [&](Operation *op) {
    return op != function && !isa<scf::ExecuteRegionOp>(op) &&
           !op->hasTrait<OpTrait::IsTerminator>() && !op->getParentOfType<scf::ParallelOp>() &&
           !isRepeatable(op);
  });
  auto parallel = effects.size() == 1 ? dyn_cast<scf::ParallelOp>(effects.front()) : nullptr;
  return parallel && parallel->hasAttr(threadsAttribute) && parallel.getNumLoops() == 1 &&
                 parallel.getNumResults() == 0 &&
                 getConstantIntValue(parallel.getLowerBound()[0]) == 0 &&
                 getConstantIntValue(parallel.getStep()[0]) == 1 &&
                 getConstantIntValue(parallel.getUpperBound()[0])
             ? parallel
             : nullptr;
}

/// Leaves `function` a loop over a new one, which takes a thread's number before the same
/// arguments.
static void takeOutPart(func::FuncOp function, SymbolTable &symbols) {
  if (!threadsOf(function))
    return;
  func::FuncOp part = function.clone();
  scf::ParallelOp parallel = threadsOf(part);
  int64_t threads = getConstantIntValue(parallel.getUpperBound()[0]).value_or(0);
  auto builder = ImplicitLocOpBuilder(function.getLoc(), function.getContext());
  std::ignore = part.insertArgument(0, builder.getIndexType(), {}, function.getLoc());
  parallel.getBody()->getTerminator()->erase();
  IRRewriter(function.getContext())
      .inlineBlockBefore(parallel.getBody(), parallel, part.getArgument(0));
  parallel.erase();
  symbols.insert(part);

  function.eraseBody();
  function->setAttr(threadsAttribute, builder.getI64IntegerAttr(threads));
  builder.setInsertionPointToStart(function.addEntryBlock());
  auto bounds =
      llvm::map_to_vector(std::array<int64_t, 3>{0, threads, 1}, [&](int64_t bound) -> Value {
        return arith::ConstantIndexOp::create(builder, bound);
      });
  auto loop = scf::ForOp::create(builder, bounds[0], bounds[1], bounds[2]);
  func::ReturnOp::create(builder);
  builder.setInsertionPointToStart(loop.getBody());
  SmallVector<Value> arguments{loop.getInductionVar()};
  llvm::append_range(arguments, function.getArguments());
  func::CallOp::create(builder, part, arguments);
}

/// Code that several layers share belongs to none of them.
static void forgetLayers(func::FuncOp function) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([](NameLoc name) { return LocationAttr(name.getChildLoc()); });
  replacer.recursivelyReplaceElementsIn(function, /*replaceAttrs=*/false, /*replaceLocs=*/true);
}

namespace {

struct OutlineLoops : impl::OutlineLoopsBase<OutlineLoops> {
  using Base::Base;

  void runOnOperation() override {
    FunctionOpInterface caller = entryOrDiagnose(getOperation(), entry);
    if (!caller)
      return signalPassFailure();
    SymbolTable symbols(getOperation());
    llvm::StringMap<func::FuncOp> byText;
    SmallVector<func::FuncOp> made;
    SetVector<func::FuncOp> shared;
    for (Operation *loop : llvm::filter_to_vector(
             llvm::make_pointer_range(caller.getFunctionBody().getOps()), isNest)) {
      Captures captures(loop);
      if (loop->getNumResults() > 0 || !llvm::all_of(captures.arguments, [](Value value) {
            return value.getType().isIntOrIndexOrFloat() || travelsAsPointer(value.getType());
          }))
        continue;
      OwningOpRef<func::FuncOp> function = functionFor(loop, captures);
      std::string text;
      llvm::raw_string_ostream os(text);
      function->print(os, OpPrintingFlags().assumeVerified().useLocalScope());
      auto [known, isNew] = byText.try_emplace(text, *function);
      if (isNew)
        symbols.insert(made.emplace_back(function.release()));
      else
        shared.insert(known->second);
      OpBuilder builder(loop);
      func::CallOp::create(builder, loop->getLoc(), known->second,
                           captures.arguments.getArrayRef());
      loop->erase();
    }
    llvm::for_each(shared, forgetLayers);
    for (func::FuncOp function : made)
      takeOutPart(function, symbols);
    removeRedundantOps(caller);
  }
};

} // namespace

} // namespace lockstep::cpu
