#include "golden/quantize/Drift.h"

#include "semantics/ir/Json.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/ScopedPrinter.h"

#include <cmath>

namespace lockstep::quantize {

namespace json = llvm::json;
using Row = std::vector<std::string>;

namespace {

/// One record, as a row of a table and as a JSON object.
struct Line {
  Row cells;
  json::Object fields;

  void addText(llvm::StringRef key, const std::optional<std::string> &text) {
    cells.push_back(text.value_or("-"));
    if (text)
      fields[key] = asJsonText(*text);
  }
  void addNumber(llvm::StringRef key, std::optional<double> number, const char *format,
                 double factor = 1) {
    cells.push_back(number ? llvm::to_string(llvm::format(format, *number * factor)) : "-");
    if (number && std::isfinite(*number))
      fields[key] = *number;
  }
  void addShare(llvm::StringRef key, std::optional<double> share) {
    addNumber(key, share, "%.2f%%", 100);
  }
};

} // namespace

static std::optional<double> ratio(int64_t part, int64_t whole) {
  return whole == 0 ? std::nullopt : std::optional(static_cast<double>(part) / whole);
}

static void addTable(const Row &heading, std::vector<Line> lines, llvm::StringRef key,
                     Report &report) {
  std::vector<Row> rows = {heading};
  json::Array list;
  for (Line &line : lines) {
    rows.push_back(line.cells);
    list.push_back(std::move(line.fields));
  }
  std::string text;
  llvm::raw_string_ostream os(text);
  printTable(rows, os);
  report.outputs.push_back(text);
  report.ownFields[key] = std::move(list);
}

void describeDrift(const Drift &drift, const Interface &interface, Report &report) {
  std::vector<Line> layers;
  for (const LayerDrift &layer : drift.layers) {
    Line &line = layers.emplace_back();
    const std::optional<RoundedWeight> &weights = layer.weights;
    line.addText("name", layer.name);
    line.addText("weights", weights ? std::optional(weights->format) : std::nullopt);
    line.addShare("weight_error", weights ? std::optional(weights->error) : std::nullopt);
    line.addShare("error",
                  layer.distance ? std::optional(layer.distance->relative()) : std::nullopt);
    line.addShare("saturation", ratio(layer.saturated, layer.rounded));
  }
  addTable({"layer", "weights", "weight error", "error", "saturated"}, std::move(layers), "layers",
           report);

  std::vector<Line> outputs;
  for (auto [position, output] : llvm::enumerate(drift.outputs)) {
    Line &line = outputs.emplace_back();
    line.cells.push_back(std::to_string(position));
    line.addShare("error", output.distance.relative());
    line.addNumber("max_error", output.distance.largestError, "%.3g");
    line.addShare("same_argmax", ratio(output.sameArgmax, output.rows));
  }
  if (drift.runs > 0)
    addTable({"output", "error", "largest", "same argmax"}, std::move(outputs), "outputs", report);

  for (auto [role, grids] : {std::pair("input", &interface.inputs), {"output", &interface.outputs}})
    for (auto [position, grid] : llvm::enumerate(*grids))
      if (grid)
        report.outputs.push_back(llvm::formatv(
            "{0} {1} stands for (q {2} {3}) * {4}", role, position, grid->zeroPoint < 0 ? '+' : '-',
            std::abs(grid->zeroPoint), llvm::format("%.9g", grid->scale)));
  report.ownFields["runs"] = drift.runs;
  if (!interface.outputs.empty())
    report.ownFields["quantization"] = interface.toJson();
}

} // namespace lockstep::quantize
