// A target is a list of steps that lower a program, and an emitter for what they leave.
#pragma once

#include "compiler/Extensions.h"
#include "semantics/ir/Problem.h"

#include "mlir/IR/BuiltinOps.h"

#include <optional>
#include <string>
#include <vector>

namespace lockstep {

struct CompileOptions {
  std::string entry;                ///< As `findEntry` takes it.
  std::string board = "u55c";       ///< A built-in board's name, or a board file.
  std::optional<int64_t> dsp;       ///< The most DSP blocks to use.
  std::optional<int64_t> fifoDepth; ///< Forces every FIFO's depth.
  std::string cpu; ///< One of LLVM's processor names; empty for the host's, or the baseline.
  /// As `--memory` and `--io` take them; empty for what the form records, or the default.
  std::string memory, io;
  std::string features;                ///< Beside the processor's own, such as `+dotprod,-sve`.
  std::vector<std::string> intrinsics; ///< Files of declarations.
  bool keep = false;                   ///< Whether the emitter adds its own intermediate forms.
  std::string arch;                    ///< The GPU, such as `sm_90`; empty for the default.
  std::optional<bool> winograd;        ///< Absent if the cost model chooses.
  Extensions extensions;
  std::string schedule;  ///< A file with a transform script, or empty.
  int64_t threads = 1;   ///< The most that a CPU uses.
  bool profiles = false; ///< Whether a CPU's code times each layer.
  bool exports = false;  ///< Whether the folder is for a user, who gets more than a check needs.
  bool sharesLayers = false; ///< Whether layers that repeat get one block of hardware.
};

/// How far a pass may change a program's results.
enum class PassKind : uint8_t {
  Exact,        ///< Not at all, NaN payloads aside.
  Reorders,     ///< Floating sums are reassociated, or multiplies and adds fused.
  Approximates, ///< Within an error that the pass states.
  Quantizes,    ///< It makes a new program.
};

/// One pass of a pipeline.
struct Step {
  std::string pass;     ///< Its name in reports, such as `cse`.
  std::string pipeline; ///< With its options and nesting, such as `func.func(cse)`.
  std::string phase;    ///< The level that it leads to, such as `streams`.
  PassKind kind = PassKind::Exact;
  double ulps = 0; ///< The error that an approximating pass states.
  /// An infinity or a NaN may reach more results after it than before.
  bool needsFiniteValues = false;

  /// Takes the name from `pipeline`, which holds one pass.
  static Step of(llvm::StringRef phase, const llvm::Twine &pipeline,
                 PassKind kind = PassKind::Exact);
};

/// Runs the pass, then the verifier. A pass that reports an error has refused the program
/// (`Unsupported`); one that leaves IR that does not verify is at fault (`InvalidIr`).
llvm::Error runStep(mlir::ModuleOp module, const Step &step);

/// `text` as the value of a pass option, whatever characters it holds.
std::string quoteOption(llvm::StringRef text);

class Target {
public:
  virtual ~Target() = default;

  /// The name of its path.
  virtual llvm::StringRef name() const = 0;

  /// The steps that `module` still needs, from whichever level it is at.
  virtual llvm::Expected<std::vector<Step>> steps(mlir::ModuleOp module,
                                                  const CompileOptions &options) const = 0;

  /// The families of built-in instructions that the chosen chip has.
  virtual std::vector<std::string> builtIns(const CompileOptions &) const { return {}; }

  /// Writes a self-contained folder, with its manifest, from a module that has had every step.
  virtual llvm::Error emit(mlir::ModuleOp module, const CompileOptions &options,
                           llvm::StringRef folder) const = 0;
};

/// Every target, in the order in which reports list them.
llvm::ArrayRef<const Target *> allTargets();

/// Null if there is none of that name.
const Target *findTarget(llvm::StringRef name);

} // namespace lockstep
