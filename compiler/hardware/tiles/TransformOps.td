// Transform ops for a schedule by hand. docs/streamtensor.md has an example.
include "mlir/Dialect/Transform/IR/TransformDialect.td"
include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class ScheduleOp<string mnemonic, dag operands, string format>
    : Op<Transform_Dialect, "dataflow." # mnemonic,
         [FunctionalStyleTransformOpTrait, MemoryEffectsOpInterface, TransformEachOpTrait,
          TransformOpInterface]> {
  let cppNamespace = "::lockstep::hardware";
  let arguments = !con((ins TransformHandleTypeInterface:$target), operands);
  let results = (outs TransformHandleTypeInterface:$transformed);
  let assemblyFormat = "$target " # format # " attr-dict `:` functional-type($target, results)";
  let extraClassDeclaration = [{
    ::mlir::DiagnosedSilenceableFailure applyToOne(
        ::mlir::transform::TransformRewriter &rewriter, ::mlir::linalg::LinalgOp target,
        ::mlir::transform::ApplyToEachResultList &results, ::mlir::transform::TransformState &);
  }];
}

def TransformTileOp : ScheduleOp<"tile", (ins DenseI64ArrayAttr:$sizes), "$sizes"> {
  let summary = "Sets the block of each loop that is finished before the next; 0 is all of it";
}

def TransformPermuteOp : ScheduleOp<"permute", (ins DenseI64ArrayAttr:$order), "$order"> {
  let summary = "Sets the order of the loops, outermost first";
}

def TransformUnrollOp : ScheduleOp<"unroll", (ins DenseI64ArrayAttr:$factors), "$factors"> {
  let summary = "Sets how many iterations of each loop run side by side";
}

def TransformMakeKernelOp : ScheduleOp<"make_kernel", (ins), ""> {
  let summary = "Replaces the op by a kernel of one task, under the schedule set so far";
}
