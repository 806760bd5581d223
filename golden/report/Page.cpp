#include "golden/report/Page.h"

#include "golden/Assets.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/Json.h"

namespace lockstep {

namespace json = llvm::json;
using llvm::StringRef;

static json::Value drawingOf(const Difference::Heat &heat) {
  // JSON has no infinity.
  auto cells =
      llvm::map_range(heat.errors, [](double error) { return std::isinf(error) ? -1 : error; });
  return json::Object{{"shape", heat.shape},
                      {"columns", heat.columns},
                      {"across", heat.across},
                      {"down", heat.down},
                      {"errors", json::Array(cells)}};
}

json::Value drawingsOf(const Report &report) {
  json::Object drawings = report.drawings;
  drawings["program"] = asJsonText(report.program);
  json::Array paths;
  for (const PathReport &path : report.paths)
    paths.push_back(path.name);
  drawings["paths"] = std::move(paths);
  if (!report.blame)
    return drawings;
  const Outcome &outcome = report.blame->outcome;
  if (outcome.difference)
    drawings["output_heat"] = drawingOf(outcome.difference->heat);
  if (outcome.opDifference)
    drawings["op_heat"] = drawingOf(outcome.opDifference->heat);
  return drawings;
}

llvm::Error checkReplacesPage(StringRef file) {
  auto old =
      llvm::sys::fs::is_regular_file(file) ? llvm::expectedToOptional(mapFile(file)) : std::nullopt;
  StringRef start = old ? (*old)->getBuffer().take_front(512) : "";
  if (start.empty() || start.contains(R"(<meta name="generator" content="Lockstep">)"))
    return llvm::Error::success();
  return makeProblem(ProblemKind::BadInput,
                     "this is no report, so '--report' will not overwrite it; name another file",
                     file);
}

llvm::Error writePage(StringRef file, const json::Value &reports) {
  // With no '<', nothing that a user named can end the element that holds the data.
  std::string data = llvm::join(llvm::split(llvm::formatv("{0}", reports).str(), '<'), "\\u003c");
  return writeFile(file, [&](llvm::raw_ostream &os) {
    os << assetText("page/head.html") << "<style>\n" << assetText("page/page.css") << "</style>\n";
    os << R"(<script id="data" type="application/json">)" << data << "</script>\n";
    os << "<script type=\"module\">\n";
    for (StringRef part :
         {"elements", "verdict", "blame", "graph", "timeline", "hardware", "sweep", "page"})
      os << assetText(("page/" + part + ".js").str());
    os << "</script>\n";
  });
}

} // namespace lockstep
