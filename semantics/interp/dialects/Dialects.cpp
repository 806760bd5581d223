#include "semantics/interp/dialects/Dialects.h"

namespace lockstep::interp {

const OpTable &knownOps() {
  static const OpTable table = [] {
    OpTable all;
    for (auto add : {addAffineOps, addArithOps, addBufferizationOps, addControlOps, addLinalgOps,
                     addMemRefOps, addScfOps, addTensorOps})
      add(all);
    return all;
  }();
  return table;
}

} // namespace lockstep::interp
