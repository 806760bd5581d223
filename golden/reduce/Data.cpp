// Reductions of what stands beside the program: its inputs and its pipeline.
#include "golden/judge/Pipeline.h"
#include "golden/reduce/Reductions.h"

using namespace mlir;

namespace lockstep::reduce {

namespace {

enum class Filling : uint8_t { Zeros, Ones, Counting };

struct Part {
  size_t input = 0;
  int64_t begin = 0, end = 0;
};

} // namespace

Reduction simplifyInputs() {
  using Edit = std::pair<size_t, Filling>;
  auto list = [](const Candidate &candidate) {
    std::vector<Edit> edits;
    for (Filling filling : {Filling::Zeros, Filling::Ones, Filling::Counting})
      for (auto [position, input] : llvm::enumerate(candidate.inputs))
        if (input.type())
          edits.emplace_back(position, filling);
    return edits;
  };
  auto edit = [](Candidate &candidate, Edit edit) {
    Tensor &input = candidate.inputs[edit.first];
    input = edit.second == Filling::Zeros ? Tensor(input.type()) : countingTensor(input.type(), 1);
    for (int64_t position = 1; edit.second == Filling::Ones && position < input.size(); ++position)
      input.setBits(position, input.bits(0));
  };
  return overSites("simplifying inputs", Reduction::Alternatives, list, edit);
}

Reduction zeroInputParts() {
  auto list = [](const Candidate &candidate) {
    constexpr int64_t mostParts = 16;
    std::vector<Part> parts;
    for (auto [position, input] : llvm::enumerate(candidate.inputs)) {
      int64_t size = input.type() ? input.size() : 0;
      int64_t length = llvm::divideCeilSigned(size, mostParts);
      for (int64_t begin = 0; begin < size; begin += length)
        parts.push_back({position, begin, std::min(begin + length, size)});
    }
    return parts;
  };
  auto edit = [](Candidate &candidate, Part part) {
    Tensor &input = candidate.inputs[part.input];
    int64_t width = elementBytes(input.elementType());
    llvm::fill(input.mutableBytes().slice(part.begin * width, (part.end - part.begin) * width), 0);
  };
  return overSites("zeroing inputs", Reduction::Independent, list, edit);
}

Reduction dropPasses() {
  return {"dropping passes", Reduction::Independent,
          [](const Candidate &candidate) { return candidate.passes.size(); },
          [](Candidate &candidate, Span span) {
            std::vector<std::string> &passes = candidate.passes;
            if (span.end - span.begin < passes.size())
              passes.erase(passes.begin() + span.begin, passes.begin() + span.end);
          }};
}

Reduction dropPassOptions() {
  auto list = [](const Candidate &candidate) {
    std::vector<Part> options;
    for (auto [position, pass] : llvm::enumerate(candidate.passes)) {
      size_t close = pass.rfind('}');
      for (size_t begin = pass.find('{') + 1;
           begin > 0 && close != std::string::npos && begin < close;) {
        size_t length = findUnnested(StringRef(pass).slice(begin, close), " ");
        options.push_back({position, static_cast<int64_t>(begin),
                           static_cast<int64_t>(std::min(begin + length + 1, close))});
        begin += length + 1;
      }
    }
    return options;
  };
  auto edit = [](Candidate &candidate, Part option) {
    std::string &pass = candidate.passes[option.input];
    pass.erase(option.begin, option.end - option.begin);
    if (pass.compare(option.begin - 1, 2, "{}") == 0)
      pass.erase(option.begin - 1, 2);
    else if (pass.compare(option.begin - 1, 2, " }") == 0)
      pass.erase(option.begin - 1, 1);
  };
  return overSites("dropping pass options", Reduction::Alternatives, list, edit);
}

} // namespace lockstep::reduce
