// The edits that the reducer tries. An edit may leave IR that is invalid, or that lacks the
// finding: the search throws those away.
#pragma once

#include "golden/reduce/Candidate.h"
#include "semantics/interp/Interpreter.h"

namespace lockstep::reduce {

/// A run of a reduction's sites.
struct Span {
  size_t begin = 0, end = 0;

  template <typename List>
  auto of(const List &sites) const {
    return llvm::ArrayRef(sites).slice(begin, end - begin);
  }
};

struct Reduction {
  enum Kind : uint8_t {
    Independent,  ///< Any run of sites can be edited at once.
    Alternatives, ///< The sites are edits to try one at a time, the boldest first.
  };

  llvm::StringRef doing;
  Kind kind = Independent;
  std::function<size_t(const Candidate &)> count;
  std::function<void(Candidate &, Span)> apply;
};

/// A reduction whose sites `list` gives, in the same order for every copy of a candidate. They are
/// edited from the last to the first, so that a site within another goes before it.
template <typename List, typename Edit>
Reduction overSites(llvm::StringRef doing, Reduction::Kind kind, List list, Edit edit) {
  return {doing, kind, [=](const Candidate &candidate) { return list(candidate).size(); },
          [=](Candidate &candidate, Span span) {
            auto sites = list(candidate);
            for (const auto &site : llvm::reverse(span.of(sites)))
              edit(candidate, site);
          }};
}

// The entry's own ops, arguments and results, and the other functions.

enum class Cut : uint8_t {
  Work,         ///< Ops that compute or store.
  WorkOnBuffer, ///< The same, returning the local buffers that they read.
  Arrays,       ///< Constant and empty tensors.
  Scalars,      ///< Constants other than indices, which say where things are and so stay.
};

/// Removes ops from the entry. What they made becomes an argument that holds its real values, and
/// what only they used becomes a result. `limits` gives the options for finding those values.
Reduction cutOps(Cut cut, std::function<InterpreterOptions()> limits);
Reduction passBuffersIn();
Reduction dropResults();
Reduction dropArguments();
Reduction dropSymbols();
/// Drops the entry, and makes another function the entry, with made-up inputs.
Reduction changeEntry();

// Ops at any depth.

enum class StandIn : uint8_t { FirstOperand, LastOperand, NearestValue, One, Zero };

/// Erases ops, putting `standIn` in place of their results.
Reduction bypassOps(StandIn standIn);
Reduction inlineCalls();
/// Replaces a loop by its first iteration, and a conditional or a branch by one of its sides.
Reduction unwrapControl();
/// Of a `linalg.generic`, and the values that a loop carries for nothing.
Reduction dropUnusedOperands();

// Numbers.

Reduction shrinkLimits();
Reduction shrinkShapes();
Reduction simplifyInputs();
Reduction zeroInputParts();

// The pipeline.

Reduction dropPasses();
Reduction dropPassOptions();

} // namespace lockstep::reduce
