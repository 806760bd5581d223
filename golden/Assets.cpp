#include "golden/Assets.h"

#include "llvm/ADT/StringMap.h"

namespace lockstep {

llvm::StringRef assetText(llvm::StringRef path) {
  static const llvm::StringMap<llvm::StringRef> all{
#include "golden/Assets.inc"
  };
  return all.at(path);
}

} // namespace lockstep
