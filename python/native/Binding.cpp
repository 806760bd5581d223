// The extension `_lockstep.native`. A test compares it with its stub, native.pyi.
#include "golden/report/Report.h"
#include "python/native/Sessions.h"
#include "sim/cpu/LoadedCode.h"
#include "tools/CommandLine.h"
#include "tools/OptCommand.h"

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;
using namespace nb::literals;

namespace lockstep::python {

namespace {

/// Also for arguments: it takes the bytes that Python escapes in a file's name.
using Path = std::filesystem::path;
using Bytes = nb::ndarray<uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// Its message is the problem as JSON.
struct Failure : std::runtime_error {
  using runtime_error::runtime_error;
};

} // namespace

static void require(llvm::Error error) {
  if (error)
    throw Failure(llvm::formatv("{0}", toJson(takeProblem(std::move(error)))).str());
}

template <typename T>
static T require(llvm::Expected<T> value) {
  require(value.takeError());
  return std::move(*value);
}

static std::vector<std::string> toStrings(const std::vector<Path> &paths) {
  return {paths.begin(), paths.end()};
}

static int runMain(llvm::function_ref<int(int, char **)> main, const std::vector<Path> &words) {
  std::vector<std::string> texts = toStrings(words);
  std::vector<char *> argv(texts.size() + 1);
  llvm::transform(texts, argv.begin(), [](std::string &text) { return text.data(); });
  int code = main(static_cast<int>(texts.size()), argv.data());
  llvm::outs().flush();
  std::fflush(nullptr);
  return code;
}

static std::vector<std::string> printTypes(llvm::ArrayRef<mlir::RankedTensorType> types) {
  std::vector<std::string> texts;
  for (mlir::Type type : types)
    llvm::raw_string_ostream(texts.emplace_back()) << type;
  return texts;
}

static void bindCommands(nb::module_ &module) {
  module.def(
      "run_command",
      [](const std::vector<Path> &argv) {
        return runMain([](int count, char **words) { return runCommandLine(count, words); }, argv);
      },
      "argv"_a);
  module.def(
      "run_opt", [](const std::vector<Path> &argv) { return runMain(runOptCommand, argv); },
      "argv"_a);
  nb::class_<FlagInfo>(module, "Flag")
      .def_ro("name", &FlagInfo::name)
      .def_ro("shape", &FlagInfo::shape)
      .def_ro("repeats", &FlagInfo::repeats);
  module.def("flags_of", &flagsOf, "command"_a);
}

static void bindPrograms(nb::module_ &module) {
  module.def(
      "rewrite",
      [](const Path &source, const std::string &pipeline, const std::optional<Path> &destination) {
        return require(
            rewriteProgram(source.native(), pipeline, destination.value_or("").native()));
      },
      "source"_a, "pipeline"_a, "destination"_a.none());
  nb::class_<OpenCase>(module, "Case")
      .def_static(
          "load",
          [](const Path &program, const std::optional<std::string> &entry) {
            Options options;
            options.entry = entry;
            return require(OpenCase::load(program.native(), options));
          },
          "program"_a, "entry"_a.none())
      .def_prop_ro("inputs",
                   [](const OpenCase &open) { return printTypes(open.signature().inputs); })
      .def_prop_ro("outputs",
                   [](const OpenCase &open) { return printTypes(open.signature().outputs); })
      .def_prop_ro("quantization",
                   [](const OpenCase &open) { return require(open.quantization()); })
      .def(
          "save_tensors",
          [](const OpenCase &open, const Path &folder) {
            require(open.saveTensors(folder.native()));
          },
          "folder"_a)
      .def(
          "run",
          [](const OpenCase &open, const std::vector<Path> &inputs, bool cast, const Path &folder) {
            require(open.interpret(toStrings(inputs), cast, folder.native()));
          },
          "inputs"_a, "cast"_a, "folder"_a);
}

static void bindCompiled(nb::module_ &module) {
  nb::class_<OpenFolder>(module, "Folder")
      .def_static(
          "load", [](const Path &folder) { return require(OpenFolder::load(folder.native())); },
          "folder"_a)
      .def(
          "run",
          [](OpenFolder &open, const std::vector<Path> &inputs, bool cast, const Path &folder) {
            return require(open.run(toStrings(inputs), cast, folder.native()));
          },
          "inputs"_a, "cast"_a, "folder"_a);
  nb::class_<cpu::LoadedCode>(module, "LoadedCode")
      .def_static(
          "suits",
          [](const Path &folder) {
            return cpu::LoadedCode::suits(require(Manifest::read(folder.native())));
          },
          "folder"_a)
      .def_static(
          "load",
          [](const Path &folder) { return require(cpu::LoadedCode::load(folder.native())); },
          "folder"_a)
      .def(
          "call",
          [](cpu::LoadedCode &code, const std::vector<Bytes> &arrays) {
            llvm::SmallVector<cpu::LoadedCode::Buffer> buffers;
            for (const Bytes &array : arrays)
              buffers.emplace_back(array.data(), array.size());
            require(code.call(buffers));
          },
          "buffers"_a.noconvert(),
          nb::sig("def call(self, buffers: collections.abc.Sequence[memoryview]) -> None"));
}

} // namespace lockstep::python

NB_MODULE(native, module) {
  using namespace lockstep::python;
  const nb::exception<Failure> failure(module, "Failure");
  bindCommands(module);
  bindPrograms(module);
  bindCompiled(module);
}
