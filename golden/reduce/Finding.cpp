#include "golden/reduce/Finding.h"

#include "semantics/ir/Files.h"
#include "semantics/ir/Isolated.h"
#include "semantics/ir/Temporary.h"

#include <fcntl.h>
#include <unistd.h>

using llvm::StringRef;

namespace lockstep::reduce {

/// They cross from the child in this order, each ended by a zero byte.
static constexpr std::array textFields = {&Finding::kind, &Finding::status, &Finding::path,
                                          &Finding::pass, &Finding::cause,  &Finding::explanation};

/// Places, numbers, names and types change as a program shrinks. Plain words do not.
static std::string gistOf(StringRef message) {
  constexpr size_t mostWords = 8;
  llvm::SmallVector<StringRef> words;
  for (StringRef word : llvm::split(message.take_until([](char c) { return c == '\n'; }), ' ')) {
    word = word.trim("(),;");
    if (!word.empty() && llvm::all_of(word, llvm::isAlpha) && words.size() < mostWords)
      words.push_back(word);
  }
  return llvm::join(words, " ");
}

Finding Finding::of(const Report &report) {
  Finding found{.sourceRan = !report.inputSets.empty(), .exitCode = report.exitCode};
  if (auto full = llvm::find_if(report.errors, meansFullDisk); full != report.errors.end())
    return {.explanation = *full, .exitCode = ExitCode::BadInput};
  const PathReport *worst = nullptr;
  for (const PathReport &path : report.paths)
    if (path.outcome.status > (worst ? worst->outcome.status : Status::Inconclusive))
      worst = &path;
  const std::optional<Blame> &blame = report.blame;
  if (!blame && !worst) {
    found.explanation = report.errors.empty() ? report.reason : report.errors.front();
    return found;
  }

  // The blame for a fault in Lockstep says no more than which pass was running.
  const Outcome &outcome =
      blame && (!blame->path.empty() || !worst) ? blame->outcome : worst->outcome;
  found.status = nameOf(outcome.status);
  found.kind = outcome.status == Status::Error ? "refusal" : found.status;
  found.path = worst ? worst->name : "";
  if (blame) {
    found.kind = nameOf(blame->kind);
    found.path = blame->path.empty() ? found.path : blame->path;
    found.pass = blame->pass.empty() ? llvm::join(llvm::make_second_range(blame->candidates), ",")
                                     : blame->pass;
    if (!blame->intrinsic.empty())
      found.cause = blame->intrinsic;
  }
  StringRef message = outcome.reason.empty() ? report.reason : outcome.reason;
  message.consume_front(outcome.location);
  if (found.cause.empty() && !outcome.difference && !found.is(BlameKind::WrongResult) &&
      !found.is(BlameKind::Hang))
    found.cause = outcome.op + ": " + gistOf(message);
  return found;
}

Finding Finding::inChild(llvm::function_ref<Report()> check, StringRef scratch,
                         const Deadline &deadline) {
  std::string temporary = joinPath(scratch, "temporary");
  std::ignore = llvm::sys::fs::create_directories(temporary);
  auto answer = runIsolated(
      [&] {
        setenv("TMPDIR", temporary.c_str(), /*replace=*/1);
        // Hundreds of trials may each have last words.
        int nowhere = open("/dev/null", O_WRONLY);
        dup2(nowhere, STDOUT_FILENO);
        dup2(nowhere, STDERR_FILENO);
        Finding found = of(check());
        std::string text = {static_cast<char>(found.sourceRan), static_cast<char>(found.exitCode)};
        for (auto field : textFields)
          text.append(StringRef(found.*field).split('\0').first).push_back('\0');
        return text;
      },
      deadline);
  removeAll(temporary);
  if (!answer) {
    Problem problem = takeProblem(answer.takeError());
    if (problem.kind == ProblemKind::Crash)
      return {.kind = death.str(), .cause = problem.message};
    return {.explanation = "the check " + problem.message, .exitCode = ExitCode::Finding};
  }
  Finding found{.sourceRan = (*answer)[0] != 0, .exitCode = static_cast<ExitCode>((*answer)[1])};
  StringRef rest = StringRef(*answer).drop_front(2);
  for (auto field : textFields) {
    found.*field = rest.split('\0').first;
    rest = rest.split('\0').second;
  }
  return found;
}

bool Finding::repeats(const Finding &original) const {
  // Fewer suspects are a sharper blame, not another one.
  bool samePass = pass == original.pass ||
                  (!pass.empty() && llvm::all_of(llvm::split(pass, ','), [&](StringRef suspect) {
                    return llvm::is_contained(llvm::split(original.pass, ','), suspect);
                  }));
  return samePass && (sourceRan || !original.sourceRan) &&
         std::tie(kind, status, path, cause) ==
             std::tie(original.kind, original.status, original.path, original.cause);
}

std::string Finding::describe() const {
  std::string text = kind == death ? "crash" : kind;
  if (!pass.empty())
    text += " in '" + pass + "'";
  return path.empty() || path == pipelinePath ? text : text + " on " + path;
}

} // namespace lockstep::reduce
