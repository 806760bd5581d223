// Hands each stage's output to the users' hooks.
#pragma once

#include "compiler/Extensions.h"

#include "llvm/IR/Module.h"

namespace lockstep {

/// Refuses a hook of no stage, and a call builder that cannot build.
llvm::Error checkExtensions(const Extensions &extensions);

/// Each gives whether a hook changed the output.
llvm::Expected<bool> runHooks(const Extensions &extensions, llvm::StringRef stage,
                              std::string &output);
/// Hooks see the module as text. What they leave must verify, and still define `needed`.
llvm::Expected<bool> runHooks(const Extensions &extensions, llvm::StringRef stage,
                              std::unique_ptr<llvm::Module> &code,
                              llvm::ArrayRef<std::string> needed);

bool hasHooks(const Extensions &extensions, llvm::StringRef stage);

std::string textOf(const llvm::Module &code);

/// LLVM IR as text or bitcode, which has to verify. Errors are placed in `name`.
llvm::Expected<std::unique_ptr<llvm::Module>>
parseLlvm(llvm::StringRef contents, llvm::StringRef name, llvm::LLVMContext &context);

/// Gives `guest` the processor of `host`. Refuses another processor's intrinsics, on which LLVM
/// would end the process.
llvm::Error adoptTarget(llvm::Module &guest, const llvm::Module &host);

} // namespace lockstep
