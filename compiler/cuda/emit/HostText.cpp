#include "compiler/cuda/emit/HostText.h"

#include "compiler/cpu/emit/CSources.h"
#include "compiler/cuda/emit/Printable.h"
#include "compiler/cxx/Code.h"

#include "mlir/Support/DebugStringHelper.h"

using namespace mlir;
using llvm::formatv;

namespace lockstep::cuda {

static constexpr const char *headerText = R"(/* Written by Lockstep. */
#ifndef {1}_INCLUDED
#define {1}_INCLUDED

#include <cuda_runtime.h>
#include <stdint.h>

#include "lockstep_dlpack.h"

#ifdef __cplusplus
extern "C" {{
#endif

/* Scratch memory for one call at a time. Its contents do not matter. */
#define {1}_WORKSPACE_BYTES {2}
/* The contents of weights.bin. They are never written. */
#define {1}_WEIGHTS_BYTES {3}

/* Puts the kernels on the stream, and does not wait for them. Every pointer is to the device's
   memory, aligned to 16 bytes, and may be null if it has no bytes. Buffers are row-major, and must
   not overlap. */
cudaError_t {0}(
{4}    const void *weights, void *workspace, cudaStream_t stream);

/* The same with the kernels of a cudaLibrary_t, which was loaded from kernels.ptx. */
cudaError_t {0}_from(
    void *library,
{4}    const void *weights, void *workspace, cudaStream_t stream);

/* The same on {5} tensors, in that order, whose devices, types, shapes and strides it checks. Gives
   null, or a message that lasts until the thread's next call. */
const char *{0}_dlpack(
    const DLTensor *const *tensors, int count, const void *weights, void *workspace,
    cudaStream_t stream);

/* What main.cu and bench.cu run; see lockstep_host.h. */
extern const struct lockstep_program {0}_program;
#ifndef LOCKSTEP_PROGRAM
#define LOCKSTEP_PROGRAM {0}_program
#endif

#ifdef __cplusplus
}
#endif

#endif
)";

static constexpr const char *entriesText = R"(
cudaError_t {0}_from(
    void *library,
{1}    const void *weights, void *workspace, cudaStream_t stream) {{
  const void *pointers[] = {{{2}weights, workspace};
  return lockstep::enqueue({0}_program, library, pointers, stream);
}

cudaError_t {0}(
{1}    const void *weights, void *workspace, cudaStream_t stream) {{
  return {0}_from(nullptr, {2}weights, workspace, stream);
}

const char *{0}_dlpack(
    const DLTensor *const *tensors, int count, const void *weights, void *workspace,
    cudaStream_t stream) {{
  return lockstep::enqueue_dlpack({0}_program, tensors, count, weights, workspace, stream);
}
)";

static bool isReadOnly(const HostProgram &program, size_t tensor) {
  return tensor < program.manifest.inputs.size() &&
         !llvm::is_contained(program.updatedInputs, tensor);
}

static std::string parametersOf(const HostProgram &program) {
  std::string text;
  for (auto [position, tensor] : llvm::enumerate(program.tensors))
    text += cpu::parameterLine(tensor, isReadOnly(program, position));
  return text;
}

std::string printHostHeader(const HostProgram &program) {
  return formatv(headerText, program.symbol, StringRef(program.symbol).upper(),
                 program.workspaceBytes, program.weightBytes, parametersOf(program),
                 program.tensors.size());
}

static std::string braced(ArrayRef<int64_t> numbers) {
  return formatv("{{{0:$[, ]}}", llvm::iterator_range(numbers));
}

static std::string peerText(Attribute peer) {
  auto fields = dyn_cast_if_present<DictionaryAttr>(peer);
  auto kind = fields ? fields.getAs<StringAttr>("kind") : nullptr;
  auto type = fields ? fields.getAs<TypeAttr>("type") : nullptr;
  auto sizes = fields ? fields.getAs<DenseI64ArrayAttr>("sizes") : nullptr;
  if (!kind || !type || !sizes)
    return "{}";
  return formatv(R"({{"{0}", "{1}", {2}})", identifierOf(kind.getValue()),
                 identifierOf(debugString(type.getValue())), braced(sizes.asArrayRef()));
}

std::string printHostSource(const HostProgram &program) {
  cxx::Code code;
  for (StringRef line : {"// Written by Lockstep.", "#include \"program.h\"", "",
                         "#include \"kernels.h\"", "#include \"lockstep_host.h\"", ""})
    code.line(line);
  std::vector<std::string> pointers;
  pointers.reserve(program.tensors.size() + 2);
  for (const ManifestBuffer &tensor : program.tensors)
    pointers.push_back(StringRef(tensor.name).upper());
  pointers.insert(pointers.end(), {"WEIGHTS", "WORKSPACE"});
  code.list("enum { ", pointers, " };");
  code.line();
  code.open("const lockstep_program " + program.symbol + "_program =");
  code.line("// Tensors: name, type, shape, bytes, whether it is read, and whether it is written.");
  code.open("/* tensors */");
  for (auto [position, tensor] : llvm::enumerate(program.tensors))
    code.line(formatv(R"({{"{0}", "{1}", {2}, {3}, {4}, {5}},)", tensor.name, tensor.dtype,
                      braced(tensor.shape), tensor.bytes, position < program.manifest.inputs.size(),
                      !isReadOnly(program, position)));
  code.close(",");
  code.line(formatv("/* weights */ {0}, /* workspace */ {1},", program.weightBytes,
                    program.workspaceBytes));
  code.line("// Launches: kernel, grid, block, each argument's pointer and offset, and the peer.");
  code.open("/* launches */");
  for (const HostProgram::Launch &launch : program.launches) {
    auto arguments = llvm::map_to_vector(launch.arguments, [&](const HostProgram::Argument &each) {
      return formatv("{{{0}, {1}}", pointers[each.pointer], each.distance).str();
    });
    code.line(formatv("{{LOCKSTEP_KERNEL({0}), {1}, {2},", launch.kernel, braced(launch.grid),
                      braced(launch.block)));
    code.list(" {", arguments, "}, " + peerText(launch.peer) + "},");
  }
  code.close(",");
  code.close(";");
  std::string names;
  for (const ManifestBuffer &tensor : program.tensors)
    names += tensor.name + ", ";
  return code.text() + formatv(entriesText, program.symbol, parametersOf(program), names).str();
}

} // namespace lockstep::cuda
