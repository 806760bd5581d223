// The transform op that `lockstep tune` writes. docs/tuning.md has an example.
include "mlir/Dialect/Transform/IR/TransformDialect.td"
include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def ScheduleOp : Op<Transform_Dialect, "lockstep.schedule",
    [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>,
     DeclareOpInterfaceMethods<TransformOpInterface>]> {
  let summary = "Chooses how the ops with these loops are computed, once the target has fused them";
  let cppNamespace = "::lockstep::schedules";
  let arguments = (ins TransformHandleTypeInterface:$program, DenseI64ArrayAttr:$loops,
                       OptionalAttr<DenseI64ArrayAttr>:$positions, OptionalAttr<StrAttr>:$label,
                       DictionaryAttr:$choices);
  let assemblyFormat = [{
    $program `loops` $loops (`at` $positions^)? (`label` $label^)? `with` $choices attr-dict
    `:` type($program)
  }];
}
