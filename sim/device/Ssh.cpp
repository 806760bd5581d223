#include "sim/device/Ssh.h"

#include "semantics/ir/Files.h"
#include "semantics/ir/Process.h"

#include "llvm/Support/Regex.h"

namespace lockstep::device {

using llvm::StringRef;

/// The same for every run, and one line with no quote or escape that a login shell could take for
/// its own. The archives pass through standard input and output. A beat on standard error fails
/// once the link is gone, and then ends the run.
static constexpr llvm::StringLiteral remoteCommand =
    R"(sh -c 'd=$(mktemp -d) || exit 2; clean() { cd /; rm -rf "$d"; }; trap clean EXIT; )"
    R"(trap "exit 2" HUP INT TERM PIPE; cd "$d" && tar -xf - || exit 2; )"
    R"((trap "" PIPE; while sleep 1 2>&-; do echo >&2 || kill 0; done) >/dev/null & beat=$!; )"
    R"(sh ./run >said 2>&1; code=$?; kill $beat; )"
    R"(if [ -f result/result.json ]; then echo; echo lockstep-result; tar -cf - result; )"
    R"(else cat said >&2; exit $code; fi')";

/// Its arguments are the folder, ssh, the address and the command. What a login shell prints comes
/// before the archive.
static constexpr llvm::StringLiteral localCommand =
    R"(tar -C "$1" -cf - . 2>/dev/null | "$2" -T -o BatchMode=yes -o ConnectTimeout=20 )"
    R"(-o ServerAliveInterval=10 -- "$3" "$4" >"$1.reply" && )"
    R"(LC_ALL=C sed '1,/^lockstep-result$/d' "$1.reply" | tar -C "$1" -xf - result)";

llvm::Error checkAddress(StringRef address) {
  static const llvm::Regex pattern(
      "^ssh://([[:alnum:]_][[:alnum:]_.-]*@)?"
      "([[:alnum:]_][[:alnum:]_.-]*|\\[[[:xdigit:]:.]+\\])(:[0-9]+)?$");
  if (pattern.match(address))
    return llvm::Error::success();
  return makeProblem(ProblemKind::BadInput,
                     "'--device' needs ssh://HOST or ssh://USER@HOST:PORT, found '" + address +
                         "'");
}

llvm::Error runBundle(StringRef address, StringRef folder, const Deadline &deadline) {
  auto ssh = findProgram({"ssh"}, "openssh-client");
  if (!ssh)
    return ssh.takeError();
  auto finished = runCommand({{"/bin/sh", "-c", localCommand.str(), "sh", folder.str(), *ssh,
                               address.str(), remoteCommand.str()},
                              "",
                              deadline});
  if (!finished) {
    Problem problem = takeProblem(finished.takeError());
    return makeProblem(problem.kind, problem.kind == ProblemKind::Limit
                                         ? address + " did not finish in time; raise --timeout"
                                         : llvm::Twine(problem.message));
  }
  if (finished->exitCode == 0)
    return llvm::Error::success();
  llvm::SmallVector<StringRef> lines;
  for (StringRef line : llvm::split(finished->output, '\n'))
    if (std::ignore = line.consume_front("run: error: "); !line.trim().empty())
      lines.push_back(line.trim());
  if (lines.empty())
    lines.emplace_back("no cause was given");
  constexpr int sshFailed = 255;
  return makeProblem(ProblemKind::Unavailable,
                     (finished->exitCode == sshFailed
                          ? "the link to " + address + " could not be made, or was dropped: "
                          : address + " cannot run it: ") +
                         llvm::join(llvm::ArrayRef(lines).take_back(5), "; "));
}

} // namespace lockstep::device
