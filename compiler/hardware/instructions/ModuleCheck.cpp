#include "compiler/hardware/instructions/ModuleCheck.h"

#include "compiler/hardware/verilog/Datapath.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/Process.h"
#include "semantics/ir/Sorting.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Regex.h"

using namespace mlir;

namespace lockstep::hardware {

static constexpr StringLiteral probeFile = "lockstep_probe.sv";
/// The clock and the enable come before the operands.
static constexpr size_t controlPorts = 2;

namespace {

/// One of Verilator's errors or warnings.
struct Complaint {
  bool isError = false;
  StringRef code, file, place, message;
  size_t line = 0;
};

} // namespace

static SmallVector<int64_t> allPortBits(const ModuleUse &use) {
  SmallVector<int64_t> bits(controlPorts, 1);
  llvm::append_range(bits, use.portBits);
  return bits;
}

/// Line 1 has the instance, and each port a line after it, so that a complaint tells its port.
static std::string probeFor(const ModuleUse &use) {
  SmallVector<int64_t> bits = allPortBits(use);
  SmallVector<std::string> ports;
  SmallVector<std::string> pins;
  for (auto [number, width] : llvm::enumerate(bits)) {
    ports.push_back(text("{0} {1} p{2}", number + 1 < bits.size() ? "input" : "output",
                         logicType(width), number));
    pins.push_back(text("p{0}", number));
  }
  return text("module lockstep_probe ({0}); {1} u_copy (\n{2});\nendmodule\n",
              llvm::join(ports, ", "), use.name, llvm::join(pins, ",\n"));
}

static std::string copyName(size_t source) { return text("source_{0}.sv", source); }

static SmallVector<Complaint> complaintsIn(StringRef output) {
  llvm::Regex form("^%(Error|Warning)-?([A-Z0-9_]*): (([^: ]+):(([0-9]+):[0-9]+): )?(.*)$");
  SmallVector<Complaint> all;
  for (StringRef line : llvm::split(output, '\n'))
    if (SmallVector<StringRef> parts; form.match(line, &parts)) {
      all.push_back({parts[1] == "Error", parts[2], parts[4], parts[5], parts[7]});
      parts[6].getAsInteger(10, all.back().line);
    }
  return all;
}

static std::string roleOf(size_t port, size_t ports) {
  if (port < controlPorts)
    return port == 0 ? "the clock" : "the enable";
  return port + 1 == ports ? "the result" : text("operand {0}", port - controlPorts);
}

/// What a complaint about the probe says of the module's ports. Empty if nothing.
static std::string faultOfPorts(const Complaint &complaint, const ModuleUse &use) {
  SmallVector<int64_t> bits = allPortBits(use);
  if (complaint.code == "PINMISSING" || complaint.code == "PINNOTFOUND")
    return text("has too {0} ports; it needs {1}: the clock, the enable, one for each operand, and "
                "the result",
                complaint.code == "PINMISSING" ? "many" : "few", bits.size());
  if (complaint.code == "UNDRIVEN")
    return text("needs port {0}, the result, to be an output", bits.size());
  size_t port = complaint.line - 2;
  if (port >= bits.size())
    return complaint.isError ? "cannot be instantiated: " + complaint.message.str() : "";
  std::string named = text("port {0}, {1},", port + 1, roleOf(port, bits.size()));
  if (complaint.code == "ASSIGNIN")
    return text("needs {0} to be an input", named);
  if (SmallVector<StringRef> found;
      complaint.code.starts_with("WIDTH") &&
      llvm::Regex("connection ('.*') expects ([0-9]+) bits").match(complaint.message, &found))
    return text("needs {0} to be of width {1}, and {2} is of width {3}", named, bits[port],
                found[1], found[2]);
  if (complaint.isError || complaint.code.starts_with("WIDTH"))
    return text("needs {0} to be one packed vector of width {1}", named, bits[port]);
  return "";
}

static std::string faultOfSource(const Complaint &complaint) {
  if (complaint.code == "NEEDTIMINGOPT")
    return "a module is simulated by its clock alone; drop this delay or wait";
  if (complaint.message.contains("include file"))
    return "an included file is not copied; list it in 'lockstep.source' in place of this line";
  return "Verilator refuses this: " + complaint.message.str();
}

static llvm::Error judge(const CommandResult &result, const ModuleUse &use) {
  SmallVector<Complaint> complaints = complaintsIn(result.output);
  // A wrong count of ports explains the other complaints.
  sortStably(complaints, [](const Complaint &a, const Complaint &b) {
    return a.code.starts_with("PIN") && !b.code.starts_with("PIN");
  });
  for (const Complaint &complaint : complaints) {
    if (std::string fault = complaint.file == probeFile ? faultOfPorts(complaint, use) : "";
        !fault.empty())
      return makeProblem(ProblemKind::BadInput, text("the module '{0}' {1}", use.name, fault),
                         use.declared);
    for (auto [number, source] : llvm::enumerate(use.sources))
      if (complaint.isError && complaint.file == copyName(number))
        return makeProblem(ProblemKind::BadInput, faultOfSource(complaint),
                           source.path + ":" + complaint.place.str());
  }
  if (result.exitCode == 0)
    return llvm::Error::success();
  const auto *error = llvm::find_if(complaints, [](const Complaint &one) { return one.isError; });
  return makeProblem(ProblemKind::BadInput,
                     text("Verilator refuses the module '{0}': {1}", use.name,
                          error == complaints.end() ? StringRef(result.output).trim().take_back(200)
                                                    : error->message),
                     use.declared);
}

llvm::Error checkModule(const ModuleUse &use) {
  auto verilator = llvm::sys::findProgramByName("verilator");
  if (!verilator)
    return llvm::Error::success();
  auto scratch = ScratchFolder::create();
  if (!scratch)
    return scratch.takeError();
  if (llvm::Error error = writeFile(joinPath(scratch->path(), probeFile), probeFor(use)))
    return error;
  constexpr double mostSeconds = 120;
  Command command{{*verilator, "--lint-only", "-Wno-fatal", "-Wwarn-UNDRIVEN", "--top-module",
                   "lockstep_probe", probeFile.str()},
                  scratch->path().str(),
                  secondsFromNow(mostSeconds)};
  // Copies, so that what is checked is what the folder gets, and no path is Verilator's to read.
  for (auto [number, source] : llvm::enumerate(use.sources)) {
    command.arguments.push_back(copyName(number));
    if (llvm::Error error = writeFile(joinPath(scratch->path(), copyName(number)), source.text))
      return error;
  }
  auto result = runCommand(command);
  return result ? judge(*result, use) : result.takeError();
}

} // namespace lockstep::hardware
