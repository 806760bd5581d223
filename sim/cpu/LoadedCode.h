// A CPU folder's code in this process, for callers that cannot afford a process for each call.
#pragma once

#include "semantics/ir/Manifest.h"

#include "llvm/Support/FileSystem.h"

namespace lockstep::cpu {

/// Unlike an `Executable`, it ends the process when the code crashes or fails an assertion.
class LoadedCode {
public:
  using Buffer = llvm::MutableArrayRef<uint8_t>;

  /// Whether the folder holds code for this machine's architecture.
  static bool suits(const Manifest &manifest);
  static llvm::Expected<LoadedCode> load(llvm::StringRef folder);

  /// Takes a buffer for each of the manifest's inputs, then for each output. It may change the
  /// inputs that are memrefs.
  llvm::Error call(llvm::ArrayRef<Buffer> buffers);

private:
  LoadedCode() = default;

  Manifest manifest;
  std::vector<size_t> updatedInputs;
  std::shared_ptr<void> library, workspace;
  llvm::sys::fs::mapped_file_region weights;
  void (*entry)(void *const *arguments) = nullptr;
};

} // namespace lockstep::cpu
