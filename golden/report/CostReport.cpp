#include "golden/report/CostReport.h"

#include "llvm/Support/FormatVariadic.h"

namespace lockstep {

namespace json = llvm::json;
using Row = std::vector<std::string>;

static json::Object fieldsOf(const LogicPath &path) {
  return json::Object{{"levels", path.levels}, {"from", path.from}, {"to", path.to}};
}

static json::Object fieldsOf(const SynthesizedKernel &kernel) {
  json::Array cells;
  for (const SynthesizedCell &cell : kernel.cells) {
    json::Object parameters;
    for (const auto &[name, value] : cell.parameters)
      parameters[name] = value;
    cells.push_back(json::Object{{"name", cell.name},
                                 {"parameters", std::move(parameters)},
                                 {"copies", cell.copies},
                                 {"resources", cell.resources.toJson()},
                                 {"levels", cell.levels}});
  }
  return json::Object{{"top", kernel.top},
                      {"resources", kernel.resources.toJson()},
                      {"storage_luts", kernel.storageLuts},
                      {"deepest_path", fieldsOf(kernel.deepest)},
                      {"cells", std::move(cells)}};
}

/// As in the estimate, it is the most that any kernel takes.
static Resources mostOf(const Synthesis &synthesis) {
  Resources most;
  for (const SynthesizedKernel &kernel : synthesis.kernels)
    most.raiseTo(kernel.resources);
  return most;
}

static LogicPath deepestOf(const Synthesis &synthesis) {
  LogicPath deepest;
  for (const SynthesizedKernel &kernel : synthesis.kernels)
    if (kernel.deepest.levels > deepest.levels)
      deepest = kernel.deepest;
  return deepest;
}

static json::Object fieldsOf(const Synthesis &synthesis, const Board &board) {
  json::Array kernels;
  for (const SynthesizedKernel &kernel : synthesis.kernels)
    kernels.push_back(fieldsOf(kernel));
  return json::Object{{"tool", synthesis.tool},
                      {"resources", mostOf(synthesis).toJson()},
                      {"deepest_path", fieldsOf(deepestOf(synthesis))},
                      {"allowed_levels", board.logicDepth},
                      {"kernels", std::move(kernels)}};
}

static Row rowOf(std::string title, const Resources &resources) {
  Row row{std::move(title)};
  for (const ResourceKind &kind : resourceKinds)
    row.push_back(std::to_string(resources.*kind.amount));
  return row;
}

static void printVerdict(const Synthesis &synthesis, const Board &board, llvm::raw_ostream &os) {
  LogicPath deepest = deepestOf(synthesis);
  os << llvm::formatv("deepest path: {0} levels of the {1} allowed at {2} MHz, from {3} to {4}\n",
                      deepest.levels, board.logicDepth, board.clockMhz, deepest.from, deepest.to);
  if (deepest.levels > board.logicDepth)
    os << "warning: that path is too deep; give the board longer latencies or a slower clock\n";
  if (!mostOf(synthesis).fitsIn(board.resources))
    os << "warning: the synthesized design does not fit board '" << board.name << "'\n";
}

void CostReport::addTo(Report &report) const {
  json::Object &fields =
      *report.ownFields.try_emplace("estimate", json::Object()).first->second.getAsObject();
  fields["cell_resources"] = cells.toJson();
  fields["vendor_resources"] = vendor.toJson();
  Row header{"resources"};
  for (const ResourceKind &kind : resourceKinds)
    header.push_back(kind.plural.str());
  std::vector<Row> rows{header, rowOf("estimated at the vendor's rates", vendor),
                        rowOf("estimated with our cells", cells)};
  if (synthesis) {
    fields["synthesis"] = fieldsOf(*synthesis, board);
    rows.push_back(rowOf("synthesized by " + synthesis->tool, mostOf(*synthesis)));
    if (synthesis->kernels.size() > 1)
      for (const SynthesizedKernel &kernel : synthesis->kernels)
        rows.push_back(rowOf("  " + kernel.top, kernel.resources));
  }
  rows.push_back(rowOf("board " + board.name, board.resources));
  llvm::raw_string_ostream os(report.appendix);
  os << '\n';
  printTable(rows, os);
  if (synthesis)
    printVerdict(*synthesis, board, os);
}

} // namespace lockstep
