#include "compiler/Rewriting.h"
#include "compiler/cuda/Arch.h"
#include "compiler/cuda/Groups.h"
#include "compiler/cuda/Passes.h"
#include "compiler/cuda/emit/Printable.h"
#include "compiler/cuda/host/Buffers.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace lockstep::cuda {

#define GEN_PASS_DEF_OUTLINEKERNELS
#include "compiler/cuda/Passes.h.inc"

static bool areApart(ArrayRef<Value> buffers) {
  llvm::SmallDenseSet<const void *> roots;
  return llvm::all_of(buffers, [&](Value buffer) {
    Value root = HostBuffer::of(buffer)->root;
    auto global = root.getDefiningOp<memref::GetGlobalOp>();
    return roots
        .insert(global ? global.getNameAttr().getAsOpaquePointer() : root.getAsOpaquePointer())
        .second;
  });
}

/// The function's arguments are `captured`, and `sizes` are those of the grid and of a block.
static gpu::GPUFuncOp functionOf(gpu::LaunchOp launch, ArrayRef<Value> captured,
                                 ArrayRef<int64_t> sizes) {
  ImplicitLocOpBuilder builder(launch.getLoc(), launch.getContext());
  auto function = gpu::GPUFuncOp::create(
      builder, "kernel", builder.getFunctionType(ValueRange(captured).getTypes(), {}),
      ValueRange(launch.getWorkgroupAttributions()).getTypes(),
      ValueRange(launch.getPrivateAttributions()).getTypes());
  function->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), builder.getUnitAttr());
  function.setKnownBlockSize(llvm::to_vector_of<int32_t>(sizes.take_back(3)));
  for (unsigned shared : llvm::seq(function.getNumWorkgroupAttributions()))
    function.setWorkgroupAttributionAttr(shared, builder.getStringAttr("llvm.align"),
                                         builder.getI64IntegerAttr(widestAccess));
  for (unsigned argument : llvm::seq<unsigned>(areApart(captured) ? captured.size() : 0))
    function.setArgAttr(argument, "llvm.noalias", builder.getUnitAttr());

  Block &from = launch.getBody().front();
  builder.setInsertionPointToStart(&function.getBody().front());
  IRMapping values;
  constexpr unsigned coordinates = 12;
  SmallVector<Value> sources(captured);
  llvm::append_range(sources, from.getArguments().drop_front(coordinates));
  values.map(sources, function.getBody().getArguments());
  for (unsigned position : llvm::seq(coordinates)) {
    if (from.getArgument(position).use_empty())
      continue;
    auto axis = static_cast<gpu::Dimension>(position % 3);
    IntegerAttr size = builder.getIndexAttr(sizes[position % 6]);
    values.map(from.getArgument(position),
               position < 3   ? Value(gpu::BlockIdOp::create(builder, axis, size))
               : position < 6 ? Value(gpu::ThreadIdOp::create(builder, axis, size))
                              : Value(arith::ConstantOp::create(builder, size)));
  }
  for (Operation &op : from.without_terminator())
    builder.clone(op, values);
  gpu::ReturnOp::create(builder);
  removeRedundantOps(function);
  return function;
}

namespace {

class Outliner {
public:
  explicit Outliner(ModuleOp module)
      : module(module), kernels([&] {
          auto builder = ImplicitLocOpBuilder::atBlockBegin(module.getLoc(), module.getBody());
          return gpu::GPUModuleOp::create(builder, kernelsModule);
        }()) {
    module->setAttr(gpu::GPUDialect::getContainerModuleAttrName(),
                    UnitAttr::get(module.getContext()));
  }

  LogicalResult run() {
    for (gpu::LaunchOp launch : collect<gpu::LaunchOp>(module))
      if (failed(outline(launch)))
        return failure();
    // Only kernels can call these now.
    for (auto function : llvm::to_vector(module.getOps<func::FuncOp>()))
      if (function.isPrivate())
        function->moveBefore(kernels.getBody(), kernels.getBody()->begin());
    return checkPrintable(module);
  }

private:
  LogicalResult outline(gpu::LaunchOp launch) {
    SetVector<Value> captured;
    getUsedValuesDefinedAbove(launch.getBody(), captured);
    gpu::KernelDim3 grid = launch.getGridSizeOperandValues();
    gpu::KernelDim3 block = launch.getBlockSizeOperandValues();
    auto sizes = getConstantIntValues(
        getAsOpFoldResult(ValueRange{grid.x, grid.y, grid.z, block.x, block.y, block.z}));
    if (!sizes || !llvm::all_of(captured, isHostBuffer) || !launch.getBody().hasOneBlock() ||
        launch.hasClusterSize() || launch.getAsyncToken() || launch.getDynamicSharedMemorySize())
      return emitError(launch.getLoc(),
                       "a launch needs constant sizes and one block of ops, and can take only "
                       "static row-major buffers; it cannot be asynchronous or have clusters");

    gpu::GPUFuncOp function = functionOf(launch, captured.getArrayRef(), *sizes);
    // Unless told that one block is enough, ptxas spills to fit more.
    function->setAttr(leastBlocksAttribute, OpBuilder(launch).getI32IntegerAttr(1));
    std::string text;
    llvm::raw_string_ostream os(text);
    function->print(os, OpPrintingFlags().printGenericOpForm().useLocalScope());
    auto [known, isNew] = functions.try_emplace(text, function);
    if (isNew) {
      auto entry = launch->getParentOfType<func::FuncOp>();
      function.setName(identifierOf(entry.getName() + "_" +
                                    launch.getFunction().value_or("kernel") + "_" +
                                    Twine(functions.size() - 1)));
      kernels.push_back(function);
    } else {
      function.erase();
    }
    OpBuilder builder(launch);
    auto call = gpu::LaunchFuncOp::create(builder, launch.getLoc(), known->second, grid, block,
                                          nullptr, captured.getArrayRef());
    for (StringRef name : {scheduleAttribute, peerAttribute})
      if (Attribute value = launch->getAttr(name))
        call->setAttr(name, value);
    launch.erase();
    return success();
  }

  ModuleOp module;
  gpu::GPUModuleOp kernels;
  llvm::StringMap<gpu::GPUFuncOp> functions; ///< By their text.
};

struct OutlineKernels : impl::OutlineKernelsBase<OutlineKernels> {
  void runOnOperation() override {
    if (getOperation().lookupSymbol(kernelsModule)) {
      emitError(getOperation().getLoc())
          << "the name '" << kernelsModule << "' is taken; rename it";
      return signalPassFailure();
    }
    if (failed(Outliner(getOperation()).run()))
      signalPassFailure();
  }
};

} // namespace

} // namespace lockstep::cuda
