// The transform op that maps an intrinsic. docs/intrinsics.md has an example.
include "mlir/Dialect/Transform/IR/TransformDialect.td"
include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def MapIntrinsicOp : Op<Transform_Dialect, "lockstep.map_intrinsic",
    [FunctionalStyleTransformOpTrait, MemoryEffectsOpInterface,
     DeclareOpInterfaceMethods<TransformOpInterface>]> {
  let summary = "Computes the linalg ops in or under the targets with an intrinsic of a file";
  let cppNamespace = "::lockstep::intrinsics";
  let arguments = (ins TransformHandleTypeInterface:$targets, StrAttr:$file,
                       OptionalAttr<StrAttr>:$intrinsic,
                       DefaultValuedStrAttr<StrAttr, "interp">:$path);
  let assemblyFormat =
      "$targets (`onto` $intrinsic^)? `from` $file (`for` $path^)? attr-dict `:` type($targets)";
}
