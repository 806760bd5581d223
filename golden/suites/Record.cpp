#include "golden/suites/Record.h"

#include "golden/judge/Compare.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/Json.h"
#include "semantics/ir/TensorFile.h"

using llvm::StringRef;

namespace lockstep::suites {

namespace json = llvm::json;

static constexpr int64_t suiteFormat = 1;

llvm::Expected<json::Value> readVersioned(StringRef path, StringRef folder) {
  llvm::Error outside = checkInside(path, folder);
  auto value = outside ? std::move(outside) : readJson(path);
  if (!value)
    return value;
  const json::Object *fields = value->getAsObject();
  if (!fields || fields->getInteger("format") != suiteFormat)
    return makeProblem(ProblemKind::BadInput,
                       "this Lockstep reads only suites with \"format\": " +
                           llvm::Twine(suiteFormat) + "; use the release that recorded it",
                       path);
  return value;
}

llvm::Error writeVersioned(StringRef path, json::Object fields) {
  fields["format"] = suiteFormat;
  fields["lockstep"] = LOCKSTEP_VERSION;
  return writeFile(path, llvm::formatv("{0:2}\n", json::Value(std::move(fields))).str());
}

Outcome compareResults(const Results &recorded, const Results &actual) {
  for (auto [set, before, after] : llvm::enumerate(recorded, actual)) {
    if (before.size() != after.size())
      return {.status = Status::Disagree,
              .reason =
                  llvm::formatv("expected {0} outputs, found {1}", before.size(), after.size()),
              .inputSet = set};
    for (size_t output = 0; output < before.size(); ++output) {
      Outcome outcome = compareExactly(output, before[output], after[output]);
      outcome.inputSet = set;
      if (outcome.status != Status::Agree)
        return outcome;
    }
  }
  return {};
}

static std::string setFolder(StringRef folder, size_t set) {
  return joinPath(folder, recordedName + "/set_" + llvm::Twine(set));
}

std::vector<std::string> inputFilesOf(StringRef folder, size_t set, size_t count) {
  std::vector<std::string> files(count);
  for (auto [position, file] : llvm::enumerate(files))
    file = joinPath(set == 0 ? folder.str() : setFolder(folder, set),
                    "input_" + llvm::Twine(position) + ".npy");
  return files;
}

/// Results are stored under a label: that of the path or step which first gave them.
static std::string resultFile(StringRef folder, size_t set, StringRef label, size_t output) {
  return joinPath(setFolder(folder, set), label + "_" + llvm::Twine(output) + ".npy");
}

llvm::Error Record::write(StringRef folder) const {
  std::vector<std::pair<std::string, const Results *>> stored;
  auto describe = [&](json::Object fields, const SharedResults &results, const std::string &label) {
    if (!results)
      return fields;
    auto same = llvm::find_if(stored, [&](const auto &entry) {
      return entry.second == results.get() ||
             compareResults(*entry.second, *results).status == Status::Agree;
    });
    fields["results"] =
        same == stored.end() ? stored.emplace_back(label, results.get()).first : same->first;
    return fields;
  };
  json::Array pathList;
  for (const PathRecord &path : paths) {
    json::Array steps;
    for (auto [position, step] : llvm::enumerate(path.steps))
      steps.push_back(
          describe(json::Object{{"pass", asJsonText(step.pass)}, {"ir_sha1", step.digest}},
                   step.results, path.name + "-step-" + std::to_string(position)));
    json::Object fields = describe(json::Object{{"name", path.name}, {"steps", std::move(steps)}},
                                   path.results, path.name);
    if (!path.cpu.empty())
      fields["cpu"] = path.cpu;
    if (path.cycles)
      fields["cycles"] = *path.cycles;
    pathList.push_back(std::move(fields));
  }

  json::Array setNames;
  for (auto [position, set] : llvm::enumerate(sets)) {
    setNames.push_back(set.name);
    for (auto [file, input] :
         llvm::zip(inputFilesOf(folder, position, set.inputs.size()), set.inputs))
      if (llvm::Error error = writeTensor(file, input))
        return error;
    for (const auto &[label, results] : stored)
      for (auto [output, tensor] : llvm::enumerate((*results)[position]))
        if (llvm::Error error = writeTensor(resultFile(folder, position, label, output), tensor))
          return error;
  }
  return writeVersioned(joinPath(folder, recordName),
                        json::Object{{"needs", json::Array(llvm::map_range(needs, asJsonText))},
                                     {"sets", std::move(setNames)},
                                     {"paths", std::move(pathList)}});
}

namespace {

class RecordReader {
public:
  RecordReader(StringRef folder, const Signature &signature)
      : folder(folder), signature(signature) {}

