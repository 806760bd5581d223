#include "golden/judge/Pipeline.h"

namespace lockstep {

size_t findUnnested(llvm::StringRef text, llvm::StringRef characters) {
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    char c = text[at];
    if (characters.contains(c) && depth == 0)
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
    size_t end = findUnnested(list, ",");
    llvm::StringRef item = list.take_front(end).trim();
    list = list.substr(end + 1);
    llvm::StringRef name = item.take_until([](char c) { return c == '(' || c == '{'; });
    if (item.substr(name.size()).starts_with("(") && item.ends_with(")")) {
      addSteps(item.substr(name.size() + 1).drop_back(), opening + name.trim().str() + "(",
               closing + ")", steps);
      continue;
    }
    steps.push_back(Step::of("pipeline", opening + item + closing, PassKind::Reorders));
  }
}

llvm::Expected<std::vector<Step>> splitPipeline(llvm::StringRef pipeline) {
  // `mlir-opt` wants the root named, and here it is implied.
  llvm::StringRef list = pipeline.trim();
  if (list.starts_with("-"))
    return makeProblem(ProblemKind::BadInput,
                       "write the pipeline as for --pass-pipeline, such as 'cse,canonicalize'; "
                       "mlir-opt --dump-pass-pipeline turns flags into that");
  if (findUnnested(list, ",") == list.size() && list.ends_with(")") &&
      list.consume_front("builtin.module("))
    list = list.drop_back();

  std::vector<Step> steps;
  addSteps(list, "", "", steps);
  if (steps.empty())
    return makeProblem(ProblemKind::BadInput, "the pipeline '" + pipeline + "' holds no pass");
  return steps;
}

std::string describeBadPass(const Step &step, llvm::StringRef complaint) {
  llvm::StringRef cause = complaint.trim().split('\n').first;
  for (llvm::StringRef opening : {"error: ", "<Pass-Options-Parser>: ", "': "})
    if (cause.contains(opening))
      cause = cause.rsplit(opening).second;
  return "cannot read the pass '" + step.pipeline + "': " + cause.str();
}

} // namespace lockstep
