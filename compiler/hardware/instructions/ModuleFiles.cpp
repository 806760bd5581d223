#include "compiler/hardware/instructions/ModuleFiles.h"

#include "compiler/hardware/instructions/Instruction.h"
#include "compiler/hardware/instructions/ModuleCheck.h"
#include "compiler/hardware/verilog/Datapath.h"
#include "compiler/intrinsics/declarations/Library.h"
#include "semantics/ir/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

#include <set>

using namespace mlir;
using lockstep::dataflow::InstructionOp;
using lockstep::intrinsics::Declaration;

namespace lockstep::hardware {

static bool isInName(char c) { return llvm::isAlnum(c) || c == '_' || c == '$'; }

/// The names that share one space with those of modules. Comments and strings are skipped.
static SmallVector<StringRef> definedNames(StringRef rest) {
  SmallVector<StringRef> names;
  for (bool isNext = false; !rest.empty();) {
    if (rest.consume_front("//")) {
      rest = rest.split('\n').second;
    } else if (rest.consume_front("/*")) {
      rest = rest.split("*/").second;
    } else if (rest.consume_front("\"")) {
      while (!rest.empty() && !rest.consume_front("\""))
        rest = rest.substr(rest.front() == '\\' ? 2 : 1);
    } else if (StringRef word = rest.take_while(isInName); word.empty()) {
      rest = rest.drop_front();
    } else {
      rest = rest.drop_front(word.size());
      if (word == "automatic" || word == "static")
        continue;
      if (isNext)
        names.push_back(word);
      isNext = word == "module" || word == "macromodule" || word == "package";
    }
  }
  return names;
}

static llvm::Expected<const Declaration *> declarationOf(InstructionOp call,
                                                         const intrinsics::Library &library) {
  auto digest = call->getAttrOfType<StringAttr>(declarationAttribute);
  bool isNamed = false;
  for (const Declaration &declaration : library.declarations()) {
    if (declaration.kind != Declaration::Module ||
        func::FuncOp(declaration.implementation).getName() != call.getName())
      continue;
    isNamed = true;
    if ((!digest || digest == declaration.digest) &&
        std::cmp_equal(declaration.latency, call.getLatency()) &&
        declaration.cost.toAttribute(call.getContext()) ==
            Resources::of(call.getCost()).toAttribute(call.getContext()))
      return &declaration;
  }
  return makeProblem(
      ProblemKind::BadInput,
      isNamed ? text("the meaning, latency or cost of the module '{0}' has changed since this form "
                     "was planned; compile the source program again",
                     call.getName())
              : text("this form uses the module '{0}'; give the file that declares it with "
                     "--intrinsics",
                     call.getName()),
      call);
}

namespace {

class Collector {
public:
  explicit Collector(const FileTexts &files) {
    for (const auto &[path, contents] : files)
      ours.insert(llvm::sys::path::stem(path));
  }

  llvm::Error add(InstructionOp call, const Declaration &declaration) {
    ModuleUse use{call.getName().str(), declaration.implementation};
    for (Type type : llvm::concat<Type>(call->getOperandTypes(), call->getResultTypes()))
      use.portBits.push_back(dataflow::tokenBits(type) / static_cast<int64_t>(call.getCopies()));
    if (!checked.insert({use.name, use.portBits}).second)
      return llvm::Error::success();
    if (use.name.empty() || !llvm::all_of(use.name, isInName) ||
        (!llvm::isAlpha(use.name.front()) && use.name.front() != '_'))
      return makeProblem(ProblemKind::BadInput,
                         "a module needs a name of letters, digits and underscores; rename it",
                         use.declared);
    for (const std::string &path : declaration.sources) {
      if (llvm::Error error = read(path))
        return error;
      use.sources.push_back(sources[path]);
    }
    if (!llvm::is_contained(declaration.sources, homes.lookup(use.name)))
      return makeProblem(
          ProblemKind::BadInput,
          text("there is no module '{0}' in {1}; give the function the module's name", use.name,
               llvm::join(declaration.sources, " or ")),
          use.declared);
    return checkModule(use);
  }

  /// Sorted by name they come in the order given, as packages need, and after ours, which their
  /// directives then leave alone.
  void moveInto(FileTexts &files) {
    size_t digits = std::to_string(sources.size()).size();
    for (auto [number, entry] : llvm::enumerate(sources)) {
      std::string count = std::to_string(number + 1);
      count.insert(0, digits - count.size(), '0');
      files[text("rtl/user_{0}_{1}.sv", count,
                 UniqueNames().take(llvm::sys::path::stem(entry.first)))] =
          "/* verilator lint_off DECLFILENAME */ " + entry.second.text;
    }
  }

private:
  llvm::Error read(const std::string &path) {
    if (sources.contains(path))
      return llvm::Error::success();
    auto file = readFile(path);
    if (!file)
      return file.takeError();
    StringRef contents = (*file)->getBuffer();
    contents.consume_front("\xEF\xBB\xBF");
    for (StringRef name : definedNames(contents)) {
      if (name.starts_with("lockstep_") || ours.contains(name))
        return makeProblem(ProblemKind::BadInput,
                           text("the name '{0}' is kept for the generated design; rename it", name),
                           path);
      if (const std::string &home = homes.try_emplace(name, path).first->second; home != path)
        return makeProblem(ProblemKind::BadInput,
                           text("'{0}' is defined in {1} too; rename one of them", name, home),
                           path);
    }
    sources[path] = {path, contents.str()};
    return llvm::Error::success();
  }

  llvm::StringSet<> ours;
  llvm::StringMap<std::string> homes; ///< From a name to the file that defines it.
  llvm::MapVector<StringRef, ModuleSource> sources;
  std::set<std::pair<std::string, SmallVector<int64_t>>> checked;
};

} // namespace

llvm::Error addModuleFiles(ModuleOp module, ArrayRef<std::string> intrinsics, FileTexts &files) {
  SmallVector<InstructionOp> calls = collect<InstructionOp>(module);
  if (calls.empty())
    return llvm::Error::success();
  auto library = intrinsics::Library::loadFor(module, intrinsics);
  if (!library)
    return library.takeError();
  Collector collector(files);
  for (InstructionOp call : calls) {
    auto declaration = declarationOf(call, *library);
    if (llvm::Error error =
            declaration ? collector.add(call, **declaration) : declaration.takeError())
      return error;
  }
  collector.moveInto(files);
  return llvm::Error::success();
}

} // namespace lockstep::hardware
