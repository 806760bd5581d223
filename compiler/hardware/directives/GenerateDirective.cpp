#include "compiler/hardware/Banking.h"
#include "compiler/hardware/Levels.h"
#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/StreamPasses.h"
#include "compiler/hardware/resources/Storage.h"
#include "semantics/ir/dataflow/Parts.h"
#include "semantics/ir/dataflow/Schedule.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_GENERATEDIRECTIVE
#include "compiler/hardware/StreamPasses.h.inc"

/// On a kernel: the budgets that it was given, which hold for FIFOs that are sized later too.
static constexpr llvm::StringLiteral budgetAttribute = "dataflow.budget";

namespace {

struct Budget {
  int64_t lutramBits = 0;
  int64_t bram = 0;
  int64_t uram = 0;
};

} // namespace

static void directLoops(KernelOp kernel) {
  Builder builder(kernel.getContext());
  auto isLoop = [](Operation *op) { return isa<scf::ForOp, affine::AffineForOp, PipelineOp>(op); };
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isLoop(op))
      return WalkResult::advance();
    if (directiveOf(op, pipelineDirective))
      return WalkResult::skip();
    if (findOp(op, [&](Operation *inner) { return inner != op && isLoop(inner); }))
      return WalkResult::advance();
    auto pipeline = dyn_cast<PipelineOp>(op);
    uint64_t interval = pipeline ? pipeline.getInterval().value_or(1) : 1;
    setDirective(op, pipelineDirective, builder.getI64IntegerAttr(static_cast<int64_t>(interval)));
    return WalkResult::skip();
  });
}

/// The elements along each dimension that have to be reached at once.
static SmallVector<int64_t> partitionOf(Operation *memory, MemRefType type) {
  SmallVector<int64_t> factors(type.getRank(), 1);
  auto buffer = dyn_cast<BufferOp>(memory);
  if (std::optional<Banking> banking = buffer ? Banking::of(buffer) : std::nullopt)
    for (auto [factor, word, banks] : llvm::zip(factors, banking->word, banking->banks))
      factor = word * banks;
  for (Operation *user : memory->getUsers())
    if (std::optional<MemoryAccess> access = MemoryAccess::of(user))
      for (auto [factor, size] : llvm::zip(factors, access->tile))
        factor = std::max(factor, size);
  return factors;
}

static LogicalResult refuse(KernelOp kernel, const StorageUnits &shortfall, const Budget &budget) {
  Resources missing = OnChipMemory::inResources(shortfall);
  SmallVector<std::string> parts;
  for (auto [amount, name] : {std::pair(missing.lut * bitsPerLut, "bits of LUTRAM"),
                              {missing.bram, "BRAMs"},
                              {missing.uram, "URAMs"}})
    if (amount != 0)
      parts.push_back(llvm::formatv("{0} {1}", amount, name));
  return emitError(kernel.getLoc())
         << "the design is short of " << llvm::join(parts, " and ") << ": its on-chip memories do "
         << "not fit in " << budget.lutramBits << " bits of LUTRAM, " << budget.bram
         << " BRAMs and " << budget.uram << " URAMs; raise those, or choose a larger --board";
}

/// A part is on the chip with others, so it keeps to its share of the BRAM while URAM will do.
static int64_t fairBram(KernelOp kernel, const Board &board) {
  if (llvm::none_of(llvm::make_pointer_range(kernel->getParentOfType<ModuleOp>().getOps()),
                    isSequence))
    return INT64_MAX;
  return board.resources.bram * chargedDsp(kernel) / std::max<int64_t>(1, board.resources.dsp);
}

static LogicalResult directMemories(KernelOp kernel, const Budget &budget, int64_t fair,
                                    bool keepsKinds) {
  constexpr int64_t plenty = int64_t{1} << 40;
  SmallVector<OnChipMemory> memories = onChipMemories(kernel);
  StorageUnits units{budget.lutramBits / bitsPerLut, 2 * std::min(budget.bram, plenty),
                     budget.uram};
  StoragePlan plan = planStorage(memories, units, keepsKinds);
  if (fair < budget.bram && plan.shortfall == StorageUnits{})
    spareBram(memories, plan.kinds, 2 * fair, budget.uram);
  if (plan.shortfall != StorageUnits{})
    return refuse(kernel, plan.shortfall, budget);
  Builder builder(kernel.getContext());
  for (auto [memory, kind] : llvm::zip(memories, plan.kinds)) {
    setDirective(memory.op, storageDirective,
                 builder.getStringAttr(storageNames.at(static_cast<size_t>(kind))));
    if (auto type = dyn_cast<MemRefType>(memory.op->getResult(0).getType()))
      if (SmallVector<int64_t> factors = partitionOf(memory.op, type); computeProduct(factors) > 1)
        setDirective(memory.op, partitionDirective, builder.getDenseI64ArrayAttr(factors));
  }
  return success();
}

static LogicalResult direct(KernelOp kernel, const Board &board, std::optional<Budget> given) {
  Builder builder(kernel.getContext());
  Budget budget = given.value_or(
      Budget{board.resources.lutramBits, board.resources.bram, board.resources.uram});
  auto earlier = kernel->getAttrOfType<DenseI64ArrayAttr>(budgetAttribute);
  if (!given && earlier && earlier.size() == 3)
    budget = {std::min(budget.lutramBits, earlier[0]), std::min(budget.bram, earlier[1]),
              std::min(budget.uram, earlier[2])};
  if (failed(directMemories(kernel, budget, fairBram(kernel, board), /*keepsKinds=*/!given)))
    return failure();
  if (given)
    kernel->setAttr(budgetAttribute,
                    builder.getDenseI64ArrayAttr({budget.lutramBits, budget.bram, budget.uram}));
  setDirective(kernel, regionDirective, builder.getUnitAttr());
  directLoops(kernel);
  return success();
}

namespace {

struct GenerateDirective : impl::GenerateDirectiveBase<GenerateDirective> {
  using GenerateDirectiveBase::GenerateDirectiveBase;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    FailureOr<Board> chosen = readBoard(board, module);
    if (failed(chosen))
      return signalPassFailure();
    std::optional<Budget> given;
    for (int64_t option : {+numUram, +numBram, +sizeLutramInBit, +platformNumBram}) {
      if (option >= 0)
        given.emplace();
      if (option < -1) {
        emitError(module.getLoc()) << "a budget cannot be negative, and one is " << option;
        return signalPassFailure();
      }
    }
    if (numBram >= 0 && platformNumBram > numBram) {
      emitError(module.getLoc(), "'platform-num-bram' is part of 'num-bram', and cannot be more");
      return signalPassFailure();
    }
    if (given) {
      auto pick = [](int64_t option, int64_t otherwise) { return option < 0 ? otherwise : option; };
      int64_t bram = pick(numBram, chosen->resources.bram) - pick(platformNumBram, 0);
      given = {pick(sizeLutramInBit, chosen->resources.lutramBits), std::max<int64_t>(bram, 0),
               pick(numUram, chosen->resources.uram)};
    }
    if (failed(requireTasks(module)) || failed(forEach<KernelOp>(module, [&](KernelOp kernel) {
          return direct(kernel, *chosen, given);
        })))
      signalPassFailure();
  }
};

} // namespace
} // namespace lockstep::hardware