  llvm::Expected<Record> run();

private:
  llvm::Error damaged() const;
  llvm::Error readFiles(llvm::ArrayRef<std::string> files,
                        llvm::ArrayRef<mlir::RankedTensorType> types,
                        std::vector<Tensor> &tensors) const;
  llvm::Error readResults(const std::string &label, SharedResults &results);
  llvm::Error readPath(const json::Value &value, json::Path place);

  StringRef folder;
  const Signature &signature;
  json::Path::Root root{"the record"};
  Record record;
  std::map<std::string, SharedResults> loaded;
};

} // namespace

llvm::Error RecordReader::damaged() const {
  return makeProblem(ProblemKind::BadInput, "is damaged: " + llvm::toString(root.getError()),
                     joinPath(folder, recordName));
}

llvm::Error RecordReader::readFiles(llvm::ArrayRef<std::string> files,
                                    llvm::ArrayRef<mlir::RankedTensorType> types,
                                    std::vector<Tensor> &tensors) const {
  for (auto [file, type] : llvm::zip(files, types)) {
    if (llvm::Error error = checkInside(file, folder))
      return error;
    if (llvm::Error error = readTensor(file, type).moveInto(tensors.emplace_back()))
      return error;
  }
  return llvm::Error::success();
}

llvm::Error RecordReader::readResults(const std::string &label, SharedResults &results) {
  if (!label.empty() && !loaded.contains(label)) {
    Results read(record.sets.size());
    for (auto [set, outputs] : llvm::enumerate(read)) {
      std::vector<std::string> files(signature.outputs.size());
      for (auto [output, file] : llvm::enumerate(files))
        file = resultFile(folder, set, label, output);
      if (llvm::Error error = readFiles(files, signature.outputs, outputs))
        return error;
    }
    loaded[label] = std::make_shared<const Results>(std::move(read));
  }
  results = label.empty() ? nullptr : loaded[label];
  return llvm::Error::success();
}

static bool isPlainName(StringRef name) {
  return llvm::all_of(name, [](char c) { return llvm::isAlnum(c) || c == '-' || c == '_'; });
}

llvm::Error RecordReader::readPath(const json::Value &value, json::Path place) {
  PathRecord &path = record.paths.emplace_back();
  std::string label;
  json::ObjectMapper fields(value, place);
  if (!fields || !fields.map("name", path.name) || !fields.map("results", label) ||
      !fields.mapOptional("cpu", path.cpu) || !fields.map("cycles", path.cycles))
    return damaged();
  const json::Array *steps = value.getAsObject()->getArray("steps");
  if (!steps || label.empty() || !isPlainName(label) || !isPlainName(path.name) ||
      path.cycles.value_or(0) < 0) {
    place.report("expected a name, steps and results");
    return damaged();
  }
  if (llvm::Error error = readResults(label, path.results))
    return error;
  for (const json::Value &entry : *steps) {
    StepRecord &step = path.steps.emplace_back();
    label.clear();
    json::ObjectMapper stepFields(entry, place.field("steps"));
    if (!stepFields || !stepFields.map("pass", step.pass) ||
        !stepFields.map("ir_sha1", step.digest) || !stepFields.mapOptional("results", label) ||
        !isPlainName(label))
      return damaged();
    if (llvm::Error error = readResults(label, step.results))
      return error;
  }
  return llvm::Error::success();
}

llvm::Expected<Record> RecordReader::run() {
  auto value = readVersioned(joinPath(folder, recordName), folder);
  if (!value)
    return value.takeError();
  json::Path place(root);
  std::vector<std::string> setNames;
  json::ObjectMapper fields(*value, place);
  if (!fields.map("needs", record.needs) || !fields.map("sets", setNames))
    return damaged();
  const json::Array *paths = value->getAsObject()->getArray("paths");
  if (!paths || paths->empty() || setNames.empty()) {
    place.report("expected at least one path and one set");
    return damaged();
  }
  for (auto [position, name] : llvm::enumerate(setNames))
    if (llvm::Error error =
            readFiles(inputFilesOf(folder, position, signature.inputs.size()), signature.inputs,
                      record.sets.emplace_back(InputSet{name}).inputs))
      return error;
  for (const json::Value &path : *paths)
    if (llvm::Error error = readPath(path, place.field("paths")))
      return error;
  for (auto [set, outputs] : llvm::zip(record.sets, *record.paths.front().results))
    set.outputs = outputs;
  return std::move(record);
}

llvm::Expected<Record> Record::read(StringRef folder, const Signature &signature) {
  return RecordReader(folder, signature).run();
}

} // namespace lockstep::suites
