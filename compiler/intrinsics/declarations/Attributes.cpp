#include "compiler/intrinsics/declarations/Attributes.h"

#include "compiler/Rewriting.h"
#include "compiler/Target.h"
#include "compiler/intrinsics/declarations/LlvmCalls.h"
#include "semantics/ir/Files.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using llvm::formatv;

namespace lockstep::intrinsics {

static constexpr int64_t newestFormat = 1;
static constexpr int64_t longestLatency = 1000;
static constexpr int64_t largestAlignment = 4096;

llvm::Error badDeclaration(func::FuncOp function, const Twine &text) {
  return makeProblem(ProblemKind::BadInput, "'" + function.getName() + "' " + text,
                     describeLocation(function.getLoc()));
}

static llvm::Error checkNames(func::FuncOp function, ArrayRef<NamedAttribute> attributes,
                              StringRef holder, ArrayRef<StringRef> known) {
  for (NamedAttribute attribute : attributes)
    if (StringRef name = attribute.getName();
        name.consume_front("lockstep.") && !llvm::is_contained(known, name))
      return badDeclaration(
          function, formatv("has 'lockstep.{0}' on {1}, which takes {2}", name, holder,
                            known.empty() ? "no such attribute"
                                          : "lockstep." + llvm::join(known, ", lockstep.")));
  return llvm::Error::success();
}

static llvm::Error checkNames(func::FuncOp function) {
  bool isMeaning = function->hasAttr(intrinsicAttribute);
  SmallVector<StringRef> onFunction;
  SmallVector<StringRef> onArgument;
  if (isMeaning) {
    onFunction = {"intrinsic", "reset", "reorders", "remainder", "targets", "features"};
    onArgument = {"space", "alignment", "strides", "range", "load"};
  } else if (function.isExternal()) {
    onFunction = {"source", "flags", "latency", "cost"};
  }
  for (unsigned position : llvm::seq(function.getNumArguments()))
    if (llvm::Error error = checkNames(
            function,
            function.getArgAttrs() ? function_interface_impl::getArgAttrs(function, position)
                                   : ArrayRef<NamedAttribute>(),
            isMeaning ? "an argument" : "an argument of a function that is no meaning", onArgument))
      return error;
  return checkNames(function, function->getAttrs(),
                    isMeaning               ? "a meaning"
                    : function.isExternal() ? "a function without a body"
                                            : "a function with a body and no 'lockstep.intrinsic'",
                    onFunction);
}

static std::optional<int64_t> integerIn(Attribute attribute, Interval allowed) {
  auto integer = dyn_cast_if_present<IntegerAttr>(attribute);
  std::optional<int64_t> value = integer ? integer.getValue().trySExtValue() : std::nullopt;
  return value && allowed.holds({*value, *value}) ? value : std::nullopt;
}

llvm::Error checkAttributeNames(ModuleOp module) {
  if (Attribute format = module->getAttr("lockstep.format");
      format && !integerIn(format, {1, newestFormat}))
    return makeProblem(ProblemKind::BadInput,
                       formatv("these declarations have format {0}, and this Lockstep reads {1}",
                               format, newestFormat),
                       describeLocation(module.getLoc()));
  for (auto function : module.getOps<func::FuncOp>())
    if (llvm::Error error = checkNames(function))
      return error;
  return llvm::Error::success();
}

/// One string, or a list of them.
static llvm::Error readStrings(func::FuncOp function, StringRef name,
                               std::vector<std::string> &strings) {
  Attribute given = function->getAttr(name);
  if (!given)
    return llvm::Error::success();
  auto list = dyn_cast<ArrayAttr>(given);
  for (Attribute item : list ? list.getValue() : ArrayRef(given)) {
    if (!isa<StringAttr>(item))
      return badDeclaration(function, "needs a string or a list of strings for '" + name + "'");
    strings.push_back(cast<StringAttr>(item).str());
  }
  return llvm::Error::success();
}

static llvm::Expected<Declaration *> helperOf(const Declaration &user, Attribute reference,
                                              StringRef role, ArrayRef<Declaration *> siblings) {
  auto symbol = dyn_cast<FlatSymbolRefAttr>(reference);
  for (Declaration *helper : siblings) {
    if (!symbol || helper->name != symbol.getValue() || helper == &user)
      continue;
    helper->isHelper = true;
    return helper;
  }
  return badDeclaration(user.meaning,
                        formatv("has {0} for its {1}; name another function of this file that has "
                                "'lockstep.intrinsic'",
                                reference, role));
}

static llvm::Error readOperand(Declaration &declaration, unsigned position,
                               ArrayRef<Declaration *> siblings) {
  func::FuncOp meaning = declaration.meaning;
  Operand &operand = declaration.operands.emplace_back();
  operand.type = meaning.getArgumentTypes()[position];
  auto wrong = [&](const Twine &what) {
    return badDeclaration(meaning, "needs, on argument " + Twine(position) + ", " + what);
  };
  if (Attribute given = meaning.getArgAttr(position, "lockstep.alignment")) {
    operand.alignment = integerIn(given, {1, largestAlignment}).value_or(0);
    if (!llvm::isPowerOf2_64(operand.alignment) || !isa<TensorType>(operand.type))
      return wrong(formatv("a tensor, and for 'lockstep.alignment' a power of two of at most {0}",
                           largestAlignment));
  }
  if (Attribute given = meaning.getArgAttr(position, "lockstep.range")) {
    auto ends = dyn_cast<ArrayAttr>(given);
    Interval any{-largestNumber, largestNumber};
    std::optional<int64_t> low = ends && ends.size() == 2 ? integerIn(ends[0], any) : std::nullopt;
    std::optional<int64_t> high = low ? integerIn(ends[1], {*low, any.high}) : std::nullopt;
    if (!low || !high || !operand.type.isIntOrIndex())
      return wrong("an integer, and for 'lockstep.range' its [lowest, highest] value");
    operand.range = {*low, *high};
  }
  if (Attribute given = meaning.getArgAttr(position, "lockstep.load")) {
    auto load = helperOf(declaration, given, "load", siblings);
    if (!load)
      return load.takeError();
    operand.load = *load;
    if (operand.load->resultType() != operand.type)
      return wrong(formatv("a load that gives {0}, but '{1}' gives {2}", operand.type,
                           operand.load->name, operand.load->resultType()));
  }
  return llvm::Error::success();
}

static llvm::Error readModuleFigures(Declaration &declaration) {
  func::FuncOp function = declaration.implementation;
  std::optional<int64_t> latency =
      integerIn(function->getAttr("lockstep.latency"), {0, longestLatency});
  if (!latency)
    return badDeclaration(function, formatv("is a SystemVerilog module, so it needs "
                                            "'lockstep.latency': its cycles, from 0 to {0}",
                                            longestLatency));
  declaration.latency = *latency;
  Attribute given = function->getAttr("lockstep.cost");
  auto cost = dyn_cast_if_present<DictionaryAttr>(given);
  auto isAmount = [](NamedAttribute amount) {
    return integerIn(amount.getValue(), {0, largestNumber}) &&
           llvm::any_of(resourceKinds,
                        [&](const ResourceKind &kind) { return kind.key == amount.getName(); });
  };
  if (given && (!cost || !llvm::all_of(cost, isAmount)))
    return badDeclaration(function, "needs for 'lockstep.cost' counts of dsp, lut, ff, bram or "
                                    "uram, such as {dsp = 4, lut = 90}");
  declaration.cost = Resources::of(cost);
  return llvm::Error::success();
}

static llvm::Error readSources(Declaration &declaration, StringRef folder) {
  func::FuncOp function = declaration.implementation;
  if (llvm::Error error = readStrings(function, "lockstep.source", declaration.sources))
    return error;
  if (llvm::Error error = readStrings(function, "lockstep.flags", declaration.flags))
    return error;
  std::array<bool, 2> hasLanguage{};
  auto &[hasC, hasVerilog] = hasLanguage;
  for (std::string &source : declaration.sources) {
    SmallString<128> path(
        llvm::sys::path::is_absolute(source) || folder.empty() ? source : joinPath(folder, source));
    if (llvm::sys::fs::make_absolute(path) || !llvm::sys::fs::is_regular_file(path))
      return badDeclaration(function,
                            "has the source '" + source + "', but there is no file " + path);
    hasC |= path.ends_with(".c");
    hasVerilog |= path.ends_with(".sv") || path.ends_with(".v");
    source = path.str();
  }
  if (!function->hasAttr("lockstep.source") && !function->hasAttr("lockstep.latency")) {
    declaration.kind = Declaration::Linked;
    return llvm::Error::success();
  }
  if (hasC == hasVerilog)
    return badDeclaration(function, "has no body, so it needs 'lockstep.source': either .c files "
                                    "or .sv files");
  declaration.kind = hasC ? Declaration::C : Declaration::Module;
  for (StringRef name : {"lockstep.latency", "lockstep.cost", "lockstep.flags"})
    if (function->hasAttr(name) && hasC != (name == "lockstep.flags"))
      return badDeclaration(function, "is " + Twine(hasC ? "a C function" : "a module") +
                                          ", which takes no '" + name + "'");
  return hasC ? llvm::Error::success() : readModuleFigures(declaration);
}

/// The function to which `function` hands its arguments, if that is all that it does.
static func::FuncOp forwardedBy(func::FuncOp function) {
  auto call = function.isExternal() ? nullptr : dyn_cast<func::CallOp>(function.front().front());
  if (!call || !isa<func::ReturnOp>(call->getNextNode()) ||
      !llvm::equal(call.getOperands(), function.getArguments()) ||
      !llvm::equal(call.getResults(), call->getNextNode()->getOperands()))
    return nullptr;
  return SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(call, call.getCalleeAttr());
}

static llvm::Error readImplementation(Declaration &declaration, StringRef folder) {
  func::FuncOp meaning = declaration.meaning;
  Attribute given = meaning->getAttr(intrinsicAttribute);
  if (isa<UnitAttr>(given))
    return llvm::Error::success();
  auto symbol = dyn_cast<FlatSymbolRefAttr>(given);
  auto function =
      symbol ? SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(meaning, symbol) : nullptr;
  if (!function || function->hasAttr(intrinsicAttribute))
    return badDeclaration(meaning, formatv("has {0} for its implementation; name a 'func.func' of "
                                           "this file that is no meaning, or leave the value out",
                                           given));
  func::FuncOp target = forwardedBy(function);
  declaration.implementation = target && target.isExternal() ? target : function;
  if (declaration.implementation.isExternal())
    return readSources(declaration, folder);
  declaration.kind = Declaration::Ir;
  if (Operation *call = findOp(function, llvm::IsaPred<CallOpInterface>))
    return makeProblem(ProblemKind::BadInput,
                       "this call cannot be inlined into '" + function.getName() +
                           "'; a C function or a module must be the whole implementation",
                       describeLocation(call->getLoc()));
  return checkLlvmCalls(declaration);
}

static llvm::Error readTargets(Declaration &declaration) {
  func::FuncOp meaning = declaration.meaning;
  if (llvm::Error error = readStrings(meaning, "lockstep.targets", declaration.targets))
    return error;
  auto names = llvm::map_to_vector(allTargets(), [](const Target *own) { return own->name(); });
  for (const std::string &target : declaration.targets)
    if (!findTarget(target))
      return badDeclaration(meaning, "is for '" + target + "', which is no target; there are " +
                                         llvm::join(names, ", "));
  if (llvm::Error error = readStrings(meaning, "lockstep.features", declaration.features))
    return error;
  for (std::string &feature : declaration.features)
    feature = StringRef(feature).ltrim('+').str();
  return llvm::Error::success();
}

llvm::Error readAttributes(Declaration &declaration, ArrayRef<Declaration *> siblings,
                           StringRef folder) {
  func::FuncOp meaning = declaration.meaning;
  for (unsigned position : llvm::seq(meaning.getNumArguments()))
    if (llvm::Error error = readOperand(declaration, position, siblings))
      return error;
  if (Attribute given = meaning->getAttr("lockstep.reset")) {
    auto reset = helperOf(declaration, given, "reset", siblings);
    if (!reset)
      return reset.takeError();
    declaration.reset = *reset;
  }
  if (Attribute given = meaning->getAttr("lockstep.reorders")) {
    if (!isa<UnitAttr, BoolAttr>(given))
      return badDeclaration(meaning, "needs no value for 'lockstep.reorders'");
    declaration.reorders = isa<UnitAttr>(given) || cast<BoolAttr>(given).getValue();
  }
  if (Attribute given = meaning->getAttr("lockstep.remainder")) {
    auto choice = dyn_cast<StringAttr>(given);
    if (!choice || (choice != "peel" && choice != "pad"))
      return badDeclaration(meaning, R"(needs "pad" or "peel" for 'lockstep.remainder')");
    declaration.peels = choice == "peel";
  }
  if (llvm::Error error = readTargets(declaration))
    return error;
  return readImplementation(declaration, folder);
}

} // namespace lockstep::intrinsics
