#include "semantics/interp/dialects/Dialects.h"

namespace lockstep::interp {

const OpTable &knownOps() {
  static const OpTable table = [] {
    OpTable all;
    for (auto add : {addAffineOps, addArithOps, addBufferizationOps, addControlOps, addDataflowOps,
                     addLinalgOps, addLlvmOps, addMemRefOps, addScfOps, addTensorOps, addVectorOps})
      add(all);
    return all;
  }();
  return table;
}

} // namespace lockstep::interp
