#include "semantics/ir/CToolchain.h"

#include "semantics/ir/Files.h"
#include "semantics/ir/Process.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/TargetParser/Host.h"

using llvm::StringRef;

namespace lockstep {

namespace json = llvm::json;

bool isHostArchitecture(llvm::Triple::ArchType architecture) {
  return llvm::Triple(llvm::sys::getProcessTriple()).getArch() == architecture;
}

llvm::Expected<std::string> findCCompiler(llvm::Triple::ArchType architecture) {
  if (isHostArchitecture(architecture))
    return findProgram({"cc", "gcc", "clang-22"}, "gcc libc6-dev");
  if (architecture == llvm::Triple::arm)
    return findProgram({"arm-linux-gnueabihf-gcc"},
                       "gcc-arm-linux-gnueabihf libc6-dev-armhf-cross");
  if (architecture == llvm::Triple::aarch64)
    return findProgram({"aarch64-linux-gnu-gcc"}, "gcc-aarch64-linux-gnu libc6-dev-arm64-cross");
  return findProgram({"x86_64-linux-gnu-gcc"}, "gcc-x86-64-linux-gnu libc6-dev-amd64-cross");
}

json::Value toJSON(const LinkedSource &source) {
  return json::Object{{"file", source.file}, {"flags", source.flags}};
}

llvm::Expected<std::vector<LinkedSource>> linkedSourcesOf(const Manifest &manifest,
                                                          StringRef folder) {
  std::vector<LinkedSource> sources;
  const json::Array *entries = manifest.details.getArray("sources");
  if (!entries)
    return sources;
  for (const json::Value &entry : *entries) {
    json::Path::Root root;
    json::ObjectMapper fields(entry, root);
    LinkedSource &source = sources.emplace_back();
    if (!fields || !fields.map("file", source.file) || !fields.map("flags", source.flags))
      return makeProblem(ProblemKind::BadInput,
                         "each of the manifest's 'sources' needs a 'file' and 'flags'", folder);
  }
  return sources;
}

static std::string firstError(StringRef output) {
  for (StringRef line : llvm::split(output, '\n'))
    if (line.contains_insensitive("error:") || line.contains("undefined reference") ||
        line.contains("multiple definition") || line.contains("cannot find")) {
      line.consume_front("./");
      return line.str();
    }
  return output.trim().split('\n').first.str();
}

llvm::Error compileSource(StringRef compiler, StringRef folder, const LinkedSource &source,
                          StringRef object, const Deadline &deadline) {
  Command command{.arguments = {compiler.str()}, .folder = folder.str(), .deadline = deadline};
  llvm::append_range(command.arguments, source.flags);
  // The leading "./" keeps a file's name from being read as an option.
  llvm::append_values(command.arguments, "-fPIC", "-fno-lto", "-c", "./" + source.file, "-o",
                      object.str());
  auto compiled = runCommand(command);
  if (!compiled)
    return compiled.takeError();
  if (compiled->exitCode != 0)
    return makeProblem(ProblemKind::BadInput,
                       "an intrinsic's C source does not compile: " + firstError(compiled->output));
  return llvm::Error::success();
}

llvm::Error linkFolder(std::vector<std::string> command, StringRef folder, const Manifest &manifest,
                       StringRef scratch, const Deadline &deadline) {
  auto sources = linkedSourcesOf(manifest, folder);
  if (!sources)
    return sources.takeError();
  std::vector<std::string> libraries;
  for (auto [position, source] : llvm::enumerate(*sources)) {
    command.push_back(joinPath(scratch, "source_" + llvm::Twine(position) + ".o"));
    if (llvm::Error error =
            compileSource(command.front(), folder, source, command.back(), deadline))
      return error;
    llvm::copy_if(source.flags, std::back_inserter(libraries), [](StringRef flag) {
      return flag.starts_with("-l") || flag.starts_with("-L") || flag.starts_with("-Wl,");
    });
  }
  llvm::append_range(command, libraries);
  command.emplace_back("-lm");
  auto linked = runCommand({.arguments = command, .folder = folder.str(), .deadline = deadline});
  if (!linked)
    return linked.takeError();
  if (linked->exitCode == 0)
    return llvm::Error::success();
  if (!sources->empty())
    return makeProblem(ProblemKind::BadInput,
                       "the intrinsics' C sources do not link: " + firstError(linked->output));
  if (manifest.details.getBoolean("has_linked_code") == true)
    return makeProblem(ProblemKind::BadInput,
                       "what was linked or built does not link: " + firstError(linked->output));
  return makeProblem(ProblemKind::Crash,
                     "the compiled program does not link: " + StringRef(linked->output).trim());
}

} // namespace lockstep
