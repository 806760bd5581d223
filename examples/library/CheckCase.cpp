// Usage: check-case PROGRAM PASSES
#include "golden/Commands.h"

int main(int argc, char **argv) {
  if (argc != 3) {
    llvm::errs() << "usage: check-case PROGRAM PASSES\n";
    return static_cast<int>(lockstep::ExitCode::BadInput);
  }
  lockstep::Options options;
  options.pipeline = argv[2];
  lockstep::Report report = lockstep::checkProgram(argv[1], options);
  lockstep::printReport(report, llvm::outs());
  for (const std::string &error : report.errors)
    llvm::errs() << error << '\n';
  return static_cast<int>(report.exitCode);
}
