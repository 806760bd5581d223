#include "compiler/Rewriting.h"
#include "compiler/cpu/Passes.h"
#include "compiler/intrinsics/calls/StandIn.h"
#include "semantics/ir/Tensor.h"

#include "llvm/Support/MathExtras.h"

using namespace mlir;

namespace lockstep::cpu {

#define GEN_PASS_DEF_PLANWORKSPACE
#include "compiler/cpu/Passes.h.inc"

namespace {

/// A temporary buffer, alive from one of the entry's outermost ops to another.
struct Slot {
  Operation *allocation;
  SmallVector<Operation *> releases;
  int64_t bytes = 0;
  int64_t offset = 0;
  int64_t firstUse = std::numeric_limits<int64_t>::max();
  int64_t lastUse = 0;
};

/// Gives each op the position of its outermost ancestor in a function. In a function with several
/// blocks all ops share one, since a branch may go back.
class Timeline {
public:
  explicit Timeline(Region &body) : body(body) {
    if (body.hasOneBlock())
      for (auto [position, op] : llvm::enumerate(body.front()))
        positions[&op] = static_cast<int64_t>(position);
  }

  int64_t positionOf(Operation *op) const {
    return positions.lookup(body.findAncestorOpInRegion(*op));
  }

private:
  Region &body;
  DenseMap<Operation *, int64_t> positions;
};

} // namespace

/// A stand-in keeps no buffer that it is given.
static bool mayKeepBuffers(Operation *op) {
  auto call = dyn_cast<CallOpInterface>(op);
  return call && !intrinsics::isInStandIn(call.resolveCallable());
}

/// Extends the slot's life over the uses of `view`. False if the buffer goes where they do not
/// show.
static bool followUses(Value view, const Timeline &timeline, Slot &slot) {
  for (Operation *user : view.getUsers()) {
    if (isa<memref::DeallocOp>(user)) {
      slot.releases.push_back(user);
    } else if (isa<ViewLikeOpInterface, memref::TransposeOp, memref::ExtractStridedMetadataOp>(
                   user)) {
      if (!followUses(user->getResult(0), timeline, slot))
        return false;
    } else if (user->hasTrait<OpTrait::IsTerminator>() || mayKeepBuffers(user) ||
               isa<RegionBranchOpInterface, memref::ExtractAlignedPointerAsIndexOp>(user) ||
               llvm::any_of(user->getResultTypes(), llvm::IsaPred<BaseMemRefType>)) {
      return false;
    } else {
      slot.firstUse = std::min(slot.firstUse, timeline.positionOf(user));
      slot.lastUse = std::max(slot.lastUse, timeline.positionOf(user));
    }
  }
  return true;
}

static std::optional<Slot> slotFor(Operation *op, const Timeline &timeline) {
  if (!isa<memref::AllocOp, memref::AllocaOp>(op) || op->getParentOfType<scf::ParallelOp>() ||
      op->getParentOfType<scf::ForallOp>() || op->getParentOfType<affine::AffineParallelOp>())
    return std::nullopt;
  auto type = cast<MemRefType>(op->getResult(0).getType());
  if (!type.hasStaticShape() || !type.getLayout().isIdentity() || type.getMemorySpace() ||
      !type.getElementType().isIntOrIndexOrFloat())
    return std::nullopt;
  if (auto alignment = op->getAttrOfType<IntegerAttr>("alignment");
      alignment && alignment.getInt() > workspaceAlignment)
    return std::nullopt;
  int64_t bytes = type.getNumElements() * elementBytes(type.getElementType());
  Slot slot{.allocation = op,
            .bytes = llvm::divideCeilSigned(bytes, workspaceAlignment) * workspaceAlignment};
  return followUses(op->getResult(0), timeline, slot) ? std::optional(slot) : std::nullopt;
}

/// Gives each slot, largest first, the lowest offset that is free during its life. Returns the
/// size.
static int64_t placeSlots(MutableArrayRef<Slot> slots) {
  llvm::sort(slots, [](const Slot &a, const Slot &b) {
    return std::pair(-a.bytes, a.firstUse) < std::pair(-b.bytes, b.firstUse);
  });
  int64_t total = 0;
  for (auto [placed, slot] : llvm::enumerate(slots)) {
    SmallVector<std::pair<int64_t, int64_t>> taken;
    for (const Slot &other : slots.take_front(placed))
      if (other.firstUse <= slot.lastUse && slot.firstUse <= other.lastUse)
        taken.emplace_back(other.offset, other.offset + other.bytes);
    llvm::sort(taken);
    for (auto [begin, end] : taken)
      if (begin < slot.offset + slot.bytes)
        slot.offset = std::max(slot.offset, end);
    total = std::max(total, slot.offset + slot.bytes);
  }
  return total;
}

static void moveIntoWorkspace(FunctionOpInterface entry, ArrayRef<Slot> slots, int64_t bytes) {
  OpBuilder builder(entry);
  auto type = MemRefType::get({std::max(bytes, workspaceAlignment)}, builder.getI8Type());
  memref::GlobalOp::create(builder, entry.getLoc(), workspaceSymbol,
                           builder.getStringAttr("private"), type, builder.getUnitAttr(),
                           /*constant=*/false, builder.getI64IntegerAttr(workspaceAlignment));
  builder.setInsertionPointToStart(&entry.front());
  Value workspace = memref::GetGlobalOp::create(builder, entry.getLoc(), type, workspaceSymbol);
  for (const Slot &slot : slots) {
    for (Operation *release : slot.releases)
      release->erase();
    Value buffer = slot.allocation->getResult(0);
    builder.setInsertionPoint(slot.allocation);
    Value offset = arith::ConstantIndexOp::create(builder, buffer.getLoc(), slot.offset);
    buffer.replaceAllUsesWith(memref::ViewOp::create(builder, buffer.getLoc(), buffer.getType(),
                                                     workspace, offset, ValueRange{}));
    slot.allocation->erase();
  }
}

namespace {

struct PlanWorkspace : impl::PlanWorkspaceBase<PlanWorkspace> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    FunctionOpInterface function = entryOrDiagnose(module, entry);
    if (!function)
      return signalPassFailure();
    if (module.lookupSymbol(workspaceSymbol))
      return;

    Timeline timeline(function.getFunctionBody());
    SmallVector<Slot> slots;
    function.walk([&](Operation *op) {
      if (std::optional<Slot> slot = slotFor(op, timeline))
        slots.push_back(*slot);
    });
    if (!slots.empty())
      moveIntoWorkspace(function, slots, placeSlots(slots));

    // A program that frees any buffer is taken to manage them all. Upstream cannot follow
    // ownership round a loop of branches.
    bool needsFreeing = findOp(module, llvm::IsaPred<memref::AllocOp>) &&
                        !findOp(module, llvm::IsaPred<memref::DeallocOp, BranchOpInterface>);
    OpPassManager freeing =
        parsePipeline("ownership-based-buffer-deallocation,buffer-deallocation-simplification,"
                      "bufferization-lower-deallocations,convert-bufferization-to-memref");
    if (needsFreeing && failed(runPipeline(freeing, module)))
      signalPassFailure();
  }
};

} // namespace

} // namespace lockstep::cpu
