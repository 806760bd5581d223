#include "golden/judge/Pipeline.h"

namespace lockstep {

static PassKind upstreamKind(llvm::StringRef pass) {
  static constexpr std::array exactPasses = {"affine-loop-invariant-code-motion",
                                             "affine-loop-normalize",
                                             "affine-loop-unroll",
                                             "affine-scalrep",
                                             "buffer-hoisting",
                                             "buffer-loop-hoisting",
                                             "canonicalize",
                                             "convert-elementwise-to-linalg",
                                             "convert-linalg-to-affine-loops",
                                             "convert-linalg-to-loops",
                                             "convert-scf-to-cf",
                                             "cse",
                                             "expand-strided-metadata",
                                             "fold-memref-alias-ops",
                                             "inline",
                                             "linalg-fuse-elementwise-ops",
                                             "linalg-generalize-named-ops",
                                             "loop-invariant-code-motion",
                                             "lower-affine",
                                             "mem2reg",
                                             "one-shot-bufferize",
                                             "sccp",
                                             "symbol-dce"};
  return llvm::is_contained(exactPasses, pass) ? PassKind::Exact : PassKind::Reorders;
}

/// The position of the first comma outside brackets and quotes, or the text's size.
static size_t endOfItem(llvm::StringRef text) {
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    char c = text[at];
    if (c == ',' && depth == 0)
      return at;
    if (c == '"' || c == '\'')
      at = std::min(text.find(c, at + 1), text.size());
    else if (c == '(' || c == '{')
      ++depth;
    else if (c == ')' || c == '}')
      --depth;
  }
  return text.size();
}

static void addSteps(llvm::StringRef list, const std::string &opening, const std::string &closing,
                     std::vector<Step> &steps) {
  while (!list.trim().empty()) {
    size_t end = endOfItem(list);
    llvm::StringRef item = list.take_front(end).trim();
    list = list.substr(end + 1);
    llvm::StringRef name = item.take_until([](char c) { return c == '(' || c == '{'; });
    if (item.substr(name.size()).starts_with("(") && item.ends_with(")")) {
      addSteps(item.substr(name.size() + 1).drop_back(), opening + name.trim().str() + "(",
               closing + ")", steps);
      continue;
    }
    steps.push_back(Step::of("pipeline", opening + item + closing, upstreamKind(name.trim())));
  }
}

llvm::Expected<std::vector<Step>> splitPipeline(llvm::StringRef pipeline) {
  // `mlir-opt` wants the root named, and here it is implied.
  llvm::StringRef list = pipeline.trim();
  if (endOfItem(list) == list.size() && list.ends_with(")") &&
      list.consume_front("builtin.module("))
    list = list.drop_back();

  std::vector<Step> steps;
  addSteps(list, "", "", steps);
  if (steps.empty())
    return makeProblem(ProblemKind::BadInput, "the pipeline '" + pipeline + "' holds no pass");
  return steps;
}

} // namespace lockstep
