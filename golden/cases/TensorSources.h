// Which file, or array of an archive, gives each argument and expected output.
#pragma once

#include "semantics/ir/Problem.h"

#include <map>

namespace lockstep {

/// Files, or `FILE:NAME`, by the position of their argument or output.
using NumberedFiles = std::map<size_t, std::string>;

/// The files of a folder that are called `PREFIX_N` with a tensor file's extension.
llvm::Expected<NumberedFiles> findNumberedFiles(llvm::StringRef folder, llvm::StringRef prefix);

/// The folder's `PREFIXs.npz` and `PREFIXs.safetensors`, where they exist.
std::vector<std::string> findArchives(llvm::StringRef folder, llvm::StringRef prefix);

/// Gives each source the next free position, and each array of an archive the one that its name
/// or else its order calls for. `prefix` is `input` or `output`. `names` gives the program's names
/// for its arguments, and is called only when an archive has names of its own.
llvm::Expected<NumberedFiles> placeSources(llvm::ArrayRef<std::string> sources,
                                           llvm::StringRef prefix,
                                           llvm::function_ref<std::vector<std::string>()> names);

} // namespace lockstep
