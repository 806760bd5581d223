#include "golden/sweep/Sweep.h"

#include "golden/Commands.h"
#include "golden/commands/WithCase.h"
#include "golden/report/Stalls.h"
#include "semantics/ir/Json.h"
#include "semantics/ir/Weights.h"

namespace lockstep {

namespace json = llvm::json;
using llvm::StringRef;

static constexpr std::array<StringRef, 6> axisNames = {"board",  "dsp", "fifo-depth",
                                                       "memory", "io",  "share-layers"};
static constexpr size_t mostPoints = 100'000;

namespace {

struct Point {
  Options options;
  std::vector<std::string> values; ///< One for each axis.
};

} // namespace

/// Each `readSetting` gives false if the text is no value of that type.
template <typename T>
static bool readSetting(StringRef text, T &value) {
  if constexpr (std::is_same_v<T, std::optional<int64_t>>)
    return !text.getAsInteger(10, value.emplace());
  if constexpr (std::is_same_v<T, std::optional<bool>>)
    return value.emplace(text.equals_insensitive("true")) || text.equals_insensitive("false");
  if constexpr (std::is_same_v<T, std::optional<std::string>>)
    return !value.emplace(text).empty();
  return false;
}

static llvm::Expected<std::vector<Point>> listPoints(const SweepOptions &sweep,
                                                     const Options &options) {
  std::vector<Point> points{{options}};
  llvm::StringSet<> seen;
  for (const auto &[name, values] : sweep.axes) {
    if (!llvm::is_contained(axisNames, name) || !seen.insert(name).second)
      return makeProblem(ProblemKind::BadInput, "'--vary' takes each of " +
                                                    llvm::join(axisNames, ", ") + " once, found '" +
                                                    name + "'");
    bool isFixed = false;
    CaseOptions::forEach([&]<typename T>(StringRef key, T CaseOptions::*member) {
      isFixed |= key == name && options.*member != T();
    });
    if (isFixed)
      return makeProblem(ProblemKind::BadInput,
                         llvm::formatv("'{0}' is varied, so leave out --{0}", name));
    if (points.size() * (StringRef(values).count(',') + 1) > mostPoints)
      return makeProblem(ProblemKind::BadInput,
                         "a sweep may have at most " + llvm::Twine(mostPoints) + " points");
    std::vector<Point> more;
    for (const Point &point : points)
      for (StringRef value : llvm::split(values, ',')) {
        Point &next = more.emplace_back(point);
        next.values.push_back(value.str());
        bool isRead = false;
        CaseOptions::forEach([&](StringRef key, auto member) {
          isRead = key == name ? readSetting(value, next.options.*member) : isRead;
        });
        if (!isRead)
          return makeProblem(ProblemKind::BadInput,
                             "'" + value + "' is no value for '" + name + "'");
        if (llvm::Error error = next.options.validate(""))
          return error;
      }
    points = std::move(more);
  }
  return points;
}

static json::Value estimatePoint(StringRef program, Options options) {
  options.drawsReport = false;
  options.onActivity = [](const Activity &) {};
  Report report = estimateProgram(program, options);
  if (!report.estimate || report.exitCode != ExitCode::Done)
    return json::Object{
        {"error", asJsonText(report.errors.empty() ? report.reason : report.errors.front())},
        {"is_fault", report.exitCode == ExitCode::Fault}};
  return json::Object{{"cycles", report.estimate->cycles},
                      {"latency_seconds", latencySeconds(*report.estimate)},
                      {"resources", report.estimate->resources.toJson()}};
}

/// Marks each point that no other beats in cycles and one resource together.
static void markFronts(std::vector<json::Object> &points) {
  for (const ResourceKind &kind : resourceKinds) {
    std::vector<std::pair<std::pair<int64_t, int64_t>, json::Object *>> order;
    for (json::Object &point : points)
      if (const json::Object *resources = point.getObject("resources"))
        order.push_back(
            {{resources->getInteger(kind.key).value_or(0), point.getInteger("cycles").value_or(0)},
             &point});
    llvm::sort(order, llvm::less_first());
    std::pair<int64_t, int64_t> best{0, INT64_MAX};
    for (auto [place, point] : order) {
      json::Array &fronts = *point->try_emplace("fronts", json::Array()).first->second.getAsArray();
      best = place.second < best.second ? place : best;
      if (place == best)
        fronts.push_back(kind.key);
    }
  }
}

static std::vector<std::string> rowOf(const json::Object &point, const SweepOptions &sweep) {
  std::vector<std::string> row;
  for (const std::string &name : llvm::make_first_range(sweep.axes))
    row.push_back(point.getObject("settings")->getString(name).value_or("").str());
  const json::Object *resources = point.getObject("resources");
  row.push_back(resources ? std::to_string(point.getInteger("cycles").value_or(0)) : "-");
  for (const ResourceKind &kind : resourceKinds)
    row.push_back(resources ? std::to_string(resources->getInteger(kind.key).value_or(0)) : "-");
  std::vector<StringRef> remarks;
  if (const json::Array *fronts = point.getArray("fronts"))
    for (const json::Value &key : *fronts)
      remarks.push_back(key.getAsString().value_or(""));
  row.push_back(point.getString("error").value_or(llvm::join(remarks, " ")).str());
  return row;
}

static void printPoints(llvm::ArrayRef<json::Object> points, const SweepOptions &sweep,
                        Report &report) {
  std::vector<std::vector<std::string>> rows(1);
  llvm::append_range(rows[0], llvm::make_first_range(sweep.axes));
  rows[0].emplace_back("cycles");
  for (const ResourceKind &kind : resourceKinds)
    rows[0].push_back(kind.plural.str());
  rows[0].emplace_back("on the Pareto front of");
  for (const json::Object &point : points)
    rows.push_back(rowOf(point, sweep));
  std::string table;
  llvm::raw_string_ostream os(table);
  printTable(rows, os);
  report.outputs.push_back(StringRef(table).rtrim().str());
}

Report sweepProgram(StringRef program, const SweepOptions &sweep, const Options &options) {
  return withCase(program, options, [&](Case &source, Report &report) -> llvm::Error {
    auto points = listPoints(sweep, options);
    if (!points)
      return points.takeError();
    std::string subject;
    if (!sweep.batch.journal.empty())
      subject = identityOfPath(source.program) + identityOfPath(weightsBeside(source.program)) +
                identityOf(source.options);
    std::vector<json::Object> results;
    auto take = [&](size_t job, llvm::Expected<json::Value> result) {
      json::Object &point = results.emplace_back();
      if (!result)
        point = json::Object{{"error", "Lockstep " + llvm::toString(result.takeError())},
                             {"is_fault", true}};
      else if (json::Object *fields = result->getAsObject())
        point = std::move(*fields);
      json::Object settings;
      for (auto [axis, value] : llvm::zip(sweep.axes, (*points)[job].values))
        settings[axis.first] = asJsonText(value);
      point["settings"] = std::move(settings);
      if (point.getBoolean("is_fault") == true)
        report.exitCode = ExitCode::Fault;
      source.announce("", llvm::formatv("{0} of {1} points estimated", job + 1, points->size()));
    };
    Batch batch{points->size(),
                [&](size_t job) { return subject + identityOf((*points)[job].options); },
                [&](size_t job) { return estimatePoint(program, (*points)[job].options); }, take};
    if (llvm::Error error = batch.run(sweep.batch))
      return error;

    markFronts(results);
    printPoints(results, sweep, report);
    bool hasDesign = llvm::any_of(
        results, [](const json::Object &point) { return point.get("cycles") != nullptr; });
    json::Array listed;
    for (json::Object &point : results)
      listed.push_back(std::move(point));
    report.ownFields["points"] = std::move(listed);
    if (hasDesign || !sweep.batch.shard.empty() || report.exitCode == ExitCode::Fault)
      return llvm::Error::success();
    return makeProblem(ProblemKind::Unsupported, "no point of the sweep gives a design", program);
  });
}

} // namespace lockstep
