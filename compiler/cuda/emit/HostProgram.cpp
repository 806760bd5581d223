#include "compiler/cuda/emit/HostProgram.h"

#include "compiler/cpu/Passes.h"
#include "compiler/cuda/Groups.h"
#include "compiler/cuda/Passes.h"
#include "compiler/cuda/emit/Printable.h"
#include "compiler/cuda/host/Buffers.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/Json.h"
#include "semantics/ir/Layers.h"
#include "semantics/ir/Weights.h"

#include "mlir/Support/DebugStringHelper.h"

using namespace mlir;

namespace lockstep::cuda {

namespace json = llvm::json;

/// A whole cache line, so that a tile's rows start on sectors.
static constexpr int64_t weightAlignment = 128;

namespace {

class BufferNamer {
public:
  explicit BufferNamer(HostProgram &program) : program(program) {
    for (const ManifestBuffer &tensor :
         llvm::concat<ManifestBuffer>(program.manifest.inputs, program.manifest.outputs))
      names.insert(tensor.name);
  }

  llvm::Expected<HostProgram::Argument> argumentFor(Value memref) {
    HostBuffer buffer = *HostBuffer::of(memref);
    if (auto argument = dyn_cast<BlockArgument>(buffer.root))
      return HostProgram::Argument{program.tensors[argument.getArgNumber()].name, buffer.offset,
                                   argument.getArgNumber(), buffer.offset};
    auto use = buffer.root.getDefiningOp<memref::GetGlobalOp>();
    if (!use)
      return makeProblem(ProblemKind::Unsupported,
                         "this buffer is not in the workspace; align it to 64 bytes at most",
                         buffer.root.getDefiningOp());
    size_t pointers = program.tensors.size();
    if (use.getName() != cpu::workspaceSymbol) {
      auto global = symbols.lookupNearestSymbolFrom<memref::GlobalOp>(use, use.getNameAttr());
      auto value = cast<ElementsAttr>(global.getInitialValueAttr());
      if (auto resource = dyn_cast<DenseResourceElementsAttr>(value);
          resource && !value.empty() && dataOf(resource).empty())
        return makeProblem(ProblemKind::BadInput, "this constant's data is not present", global);
      const ManifestBuffer &weight = weightOf(value);
      return HostProgram::Argument{weight.name, buffer.offset, pointers,
                                   *weight.offset + buffer.offset};
    }
    program.workspaceBytes = use.getType().getNumElements();
    const ManifestBuffer &temporary = temporaryOf(buffer.shaped);
    return HostProgram::Argument{temporary.name, buffer.offset - *temporary.offset, pointers + 1,
                                 buffer.offset};
  }

private:
  std::string take(const Twine &wanted) {
    std::string name = wanted.str();
    while (!names.insert(name).second)
      name += "_";
    return name;
  }

  const ManifestBuffer &weightOf(ElementsAttr value) {
    std::vector<ManifestBuffer> &weights = program.manifest.weights;
    auto [known, isNew] = numbers.try_emplace(value.getAsOpaquePointer(), weights.size());
    if (isNew) {
      auto resource = dyn_cast<DenseResourceElementsAttr>(value);
      weights.push_back(ManifestBuffer::of(resource ? take(resource.getRawHandle().getKey())
                                                    : take("constant_" + Twine(weights.size())),
                                           value.getShapedType(), widestAccess));
      weights.back().offset = program.weightBytes;
      program.weightBytes +=
          llvm::alignTo(std::max<int64_t>(weights.back().bytes, 1), weightAlignment);
      program.weights.push_back(value);
    }
    return weights[known->second];
  }

  const ManifestBuffer &temporaryOf(Value view) {
    std::vector<ManifestBuffer> &workspace = program.manifest.workspace;
    auto [known, isNew] = numbers.try_emplace(view.getAsOpaquePointer(), workspace.size());
    if (isNew) {
      workspace.push_back(ManifestBuffer::of(take("buffer_" + Twine(workspace.size())),
                                             cast<ShapedType>(view.getType()), widestAccess));
      workspace.back().offset = HostBuffer::of(view)->offset;
    }
    return workspace[known->second];
  }

