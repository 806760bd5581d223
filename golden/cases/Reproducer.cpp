#include "golden/cases/Reproducer.h"

#include "golden/cases/CaseToml.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/TensorFile.h"

namespace lockstep {

namespace fs = llvm::sys::fs;

static constexpr llvm::StringLiteral heading = "# A reproducer that Lockstep saved.\n";

static llvm::Error copyFile(llvm::StringRef from, llvm::StringRef to) {
  auto contents = readFile(from);
  return contents ? writeFile(to, (*contents)->getBuffer()) : contents.takeError();
}

/// Afterwards the folder's `PREFIX_N` files are exactly `files`.
static llvm::Error replaceTensors(const NumberedFiles &files, llvm::StringRef folder,
                                  llvm::StringRef prefix) {
  auto stale = findNumberedFiles(folder, prefix);
  if (!stale)
    return stale.takeError();
  std::vector<std::string> copies;
  for (const auto &[position, file] : files) {
    bool raw = llvm::StringRef(file).ends_with_insensitive(".bin");
    copies.push_back(
        joinPath(folder, prefix + "_" + llvm::Twine(position) + (raw ? ".bin" : ".npy")));
    if (llvm::Error error = copyFile(file, copies.back()))
      return error;
  }
  for (const std::string &file : llvm::make_second_range(*stale))
    if (!llvm::is_contained(copies, file))
      std::ignore = fs::remove(file);
  return llvm::Error::success();
}

/// Whether the folder holds a program or tensors that are not an earlier reproducer's.
static bool holdsOtherCase(llvm::StringRef folder) {
  auto settings = llvm::expectedToOptional(readFile(joinPath(folder, "case.toml")));
  if (settings)
    return !(*settings)->getBuffer().starts_with(heading);
  return fs::exists(joinPath(folder, "program.mlir")) ||
         llvm::any_of(std::array{"input", "output"}, [&](llvm::StringRef prefix) {
           auto tensors = llvm::expectedToOptional(findNumberedFiles(folder, prefix));
           return tensors && !tensors->empty();
         });
}

llvm::Error copyCase(const CaseFiles &files, llvm::StringRef folder) {
  std::string program = joinPath(folder, "program.mlir");
  if (holdsOtherCase(folder))
    return makeProblem(ProblemKind::BadInput,
                       "this would overwrite a case's files; name another folder", folder);
  if (llvm::Error error = copyFile(files.program, program))
    return error;
  for (const char *stale : {"before.mlir", "after.mlir"})
    std::ignore = fs::remove(joinPath(folder, stale));
  if (llvm::Error error = replaceTensors(files.inputs, folder, "input"))
    return error;
  if (llvm::Error error = replaceTensors(files.expected, folder, "output"))
    return error;

  CaseOptions options = files.options;
  if (options.board && fs::is_regular_file(*options.board)) {
    if (llvm::Error error = copyFile(*options.board, joinPath(folder, "board.toml")))
      return error;
    options.board = "board.toml";
  }
  return writeCaseToml(joinPath(folder, "case.toml"), heading, options);
}

llvm::Error writeTensors(llvm::StringRef folder, llvm::StringRef prefix,
                         llvm::ArrayRef<Tensor> tensors) {
  for (auto [position, tensor] : llvm::enumerate(tensors))
    if (llvm::Error error =
            writeTensor(joinPath(folder, prefix + "_" + llvm::Twine(position) + ".npy"), tensor))
      return error;
  return llvm::Error::success();
}

llvm::Error writeProgram(llvm::StringRef path, mlir::ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream os(text);
  module.print(os);
  return writeFile(path, text);
}

llvm::Expected<std::string> createReproducerFolder() {
  llvm::SmallString<128> folder;
  if (std::error_code code = fs::createUniqueDirectory("lockstep-reproducer", folder))
    return makeProblem(ProblemKind::BadInput,
                       "cannot create a temporary folder (is TMPDIR writable?): " + code.message());
  return std::string(folder);
}

} // namespace lockstep
