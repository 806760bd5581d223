#include "compiler/cuda/emit/KernelText.h"

#include "compiler/cuda/Passes.h"
#include "compiler/cuda/emit/BodyText.h"
#include "semantics/ir/Layers.h"

using namespace mlir;

namespace lockstep::cuda {

namespace {

struct Heading {
  cxx::Names names;
  std::vector<std::string> parameters, declarations;

  explicit Heading(FunctionOpInterface function) {
    std::array<int, 2> counts{};
    for (auto [position, type] : llvm::enumerate(function.getArgumentTypes())) {
      bool isBuffer = isa<MemRefType>(type);
      bool writes =
          isBuffer && (function.isExternal() || isWritten(function.getArgument(position)));
      parameters.push_back(names.take((writes     ? "out"
                                       : isBuffer ? "in"
                                                  : "x") +
                                      Twine(counts[writes]++)));
      declarations.push_back(
          typeText(type, writes) +
          (function.getArgAttr(position, "llvm.noalias") ? "__restrict__ " : "") +
          parameters.back());
    }
  }
};

} // namespace

static std::string headOf(FunctionOpInterface function) {
  auto kernel = dyn_cast<gpu::GPUFuncOp>(*function);
  if (!kernel)
    return (function.isExternal() ? "extern \"C\" __device__ " : "static __device__ ") +
           (function.getResultTypes().empty() ? "void " : typeText(function.getResultTypes()[0])) +
           calledName(function);
  std::string bounds;
  auto least = kernel->getAttrOfType<IntegerAttr>(leastBlocksAttribute);
  if (std::optional<ArrayRef<int32_t>> block = kernel.getKnownBlockSize())
    bounds = llvm::formatv("__launch_bounds__({0}{1}) ", llvm::product_of(*block),
                           least ? ", " + std::to_string(least.getInt()) : "");
  return "extern \"C\" __global__ void " + bounds + calledName(function);
}

/// A comment must not end in a backslash, or hold what would end its line.
static std::string commentText(StringRef text) {
  std::string plain;
  for (char letter : text)
    plain += llvm::isPrint(letter) && letter != '\\' && letter != '?' ? letter : '_';
  return plain;
}

static void describe(cxx::Code &code, FunctionOpInterface function) {
  auto place = function.getLoc()->findInstanceOf<FileLineColLoc>();
  if (StringRef layer = layerOf(function.getLoc()); !layer.empty())
    code.line("// From the layer " + commentText(layer) + ".");
  else if (place)
    code.line("// From " + commentText(llvm::sys::path::filename(place.getFilename())) + ", line " +
              Twine(place.getLine()) + ".");
}

KernelFiles printKernels(gpu::GPUModuleOp kernels) {
  cxx::Code header;
  cxx::Code source;
  header.line("// Written by Lockstep. manifest.json gives each launch's sizes and arguments.");
  for (StringRef line :
       {"#pragma once", "", "#include \"lockstep_cuda.h\"", "", "namespace lockstep {", ""})
    header.line(line);
  source.line(
      "// Written by Lockstep. Build with --fmad=false, which keeps every rounding as checked.");
  for (StringRef line : {"#include \"kernels.h\"", "", "namespace lockstep {", ""})
    source.line(line);
  auto functions = kernels.getOps<FunctionOpInterface>();
  for (FunctionOpInterface function : functions)
    (isa<gpu::GPUFuncOp>(function) ? header : source)
        .list(headOf(function) + "(", Heading(function).declarations, ");");
  for (FunctionOpInterface function : functions) {
    if (function.isExternal())
      continue;
    Heading heading(function);
    if (!StringRef(source.text()).ends_with("\n\n"))
      source.line();
    describe(source, function);
    source.openList(headOf(function), heading.declarations);
    printBody(source, heading.names, function, heading.parameters);
    source.close();
  }
  for (cxx::Code *code : {&header, &source}) {
    code->line();
    code->line("} // namespace lockstep");
  }
  return {header.text(), source.text()};
}

} // namespace lockstep::cuda
