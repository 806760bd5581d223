#include "golden/batch/Batch.h"

#include "golden/batch/Journal.h"
#include "semantics/ir/Isolated.h"
#include "semantics/ir/Json.h"

#include "llvm/Support/Threading.h"

#include <list>
#include <poll.h>

namespace lockstep {

namespace json = llvm::json;
using llvm::StringRef;

namespace {

struct Shard {
  size_t first = 0, step = 1;
};

/// Starts jobs, and holds the results that come before their turn.
class Workshop {
public:
  Workshop(const Batch &batch, BatchJournal &journal, bool identifies)
      : batch(batch), journal(journal), identifies(identifies) {}

  size_t busy() const { return running.size(); }
  size_t held() const { return results.size(); }

  llvm::Error start(size_t job) {
    std::string identity = identifies ? batch.identify(job) : "";
    if (std::optional<json::Value> known = journal.take(identity)) {
      results.try_emplace(job, std::move(*known));
      return llvm::Error::success();
    }
    auto child = IsolatedWork::start([&] { return llvm::formatv("{0}", answerOf(job)).str(); });
    if (child)
      running.push_back({job, std::move(identity), std::move(*child)});
    return child.takeError();
  }

  /// Until at least one job has ended.
  llvm::Error wait() {
    std::vector<pollfd> pipes;
    for (const Running &each : running)
      pipes.push_back({.fd = each.child.pipe(), .events = POLLIN});
    poll(pipes.data(), pipes.size(), /*timeout=*/-1);
    auto next = running.begin();
    for (const pollfd &pipe : pipes) {
      auto each = next++;
      if (pipe.revents == 0)
        continue;
      if (llvm::Error error = collect(*each))
        return error;
      running.erase(each);
    }
    return llvm::Error::success();
  }

  bool has(size_t job) const { return results.contains(job); }

  void handOver(size_t job) {
    auto result = std::move(results.extract(job).mapped());
    if (const Problem *death = std::get_if<Problem>(&result))
      batch.take(job, llvm::make_error<Problem>(*death));
    else
      batch.take(job, std::get<json::Value>(std::move(result)));
  }

private:
  struct Running {
    size_t job;
    std::string identity;
    IsolatedWork child;
  };

  json::Value answerOf(size_t job) const {
    auto result = batch.work(job);
    if (result)
      return json::Object{{"result", std::move(*result)}};
    Problem problem = takeProblem(result.takeError());
    return json::Object{{"kind", static_cast<int>(problem.kind)},
                        {"message", asJsonText(problem.message)},
                        {"location", asJsonText(problem.location)}};
  }

  llvm::Error collect(Running &ended) {
    auto text = ended.child.finish({});
    auto answer = text ? json::parse(*text) : text.takeError();
    if (!answer) {
      results.try_emplace(ended.job, takeProblem(answer.takeError()));
      return llvm::Error::success();
    }
    const json::Object &fields = *answer->getAsObject();
    const json::Value *result = fields.get("result");
    if (!result)
      return makeProblem(static_cast<ProblemKind>(fields.getInteger("kind").value_or(0)),
                         fields.getString("message").value_or(""),
                         fields.getString("location").value_or(""));
    results.try_emplace(ended.job, *result);
    return journal.add(ended.identity, *result);
  }

  const Batch &batch;
  BatchJournal &journal;
  bool identifies;
  std::list<Running> running;
  std::map<size_t, std::variant<json::Value, Problem>> results;
};

} // namespace

static llvm::Expected<Shard> parseShard(StringRef text) {
  Shard shard;
  auto [first, step] = text.split('/');
  if (text.empty() || (!first.getAsInteger(10, shard.first) && !step.getAsInteger(10, shard.step) &&
                       shard.first < shard.step && shard.step <= INT32_MAX))
    return shard;
  return makeProblem(ProblemKind::BadInput,
                     "'--shard' needs K/N, with K from 0 and below N, found '" + text + "'");
}

llvm::Error Batch::run(const BatchOptions &options) const {
  auto shard = parseShard(options.shard);
  auto journal = shard ? BatchJournal::open(options.journal) : shard.takeError();
  if (!journal)
    return journal.takeError();
  size_t width =
      options.jobs > 0 ? options.jobs : llvm::hardware_concurrency().compute_thread_count();
  // One slow job holds back the results after it, and they should not fill the memory.
  constexpr size_t mostHeld = 4096;

  Workshop workshop(*this, *journal, !options.journal.empty());
  for (size_t started = shard->first, taken = started; taken < count;) {
    if (workshop.has(taken)) {
      workshop.handOver(taken);
      taken += shard->step;
      continue;
    }
    bool canStart = started < count && workshop.busy() < width && workshop.held() < mostHeld;
    if (llvm::Error error = canStart ? workshop.start(std::exchange(started, started + shard->step))
                                     : workshop.wait())
      return error;
  }
  if (options.shard.empty())
    journal->close();
  return llvm::Error::success();
}

} // namespace lockstep
