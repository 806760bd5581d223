// The gpu and nvgpu dialects. The device shares the host's memory, and a launch ends at once.
#include "semantics/interp/dialects/Dialects.h"
#include "semantics/interp/gpu/Arguments.h"
#include "semantics/interp/gpu/ThreadOps.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace lockstep::interp {

namespace {

/// A kernel's code, whichever op holds it.
struct KernelBody {
  std::string name;
  Region &region;
  SmallVector<Value> parameters;
  ValueRange shared, own;
};

} // namespace

static std::shared_ptr<Function> decodeKernel(Decoder &outer, const KernelBody &body) {
  auto function = std::make_shared<Function>();
  Decoder d(outer.machine, *function);
  d.current = body.region.getParentOp();
  d.isInGpuKernel = true;
  d.place(&function->start);
  function->arguments = d.regs(body.parameters);
  if (isa<gpu::LaunchOp>(d.current))
    for (unsigned position : llvm::seq(12U))
      emitCoordinate(d, body.region.getArgument(position),
                     std::array{Coordinate::Block, Coordinate::Thread, Coordinate::Blocks,
                                Coordinate::Threads}[position / 3],
                     position % 3);
  for (Value memory : llvm::concat<Value>(body.shared, body.own)) {
    auto type = cast<MemRefType>(memory.getType());
    if (!type.hasStaticShape() || !layoutOf(type.getElementType())) {
      d.unsupported("the memory that it declares needs a static size");
    } else if (llvm::is_contained(body.own, memory)) {
      d.emit([to = d.reg(memory), type, mark = d.mark()](Frame &f) {
        f.view(to) = allocateMemRef(f.machine, type, type.getShape(), mark);
      });
    } else {
      View view = allocateMemRef(d.machine, type, type.getShape(), 0);
      function->sharedMemory.emplace_back(view.buffer, d.mark());
      d.emit([to = d.reg(memory), view](Frame &f) {
        if (!f.view(to).buffer)
          f.view(to) = view;
      });
    }
  }
  d.decodeRegion(body.region, {});
  d.emitLeave();
  return function;
}

static std::optional<Grid> gridOf(Frame &f, ArrayRef<Reg> sizes) {
  Extents all = f.integers(sizes, "a launch's size");
  Grid grid{{{all[0], all[1], all[2]}}, {{all[3], all[4], all[5]}}};
  if (f.machine.launch)
    f.machine.fail(ProblemKind::Unsupported, "a kernel cannot launch another");
  else if (*llvm::min_element(all) < 0 || elementCount(grid.blocks.sizes) > INT32_MAX ||
           elementCount(grid.threads.sizes) > mostThreadsInBlock)
    f.machine.fail(ProblemKind::Undefined,
                   llvm::formatv("no GPU can launch [{0:$[, ]}] blocks of [{1:$[, ]}] threads",
                                 llvm::iterator_range(grid.blocks.sizes),
                                 llvm::iterator_range(grid.threads.sizes)));
  return f.machine.failed() ? std::nullopt : std::optional(grid);
}

/// What a kernel in the LLVM dialect takes for a memref: a pointer, or its descriptor's fields.
static Extents fieldsOf(Machine &machine, const View &view, bool isBare) {
  int64_t pointer = int64_t(machine.addressOf(view.buffer)) + view.base;
  if (isBare)
    return {pointer};
  Extents fields{pointer, pointer, view.offset};
  fields.append(view.sizes);
  fields.append(view.strides);
  return fields;
}

