// What the definitions of all hardware passes share.
include "mlir/Pass/PassBase.td"

class HardwarePass<string flag> : Pass<flag, "::mlir::ModuleOp"> {
  let dependentDialects = [
    "::lockstep::dataflow::DataflowDialect", "::mlir::affine::AffineDialect",
    "::mlir::arith::ArithDialect", "::mlir::bufferization::BufferizationDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect",
    "::mlir::tensor::TensorDialect", "::mlir::ub::UBDialect", "::mlir::vector::VectorDialect"];
}

defvar BoardOption = Option<"board", "board", "std::string", "\"u55c\"",
                            "A built-in board's name, or a board file">;
defvar DspOption = Option<"dsp", "dsp", "int64_t", "-1",
                          "The most DSP blocks to use; negative for the default">;
