// A kernel's frame: its launch and its shared memory.
#include "compiler/cuda/kernels/Kernel.h"

#include "compiler/Rewriting.h"
#include "compiler/cuda/Passes.h"

using namespace mlir;

namespace lockstep::cuda {

gpu::LaunchOp createLaunch(ImplicitLocOpBuilder &builder, int64_t blocks, int64_t threads,
                           StringRef name) {
  auto size = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, value);
  };
  Value one = size(1);
  Value grid = size(blocks);
  auto launch = gpu::LaunchOp::create(builder, grid, one, one, size(threads), one, one);
  launch.setFunction(name);
  builder.setInsertionPointToStart(&launch.getBody().front());
  builder.setInsertionPoint(gpu::TerminatorOp::create(builder));
  return launch;
}

Kernel::Kernel(const Group &group, int64_t blocks, int64_t threads)
    : LoopBuilder(group.root->getLoc(), group.last()), group(group), outputs(group.outputs) {
  for (auto [output, type] : llvm::zip(outputs, group.last()->getResultTypes()))
    output.source = memref::AllocOp::create(
        builder, MemRefType::get(cast<ShapedType>(type).getShape(), output.element));
  launch = createLaunch(builder, blocks, threads, "kernel");
  frame = launch;
  block = addVariable(
      gpu::BlockIdOp::create(builder, gpu::Dimension::x, builder.getIndexAttr(blocks)), blocks);
  thread = addVariable(
      gpu::ThreadIdOp::create(builder, gpu::Dimension::x, builder.getIndexAttr(threads)), threads);
}

void Kernel::complete(StringRef name) {
  auto given = group.root->getAttrOfType<StringAttr>(kernelNameAttribute);
  launch.setFunction(given ? given.getValue() : name);
  for (StringRef attribute : {scheduleAttribute, peerAttribute})
    if (Attribute value = group.root->getAttr(attribute))
      launch->setAttr(attribute, value);
  group.replaceWith(llvm::map_to_vector(outputs, std::mem_fn(&Access::source)));
  removeRedundantOps(launch);
}

Values Kernel::loop(AffineExpr trips, ValueRange starts, bool unrolls,
                    function_ref<Values(AffineExpr, ValueRange)> body) {
  MLIRContext *context = ranges.context;
  auto fully =
      LLVM::LoopUnrollAttr::get(context, {}, {}, {}, builder.getBoolAttr(true), {}, {}, {});
  NamedAttrList attributes;
  if (unrolls)
    attributes.set(unrollAttribute,
                   LLVM::LoopAnnotationAttr::get(context, {}, {}, {}, fully, {}, {}, {}, {}, {}, {},
                                                 {}, {}, {}, {}, {}));
  return LoopBuilder::loop(trips, starts, body, attributes);
}

Value Kernel::addSharedMemory(Type element, int64_t count) {
  auto space = gpu::AddressSpaceAttr::get(ranges.context, gpu::AddressSpace::Workgroup);
  return launch.addWorkgroupAttribution(MemRefType::get(count, element, AffineMap(), space),
                                        builder.getLoc());
}

} // namespace lockstep::cuda
