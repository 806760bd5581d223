#include "golden/passes/Vetting.h"

#include "compiler/Rewriting.h"
#include "golden/intrinsics/Declared.h"
#include "golden/judge/Pipeline.h"
#include "golden/passes/UpstreamPasses.h"

#include <sys/resource.h>

using namespace mlir;

namespace lockstep {

static bool consistsOf(StringRef text, StringRef punctuation) {
  return llvm::all_of(text, [&](char c) { return llvm::isAlnum(c) || punctuation.contains(c); });
}

static bool isNumberOrBoolean(StringRef text) {
  double number = 0;
  return text.empty() || text == "true" || text == "false" ||
         (consistsOf(text, "+-.") && !text.getAsDouble(number));
}

static StringRef unwrap(StringRef value) {
  for (StringRef ends : {"\"\"", "''", "{}"})
    if (value.size() >= 2 && value.front() == ends.front() && value.back() == ends.back())
      return value.drop_front().drop_back();
  return value;
}

static std::string objectionToOption(StringRef pass, StringRef option) {
  auto [key, written] = option.split('=');
  StringRef value = unwrap(written);
  bool isUpstream = findUpstreamPass(pass).has_value();
  if (isUpstream && consistsOf(key, "-_") && key.contains("pipeline"))
    return value.trim().empty() ? "" : objectionTo(value);
  bool isPlain = isUpstream ? consistsOf(value, "_.,:+-")
                            : llvm::all_of(llvm::split(value, ','), isNumberOrBoolean);
  // A file's name may look like a number.
  isPlain &= pass != mappingPass || key != "files";
  if (consistsOf(key, "-_") && isPlain)
    return {};
  return ("the option '" + option + "' of '" + pass + "' could name a file").str();
}

/// `text` is one pass within its anchors. Whatever is not plainly that is refused, so it does not
/// matter how MLIR would read it.
static std::string objectionToStep(StringRef text) {
  std::string unclear = ("cannot read the pass '" + text + "'").str();
  StringRef name;
  while (true) {
    name = text.take_until([](char c) { return c == '(' || c == '{'; });
    text = text.drop_front(name.size());
    name = name.trim();
    if (!consistsOf(name, "-_."))
      return unclear;
    if (!text.consume_front("("))
      break;
    if (!text.consume_back(")"))
      return unclear;
  }
  if (std::optional<UpstreamPass> pass = findUpstreamPass(name); pass && pass->reachesOutside)
    return ("'" + name + "' can touch files or run tools").str();
  if (!text.empty() && (!text.consume_front("{") || !text.consume_back("}")))
    return unclear;
  while (!(text = text.ltrim()).empty()) {
    size_t end = findUnnested(text, " \t\r\n");
    if (std::string objection = objectionToOption(name, text.take_front(end)); !objection.empty())
      return objection;
    text = text.substr(end);
  }
  return {};
}

std::string objectionTo(StringRef pipeline) {
  auto steps = splitPipeline(pipeline);
  if (!steps)
    return llvm::toString(steps.takeError());
  for (const Step &step : *steps)
    if (std::string objection = objectionToStep(step.pipeline); !objection.empty())
      return objection;
  return {};
}

/// As it will stand among the pass's options.
static std::string optionText(Attribute value) {
  if (auto text = dyn_cast<StringAttr>(value))
    return text.str();
  if (auto list = dyn_cast<ArrayAttr>(value))
    return llvm::join(llvm::map_range(list, optionText), ",");
  std::string text;
  llvm::raw_string_ostream os(text);
  value.print(os, /*elideType=*/true);
  return text;
}

llvm::Error vetScripts(ModuleOp module) {
  if (Operation *op = findOp(module, [](Operation *each) {
        return each->getName().getStringRef() == "transform.lockstep.map_intrinsic";
      }))
    return makeProblem(ProblemKind::BadInput,
                       "a case's script may not read a file of declarations; if you trust it, "
                       "check the .mlir file itself with --pipeline",
                       op);
  SmallVector<Operation *> applications;
  module.walk([&](Operation *op) {
    if (op->getName().getStringRef() == "transform.apply_registered_pass")
      applications.push_back(op);
  });
  for (Operation *op : applications) {
    std::string pass = optionText(op->getAttr("pass_name")) + "{";
    if (auto options = op->getAttrOfType<DictionaryAttr>("options"))
      for (NamedAttribute option : options)
        pass += option.getName().str() + "=" + optionText(option.getValue()) + " ";
    if (std::string objection = objectionTo(pass + "}"); !objection.empty())
      return makeProblem(ProblemKind::BadInput,
                         "a case's script may not apply this pass: " + objection +
                             "; if you trust it, check the .mlir file itself with --pipeline",
                         op);
  }
  return llvm::Error::success();
}

bool holdsScript(ModuleOp module) {
  auto isScript = [](Operation *op) { return op->getName().getDialectNamespace() == "transform"; };
  return findOp(module, isScript) != nullptr;
}

void confineProcess() {
  rlimit none{0, 0};
  if (setrlimit(RLIMIT_NOFILE, &none) != 0)
    llvm::report_fatal_error("cannot confine the passes");
}

} // namespace lockstep
