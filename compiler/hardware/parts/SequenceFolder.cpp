#include "compiler/hardware/parts/SequenceFolder.h"

#include "compiler/hardware/weights/Weights.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/Manifest.h"
#include "semantics/ir/Problem.h"
#include "semantics/ir/dataflow/Parts.h"

using namespace mlir;

namespace lockstep::hardware {

namespace json = llvm::json;

static constexpr llvm::StringLiteral weightsFile = "weights.bin";

static llvm::Error refuse(Operation *op) {
  return makeProblem(ProblemKind::Unsupported,
                     "a sequence needs constants with data, and calls that give each result once",
                     op);
}

namespace {

class SequenceWriter {
public:
  SequenceWriter(Manifest manifest, int64_t alignment)
      : manifest(std::move(manifest)), alignment(alignment) {}

  llvm::Error nameTensors(FunctionOpInterface entry) {
    for (auto [argument, buffer] : llvm::zip(entry.getArguments(), manifest.inputs))
      names[argument] = buffer.name;
    Operation *end = entry.front().getTerminator();
    for (auto [result, buffer] : llvm::zip(end->getOperands(), manifest.outputs))
      if (!result.getDefiningOp<func::CallOp>() || !names.try_emplace(result, buffer.name).second)
        return refuse(end);
    for (Operation &op : entry.front().without_terminator())
      for (Value result : op.getResults()) {
        std::optional<Tensor> contents = contentsOfConstant(result);
        if (!isa<RankedTensorType>(result.getType()) || (!contents && !isa<func::CallOp>(op)))
          return refuse(&op);
        if (contents)
          addWeight(result, *contents);
        else if (!names.contains(result))
          add(result, "workspace_", manifest.workspace);
      }
    return llvm::Error::success();
  }

  void addStep(func::CallOp call, StringRef part) {
    auto namesOf = [&](ValueRange tensors) {
      return json::Array(llvm::map_range(tensors, [&](Value each) { return names.at(each); }));
    };
    steps.push_back(json::Object{{"part", part.str()},
                                 {"inputs", namesOf(call.getOperands())},
                                 {"outputs", namesOf(call.getResults())}});
  }

  llvm::Error write(StringRef folder) {
    manifest.details["steps"] = std::move(steps);
    manifest.details["weights_file"] = weightsFile;
    llvm::Error error = writeFile(joinPath(folder, weightsFile), weights);
    return error ? std::move(error) : manifest.write(folder);
  }

private:
  ManifestBuffer &add(Value tensor, StringRef stem, std::vector<ManifestBuffer> &buffers) {
    names[tensor] = (stem + Twine(buffers.size())).str();
    return buffers.emplace_back(
        ManifestBuffer::of(names[tensor], cast<ShapedType>(tensor.getType()), alignment));
  }

  void addWeight(Value constant, const Tensor &contents) {
    weights.resize(llvm::alignTo(weights.size(), 64));
    add(constant, "weight_", manifest.weights).offset = weights.size();
    weights += llvm::toStringRef(contents.bytes());
  }

  Manifest manifest;
  int64_t alignment;
  DenseMap<Value, std::string> names;
  std::string weights;
  json::Array steps;
};

} // namespace

llvm::Error writeDesigns(StringRef target, FunctionOpInterface entry, const Board &board,
                         StringRef folder, DesignWriter write) {
  if (!dataflow::isSequence(entry))
    return write(entry, folder);
  auto signature = signatureOf(entry);
  if (!signature)
    return signature.takeError();
  SetVector<FunctionOpInterface> parts(llvm::from_range, dataflow::runsOf(entry));
  llvm::StringMap<std::string> folders;
  json::Array listed;
  for (auto [number, part] : llvm::enumerate(parts)) {
    std::string own = "parts/" + std::to_string(number);
    if (llvm::Error error = write(part, joinPath(folder, own)))
      return error;
    folders[FunctionOpInterface(part).getName()] = own;
    listed.push_back(own);
  }

  int64_t alignment = board.memory.wordBits / 8;
  Manifest manifest = Manifest::of(target, entry.getName(), *signature, alignment);
  manifest.details = json::Object{
      {"parts", std::move(listed)}, {"board", board.name}, {"clock_mhz", board.clockMhz}};
  SequenceWriter writer(std::move(manifest), alignment);
  if (llvm::Error error = writer.nameTensors(entry))
    return error;
  for (auto call : entry.getFunctionBody().getOps<func::CallOp>()) {
    if (!folders.contains(call.getCallee()))
      return refuse(call);
    writer.addStep(call, folders[call.getCallee()]);
  }
  return writer.write(folder);
}

} // namespace lockstep::hardware