template <typename Op>
static void emitLaunch(Decoder &d, Op op, const KernelBody &body, ValueRange operands) {
  if (op.hasClusterSize() || op.getAsyncToken())
    return d.unsupported("it has clusters or is asynchronous");
  bool isBare = operands.size() == body.parameters.size();
  size_t fields = 0;
  SmallVector<LentBuffers::Argument> roles;
  for (Value operand : operands) {
    auto type = dyn_cast<MemRefType>(operand.getType());
    LentBuffers::Argument &role = roles.emplace_back();
    role.isWhole = type && type.getLayout().isIdentity();
    role.isWritten = type && (!isBare || mayBeWritten(body.parameters[fields], body.region));
    fields += type && !isBare ? 3 + 2 * type.getRank() : 1;
  }
  if (fields != body.parameters.size())
    return d.unsupported("its operands are not the kernel's parameters");
  d.emit([kernel = decodeKernel(d, body), name = body.name, roles, isBare, from = d.regs(operands),
          sizes = d.regs({op.getGridSizeX(), op.getGridSizeY(), op.getGridSizeZ(),
                          op.getBlockSizeX(), op.getBlockSizeY(), op.getBlockSizeZ()})](Frame &f) {
    std::optional<Grid> grid = gridOf(f, sizes);
    if (!grid)
      return;
    SmallVector<LentBuffers::Argument> arguments = roles;
    for (auto [argument, reg] : llvm::zip(arguments, from))
      argument.view = reg.isView ? f.view(reg) : View();
    LentBuffers lent(f.machine, arguments);
    Launch launch(f.machine, *kernel, name, *grid);
    for (auto [position, argument] : llvm::enumerate(arguments))
      if (argument.view.buffer)
        launch.watch(*argument.view.buffer, "argument " + std::to_string(position),
                     argument.isWritten);
    launch.run([&](Frame &thread) {
      const Reg *to = kernel->arguments.begin();
      for (auto [argument, reg] : llvm::zip(arguments, from)) {
        if (reg.isView && to->isView)
          thread.view(*to++) = argument.view;
        else if (!reg.isView && !to->isView && to->bytes == reg.bytes)
          thread.set(*to++, f.lanes(reg));
        else if (reg.isView && to->bytes == 8)
          for (int64_t field : fieldsOf(f.machine, argument.view, isBare))
            thread.setInteger(*to++, field);
        else
          return f.machine.fail(ProblemKind::Unsupported, "an argument has another type");
      }
    });
  });
}

static void decodeLaunch(Decoder &d, gpu::LaunchOp op) {
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(op.getBody(), captured);
  KernelBody body{op.getFunction().value_or("gpu.launch").str(), op.getBody(),
                  captured.takeVector(), op.getWorkgroupAttributions(),
                  op.getPrivateAttributions()};
  emitLaunch(d, op, body, body.parameters);
}

static void decodeLaunchFunc(Decoder &d, gpu::LaunchFuncOp op) {
  auto kernel = d.machine.symbols.lookupNearestSymbolFrom<FunctionOpInterface>(op, op.getKernel());
  if (!kernel || kernel.isExternal())
    return d.unsupported("its kernel has no body");
  KernelBody body{kernel.getName().str(), kernel.getFunctionBody(),
                  SmallVector<Value>(
                      kernel.front().getArguments().take_front(kernel.getArgumentTypes().size()))};
  if (auto function = dyn_cast<gpu::GPUFuncOp>(*kernel)) {
    body.shared = function.getWorkgroupAttributions();
    body.own = function.getPrivateAttributions();
  }
  emitLaunch(d, op, body, op.getKernelOperands());
}

template <typename Op, Coordinate Kind>
static void decodeCoordinate(Decoder &d, Op op) {
  emitCoordinate(d, op, Kind, static_cast<unsigned>(op.getDimension()));
}

static void decodeGlobalId(Decoder &d, gpu::GlobalIdOp op) {
  emitCoordinate(d, op, Coordinate::Thread, static_cast<unsigned>(op.getDimension()));
  d.emit([result = d.reg(op), axis = static_cast<unsigned>(op.getDimension())](Frame &f) {
    const Launch &launch = *f.machine.launch;
    f.setInteger(result, f.peek(result) + launch.grid.blocks.coordinate(launch.block, axis) *
                                              launch.grid.threads.sizes[axis]);
  });
}

static void decodeShuffle(Decoder &d, gpu::ShuffleOp op) {
  auto widthOf = [width = d.reg(op.getWidth())](Frame &f) {
    return std::clamp<int64_t>(f.integer(width, "a shuffle's width"), 0, warpSize);
  };
  auto source = [widthOf, offset = d.reg(op.getOffset()), mode = op.getMode()](Frame &f, int lane) {
    int64_t by = f.integer(offset, "a shuffle's offset");
    int64_t other = mode == gpu::ShuffleMode::XOR    ? lane ^ by
                    : mode == gpu::ShuffleMode::UP   ? lane - by
                    : mode == gpu::ShuffleMode::DOWN ? lane + by
                                                     : by;
    return other >= 0 && other < widthOf(f) ? static_cast<int>(other) : -1;
  };
  emitShuffle(d, {d.reg(op.getValue()), d.reg(op.getShuffleResult()), d.reg(op.getValid()),
                  [widthOf](Frame &f) { return llvm::maskTrailingOnes<uint32_t>(widthOf(f)); },
                  source});
}

