#include "golden/suites/Verdicts.h"

#include "semantics/ir/Json.h"

using llvm::StringRef;

namespace lockstep::suites {

namespace json = llvm::json;

static constexpr std::array<StringRef, 7> changeNames = {
    "same", "recorded", "unavailable", "cycles", "changed", "wrong", "error"};

static StringRef nameOf(Change change) { return changeNames.at(static_cast<size_t>(change)); }

PathVerdict PathVerdict::of(StringRef path, const Problem &problem) {
  Report report;
  report.fail(problem);
  return {.path = path.str(),
          .change = problem.kind == ProblemKind::Unavailable ? Change::Unavailable : Change::Error,
          .reason = report.errors.front(),
          .exitCode = report.exitCode};
}

ExitCode CaseVerdict::exitCode() const {
  ExitCode code = ExitCode::Done;
  for (const PathVerdict &path : paths)
    code = std::max(code, path.exitCode);
  return code;
}

/// Such as `changed in pass 'cse': output 0, ...`.
static std::string describe(const PathVerdict &path) {
  std::string text = path.change == Change::Cycles ? "cycles changed" : nameOf(path.change).str();
  if (!path.pass.empty())
    text += (path.change == Change::Cycles ? ", from pass '" : " in pass '") + path.pass + "'";
  if (!path.kind.empty())
    text += " (" + path.kind + ")";
  if (path.cycles && path.change != Change::Cycles)
    text += ", " + std::to_string(*path.cycles) + " cycles";
  return path.reason.empty() ? text : text + ": " + path.reason;
}

void CaseVerdict::print(llvm::raw_ostream &os) const {
  os << name << '\n';
  for (const PathVerdict &path : paths)
    os << (path.path.empty() ? "  " : llvm::formatv("  {0,-9} ", path.path).str()) << describe(path)
       << '\n';
  for (const std::string &note : notes)
    os << "  note: " << note << '\n';
  os.flush();
}

// NOLINTBEGIN(misc-use-internal-linkage): LLVM's JSON library finds these by argument lookup.
json::Value toJSON(const PathVerdict &path) {
  json::Object fields{{"status", nameOf(path.change)}, {"exit", static_cast<int>(path.exitCode)}};
  for (auto [key, value] : {std::pair("path", &path.path),
                            {"pass", &path.pass},
                            {"reason", &path.reason},
                            {"kind", &path.kind}})
    if (!value->empty())
      fields[key] = asJsonText(*value);
  if (path.cycles)
    fields["cycles"] = *path.cycles;
  if (path.recordedCycles)
    fields["recorded_cycles"] = *path.recordedCycles;
  return fields;
}

bool fromJSON(const json::Value &value, PathVerdict &path, json::Path place) {
  json::ObjectMapper fields(value, place);
  std::string status;
  int code = 0;
  bool read = fields && fields.map("status", status) && fields.map("exit", code) &&
              fields.mapOptional("path", path.path) && fields.mapOptional("pass", path.pass) &&
              fields.mapOptional("reason", path.reason) && fields.mapOptional("kind", path.kind) &&
              fields.map("cycles", path.cycles) &&
              fields.map("recorded_cycles", path.recordedCycles);
  path.change = static_cast<Change>(llvm::find(changeNames, status) - changeNames.begin());
  path.exitCode = static_cast<ExitCode>(code);
  return read && llvm::is_contained(changeNames, status);
}
// NOLINTEND(misc-use-internal-linkage)

json::Value toJSON(const CaseVerdict &verdict) {
  return json::Object{{"name", asJsonText(verdict.name)},
                      {"results", verdict.paths},
                      {"notes", json::Array(llvm::map_range(verdict.notes, asJsonText))},
                      {"seconds", verdict.seconds}};
}

bool fromJSON(const json::Value &value, CaseVerdict &verdict, json::Path place) {
  json::ObjectMapper fields(value, place);
  return fields && fields.map("results", verdict.paths) && fields.map("notes", verdict.notes) &&
         fields.map("seconds", verdict.seconds);
}

json::Value SuiteReport::json() const {
  StringRef verdict = exitCode == ExitCode::Finding ? "disagree" : "error";
  json::Object fields{{"format", 1},
                      {"suite", asJsonText(suite)},
                      {"verdict", exitCode == ExitCode::Done ? "agree" : verdict},
                      {"cases", cases}};
  if (!error.empty())
    fields["reason"] = asJsonText(error);
  for (const CaseVerdict &one : cases) {
    for (const PathVerdict &path : one.paths) {
      if (path.exitCode != ExitCode::Finding || fields.get("blame"))
        continue;
      json::Object blame = std::move(*toJSON(path).getAsObject());
      blame["case"] = asJsonText(one.name);
      blame.try_emplace("kind", nameOf(path.change));
      fields["blame"] = std::move(blame);
    }
  }
  return fields;
}

static std::string escapeXml(StringRef raw) {
  // XML has no way to hold most control characters, nor these two.
  std::string plain = asJsonText(raw);
  for (StringRef banned : {"\xEF\xBF\xBE", "\xEF\xBF\xBF"})
    for (size_t at = 0; (at = plain.find(banned, at)) != std::string::npos;)
      plain.replace(at, banned.size(), " ");
  std::ranges::replace_if(plain, [](unsigned char c) { return c < ' ' && c != '\n'; }, ' ');
  std::string escaped;
  llvm::raw_string_ostream os(escaped);
  llvm::printHTMLEscaped(plain, os);
  return escaped;
}

std::string SuiteReport::junit() const {
  std::vector<CaseVerdict> all = cases;
  if (!error.empty())
    all.push_back({suite, {{.change = Change::Error, .reason = error, .exitCode = exitCode}}});
  std::map<StringRef, int> counts;
  std::string body;
  for (const CaseVerdict &one : all) {
    for (const PathVerdict &path : one.paths) {
      StringRef element = path.exitCode == ExitCode::Done ? "" : "failure";
      if (path.change == Change::Unavailable || path.change == Change::Error)
        element = path.change == Change::Error ? "error" : "skipped";
      ++counts[element];
      ++counts["tests"];
      body += llvm::formatv(R"(    <testcase classname="{0}" name="{1}" time="{2:f3}">)",
                            escapeXml(one.name), escapeXml(path.path.empty() ? "case" : path.path),
                            one.seconds / static_cast<double>(one.paths.size()));
      if (!element.empty())
        body +=
            llvm::formatv(R"(<{0} message="{1}">{1}</{0}>)", element, escapeXml(describe(path)));
      body += "</testcase>\n";
    }
  }
  return llvm::formatv("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
                       "  <testsuite name=\"{0}\" tests=\"{1}\" failures=\"{2}\" errors=\"{3}\" "
                       "skipped=\"{4}\">\n{5}  </testsuite>\n</testsuites>\n",
                       escapeXml(suite), counts["tests"], counts["failure"], counts["error"],
                       counts["skipped"], body);
}

} // namespace lockstep::suites
