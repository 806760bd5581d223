// Finds where intrinsics apply, and puts them there.
#pragma once

#include "compiler/Target.h"
#include "compiler/intrinsics/declarations/Library.h"
#include "compiler/intrinsics/matching/Match.h"

namespace lockstep::intrinsics {

/// The step `lockstep-map-intrinsics` for the path `target`, which follows `generalize-ops`. Empty
/// if the module has been mapped, or nothing could apply. Fails if a file is wrong.
llvm::Expected<std::optional<Step>> mappingStep(mlir::ModuleOp module, llvm::StringRef phase,
                                                llvm::StringRef target,
                                                const CompileOptions &options,
                                                llvm::ArrayRef<std::string> builtIns = {});

/// Every built-in of a CPU multiplies bytes.
bool mayUseBuiltIns(mlir::ModuleOp module);

/// Whether the path can be given the declaration at all. `interp` takes any.
bool isForTarget(const Declaration &declaration, llvm::StringRef target);

const Emitter &emitterFor(llvm::StringRef target);

/// Maps what fits of `ops`, and records each use. Gives a refusal for each of the user's `choices`
/// that fits none of them. Ops that are left without a use are erased through `rewriter`. One that
/// `isSpared` gets no built-in.
std::vector<std::string>
mapOps(mlir::RewriterBase &rewriter, llvm::ArrayRef<mlir::linalg::GenericOp> ops,
       llvm::ArrayRef<const Declaration *> choices, const Emitter &emitter,
       llvm::function_ref<bool(mlir::linalg::GenericOp)> isSpared = nullptr);

} // namespace lockstep::intrinsics
