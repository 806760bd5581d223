#include "golden/tune/Journal.h"

#include "semantics/ir/Files.h"
#include "semantics/ir/Json.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/xxhash.h"

using llvm::StringRef;

namespace lockstep::tune {

namespace json = llvm::json;

static constexpr int64_t journalFormat = 1;

static std::string hashOf(StringRef text) { return llvm::utohexstr(llvm::xxh3_64bits(text)); }

llvm::Expected<Journal> Journal::open(StringRef path, StringRef subject) {
  Journal journal;
  journal.path = path;
  journal.subject = hashOf(subject);
  if (!llvm::sys::fs::exists(path))
    return journal;
  auto file = readFile(path);
  if (!file)
    return file.takeError();
  auto stored = llvm::expectedToOptional(json::parse((*file)->getBuffer()));
  const json::Object *fields = stored ? stored->getAsObject() : nullptr;
  const json::Object *trials = fields ? fields->getObject("trials") : nullptr;
  if (!trials || fields->getInteger("format") != journalFormat)
    return makeProblem(ProblemKind::BadInput,
                       "this is no journal that this Lockstep can go on from; move it away", path);
  if (fields->getString("subject") != journal.subject)
    return journal;
  for (const auto &[hash, trial] : *trials) {
    Score score;
    json::Path::Root root;
    json::ObjectMapper reader(trial, root);
    if (reader && reader.mapOptional("total", score.total) &&
        reader.mapOptional("layers", score.layers))
      journal.scores[hash.str()] = score;
  }
  return journal;
}

const Score *Journal::find(StringRef script) const {
  auto found = scores.find(hashOf(script));
  return found == scores.end() ? nullptr : &found->second;
}

llvm::Error Journal::add(StringRef script, const Score &score) {
  scores[hashOf(script)] = score;
  json::Object trials;
  for (const auto &[hash, each] : scores) {
    json::Object layers;
    for (const auto &[name, part] : each.layers)
      layers[asJsonText(name)] = part;
    trials[hash] = std::isinf(each.total)
                       ? json::Object()
                       : json::Object{{"total", each.total}, {"layers", std::move(layers)}};
  }
  json::Value all =
      json::Object{{"format", journalFormat}, {"subject", subject}, {"trials", std::move(trials)}};
  return writeFile(path, llvm::formatv("{0}\n", all).str());
}

} // namespace lockstep::tune
