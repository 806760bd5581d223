// Takes a program's LLVM IR through its stages to the object, past the users' hooks.
#pragma once

#include "compiler/Target.h"
#include "compiler/cpu/Machine.h"

#include "llvm/IR/Module.h"

namespace lockstep::cpu {

/// `symbol` is the entry's. Gives the stages whose output a hook replaced.
llvm::Expected<std::vector<std::string>>
writeCode(std::unique_ptr<llvm::Module> code, const std::string &symbol, const Machine &machine,
          const CompileOptions &options, llvm::StringRef folder);

} // namespace lockstep::cpu
