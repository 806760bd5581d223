// What the tuner may choose, and the script that says what it chose.
#pragma once

#include "compiler/Target.h"

#include <map>

namespace lockstep::schedules {

/// Keys and their values, as a script has them. What is absent is left to the target.
using Setting = std::map<std::string, std::string>;

/// Alternatives for some keys. The likeliest to be quick come first.
using Axis = std::vector<Setting>;

/// `setting` with `alternative` in the place of every key of the axis.
Setting along(Setting setting, const Axis &axis, const Setting &alternative);

/// Reductions that are alike, and so share a setting.
struct Knob {
  llvm::SmallVector<int64_t> loops;
  llvm::SmallVector<int64_t>
      positions;           ///< Among the ops with these loops. Empty if it is all of them.
  std::string description; ///< Its first op's layer or place, on one line.
  bool suitsWinograd = false;
};

/// Of the form that `lockstep-place-schedules` gets.
std::vector<Knob> knobsOf(mlir::ModuleOp form);

/// What a script calls the ops of a knob, if it labels them.
std::string labelOf(size_t knob);

/// The pass whose input `axesOf` takes.
llvm::StringRef lastPlannerOf(llvm::StringRef target);
/// Around what the knob has in `form`, which was lowered with labels.
std::vector<Axis> axesOf(const Knob &knob, llvm::StringRef label, mlir::ModuleOp form,
                         llvm::StringRef target, const CompileOptions &options);

/// There is a setting for each knob.
std::string scriptOf(llvm::ArrayRef<Knob> knobs, llvm::ArrayRef<Setting> settings,
                     llvm::StringRef target, bool hasLabels);

} // namespace lockstep::schedules
