// `lockstep` with the wrong passes registered. Two environment variables steer it:
//   INSERT=PASS:AFTER  puts PASS into each target's steps, declared exact, after the pass AFTER, or
//                      halfway if there is none of that name
//   BISECT=1           takes no comparison to be cheap
#include "tests/faulty/WrongPasses.h"
#include "tools/CommandLine.h"

using namespace lockstep;

namespace {

class SpoiledTarget : public Target {
public:
  SpoiledTarget(const Target &sound, llvm::StringRef insertion)
      : sound(sound), insertion(insertion) {}

  llvm::StringRef name() const override { return sound.name(); }

  llvm::Expected<std::vector<Step>> steps(mlir::ModuleOp module,
                                          const CompileOptions &options) const override {
    auto steps = sound.steps(module, options);
    if (!steps)
      return steps;
    auto [pass, after] = insertion.split(':');
    auto previous = llvm::find_if(*steps, [&](const Step &step) { return step.pass == after; });
    if (previous == steps->end())
      previous = steps->begin() + (std::ssize(*steps) / 2);
    steps->insert(previous + 1, Step::of(previous->phase, pass));
    return steps;
  }

  llvm::Error emit(mlir::ModuleOp module, const CompileOptions &options,
                   llvm::StringRef folder) const override {
    return sound.emit(module, options, folder);
  }

private:
  const Target &sound;
  llvm::StringRef insertion;
};

} // namespace

int main(int argc, char **argv) {
  testing::registerWrongPasses();
  Options options;
  std::deque<SpoiledTarget> targets;
  if (const char *insertion = std::getenv("INSERT"))
    options.targetNamed = [&, insertion](llvm::StringRef name) -> const Target * {
      const Target *sound = findTarget(name);
      return sound ? &targets.emplace_back(*sound, insertion) : nullptr;
    };
  if (std::getenv("BISECT"))
    options.cheapSeconds = 0;
  return runCommandLine(argc, argv, options);
}