  HostProgram &program;
  SymbolTableCollection symbols;
  llvm::StringSet<> names;
  DenseMap<const void *, size_t> numbers;
};

} // namespace

static std::vector<int64_t> sizesOf(gpu::KernelDim3 sizes) {
  return {*getConstantIntValue(sizes.x), *getConstantIntValue(sizes.y),
          *getConstantIntValue(sizes.z)};
}

llvm::Expected<HostProgram> HostProgram::of(func::FuncOp entry) {
  auto signature = signatureOf(entry);
  if (!signature)
    return signature.takeError();
  if (entry.getNumResults() > 0 || !llvm::all_of(entry.getArguments(), isHostBuffer))
    return makeProblem(ProblemKind::Unsupported,
                       "an entry that launches kernels takes static row-major memrefs, and returns "
                       "nothing",
                       entry);
  HostProgram program{Manifest::of("cuda", entry.getName(), *signature, widestAccess),
                      identifierOf("lockstep_" + entry.getName()), signature->updatedInputs};
  program.tensors = program.manifest.inputs;
  llvm::append_range(program.tensors,
                     ArrayRef(program.manifest.outputs).drop_back(program.updatedInputs.size()));
  SymbolTable kernels(entry->getParentOfType<ModuleOp>().lookupSymbol(kernelsModule));
  BufferNamer namer(program);
  for (auto op : entry.getOps<gpu::LaunchFuncOp>()) {
    auto kernel = kernels.lookup<gpu::GPUFuncOp>(op.getKernelName());
    if (!kernel)
      return makeProblem(ProblemKind::Unsupported,
                         "this kernel is not in 'gpu.module @" + kernelsModule + "'", op);
    Launch launch{kernel.getName().str(),
                  sizesOf(op.getGridSizeOperandValues()),
                  sizesOf(op.getBlockSizeOperandValues()),
                  sharedBytesOf(kernel),
                  {},
                  op->getAttr(scheduleAttribute),
                  op->getAttr(peerAttribute)};
    for (Value operand : op.getKernelOperands())
      if (llvm::Error error = namer.argumentFor(operand).moveInto(launch.arguments.emplace_back()))
        return error;
    program.launches.push_back(std::move(launch));
  }
  return program;
}

static void writeElements(ElementsAttr value, raw_ostream &os) {
  Type element = value.getElementType();
  auto resource = dyn_cast<DenseResourceElementsAttr>(value);
  auto dense = dyn_cast<DenseElementsAttr>(value);
  ArrayRef<char> raw = resource ? dataOf(resource) : dense.getRawData();
  if (elementBits(element) == 8 * elementBytes(element) &&
      std::ssize(raw) == value.getNumElements() * elementBytes(element)) {
    os << llvm::toStringRef(raw);
    return;
  }
  Tensor tensor(RankedTensorType::get(value.getShapedType().getShape(), element));
  if (resource)
    llvm::copy(raw.take_front(tensor.bytes().size()), tensor.mutableBytes().begin());
  else if (isa<FloatType>(element))
    for (auto [position, number] : llvm::enumerate(dense.getValues<APFloat>()))
      tensor.setBits(static_cast<int64_t>(position), number.bitcastToAPInt());
  else
    for (auto [position, bits] : llvm::enumerate(dense.getValues<APInt>()))
      tensor.setBits(static_cast<int64_t>(position), bits);
  tensor.clearUnusedBits();
  os << llvm::toStringRef(tensor.bytes());
}

llvm::Error HostProgram::writeWeights(StringRef path) const {
  return writeFile(path, [&](raw_ostream &os) {
    for (auto [value, entry] : llvm::zip(weights, manifest.weights)) {
      os.write_zeros(*entry.offset - os.tell());
      writeElements(value, os);
    }
    os.write_zeros(weightBytes - os.tell());
  });
}

json::Array HostProgram::launchesAsJson() const {
  json::Array all;
  for (const Launch &launch : launches) {
    json::Array arguments;
    for (const Argument &argument : launch.arguments)
      arguments.push_back(
          json::Object{{"buffer", asJsonText(argument.buffer)}, {"offset", argument.offset}});
    json::Object fields{{"kernel", launch.kernel},
                        {"grid", launch.grid},
                        {"block", launch.block},
                        {"shared_bytes", launch.sharedBytes},
                        {"arguments", std::move(arguments)}};
    if (launch.schedule)
      fields["schedule"] = debugString(launch.schedule);
    all.push_back(std::move(fields));
  }
  return all;
}

} // namespace lockstep::cuda
