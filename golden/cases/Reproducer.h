// Saves a case so that someone else can see the same finding or fault.
#pragma once

#include "golden/cases/Case.h"
#include "semantics/ir/Files.h"

namespace lockstep {

/// Where a reproducer has the sample on which an implementation is not its meaning.
inline constexpr llvm::StringLiteral sampleFolder = "sample";

/// Copies the file to the folder's program.mlir, with its weights.
llvm::Error copyProgram(llvm::StringRef program, llvm::StringRef folder);

/// Copies the case into `folder` with its options, replacing an earlier reproducer and nothing
/// else.
llvm::Error copyCase(const CaseFiles &files, llvm::StringRef folder);

/// Refuses a folder that holds a case which Lockstep did not save as a reproducer.
llvm::Error checkReplaceable(llvm::StringRef folder);

/// Whether a folder's entry of this name is part of a case or of a reproducer.
bool isCaseFile(llvm::StringRef name);

/// Writes the folder's case.toml under a comment, and the files that it names.
llvm::Error writeCaseOptions(CaseOptions options, const llvm::Twine &comment,
                             llvm::StringRef folder);
/// The same with the comment that marks the folder as a reproducer, and with its declarations.
llvm::Error writeReproducerOptions(const CaseOptions &options, llvm::StringRef folder);

/// Puts `staged` in the place of the reproducer that `folder` may hold.
llvm::Error publishReproducer(StagedFolder &staged, llvm::StringRef folder);

/// The flags that load a reproducer's declarations, quoted for a shell. Empty if it has none.
std::string flagsForDeclarations(llvm::StringRef reproducer);
/// Those, and the others of `options` that no case can hold.
std::string flagsFor(llvm::StringRef reproducer, const CaseOptions &options);

/// Copies the regular files under `from`, but none from within `avoided`.
llvm::Error copyFolder(llvm::StringRef from, llvm::StringRef to,
                       llvm::ArrayRef<llvm::StringRef> avoided = {});

/// The copy of a `--compiled` folder that a reproducer holds, or empty.
std::string compiledFolderOf(llvm::StringRef reproducer);

/// Writes `PREFIX_N.npy` for each tensor.
llvm::Error writeTensors(llvm::StringRef folder, llvm::StringRef prefix,
                         llvm::ArrayRef<Tensor> tensors);

/// Writes text that parses again, unless the IR is invalid, and its weights beside it.
llvm::Error writeProgram(llvm::StringRef path, mlir::ModuleOp module);

/// A new folder that outlives the command, for when the user named none.
llvm::Expected<std::string> createReproducerFolder();

} // namespace lockstep
