// The C compiler of a CPU path, and the users' C files that a compiled folder holds.
#pragma once

#include "semantics/ir/Deadline.h"
#include "semantics/ir/Manifest.h"

#include "llvm/TargetParser/Triple.h"

namespace lockstep {

bool isHostArchitecture(llvm::Triple::ArchType architecture);

/// Fails as `Unavailable`, saying what to install.
llvm::Expected<std::string> findCCompiler(llvm::Triple::ArchType architecture);

/// An entry of the manifest's `sources`.
struct LinkedSource {
  std::string file; ///< Within the folder.
  std::vector<std::string> flags;
};

llvm::json::Value toJSON(const LinkedSource &source);
llvm::Expected<std::vector<LinkedSource>> linkedSourcesOf(const Manifest &manifest,
                                                          llvm::StringRef folder);

/// Compiles one file of `folder` to `object`. If it does not compile, that is `BadInput`.
llvm::Error compileSource(llvm::StringRef compiler, llvm::StringRef folder,
                          const LinkedSource &source, llvm::StringRef object,
                          const Deadline &deadline);

/// Runs `command` in `folder`, with the manifest's sources and libm added. Their objects go to
/// `scratch`. The first word of `command` is the compiler.
llvm::Error linkFolder(std::vector<std::string> command, llvm::StringRef folder,
                       const Manifest &manifest, llvm::StringRef scratch, const Deadline &deadline);

} // namespace lockstep