static void decodeLoadMatrix(Decoder &d, nvgpu::LdMatrixOp op) {
  emitLoadMatrix(d, d.reg(op), static_cast<int>(op.getNumTiles()), op.getTranspose(),
                 [memory = d.reg(op.getSrcMemref()), at = d.regs(op.getIndices())](Frame &f) {
                   const View &view = f.view(memory);
                   int64_t position = view.offset;
                   for (auto [index, stride] : llvm::zip(at, view.strides))
                     position += f.integer(index) * stride;
                   return std::pair(view.buffer.get(), view.base + position * view.elementBytes);
                 });
}

static void decodeMatrixProduct(Decoder &d, nvgpu::MmaSyncOp op) {
  Type element = op.getMatrixA().getType().getElementType();
  Type sum = op.getMatrixC().getType().getElementType();
  bool isInteger = element.isInteger(8) && sum.isInteger(32);
  if ((!isInteger && !(isa<Float16Type, BFloat16Type>(element) && sum.isF32())) ||
      op.getMmaShapeAsArray() != std::array<int64_t, 3>{16, 8, isInteger ? 32 : 16})
    return d.unsupported("it takes 16x8x16 of f16 or bf16 into f32, and 16x8x32 of i8 into i32");
  MatrixProduct::Element kind = isInteger         ? MatrixProduct::S8
                                : element.isF16() ? MatrixProduct::F16
                                                  : MatrixProduct::Bf16;
  emitMatrixProduct(d, {d.reg(op.getMatrixA()), d.reg(op.getMatrixB()), d.reg(op.getMatrixC()),
                        d.reg(op), kind, kind});
}

static void decodeDeviceAlloc(Decoder &d, gpu::AllocOp op) {
  d.emit([result = d.reg(op.getMemref()), type = op.getType(), mark = d.mark(),
          sizes = sizesOf(d, op.getType(), op.getDynamicSizes())](Frame &f) {
    f.view(result) = allocateMemRef(f.machine, type, f.integers(sizes, "a size"), mark);
    f.view(result).buffer->isFreeable = true;
  });
}

static void decodeDeviceDealloc(Decoder &d, gpu::DeallocOp op) {
  d.emit([from = d.reg(op.getMemref())](Frame &f) { f.machine.free(*f.view(from).buffer); });
}

static void decodeDeviceCopy(Decoder &d, gpu::MemcpyOp op) {
  d.emit([from = d.reg(op.getSrc()), to = d.reg(op.getDst())](Frame &f) {
    copyView(f, f.view(to), f.view(from));
  });
}

void addGpuOps(OpTable &table) {
  for (StringRef name : {"gpu.terminator", "gpu.return"})
    table.add(name, [](Decoder &d, Operation *op) {
      op->getNumOperands() ? d.unsupported("only a kernel's is known") : d.emitLeave();
    });
  for (StringRef name : {"gpu.wait", "gpu.host_register", "gpu.host_unregister"})
    table.add(name, decodeNothing);
  table.add("gpu.barrier", decodeBarrier);
  for (auto [name, kind] : {std::pair("gpu.lane_id", Coordinate::Lane),
                            std::pair("gpu.subgroup_size", Coordinate::WarpSize)})
    table.add(name,
              [kind](Decoder &d, Operation *op) { emitCoordinate(d, op->getResult(0), kind); });
  table.addAll(decodeLaunch, decodeLaunchFunc, decodeGlobalId, decodeShuffle, decodeLoadMatrix,
               decodeMatrixProduct, decodeDeviceAlloc, decodeDeviceDealloc, decodeDeviceCopy,
               decodeCoordinate<gpu::ThreadIdOp, Coordinate::Thread>,
               decodeCoordinate<gpu::BlockIdOp, Coordinate::Block>,
               decodeCoordinate<gpu::BlockDimOp, Coordinate::Threads>,
               decodeCoordinate<gpu::GridDimOp, Coordinate::Blocks>);
}

} // namespace lockstep::interp
