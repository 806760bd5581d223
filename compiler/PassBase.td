include "mlir/Pass/PassBase.td"

class LockstepPass<string flag, list<string> moreDialects = []> : Pass<"lockstep-" # flag, "mlir::ModuleOp"> {
  let dependentDialects = !listconcat([
    "mlir::affine::AffineDialect", "mlir::arith::ArithDialect",
    "mlir::bufferization::BufferizationDialect", "mlir::cf::ControlFlowDialect",
    "mlir::func::FuncDialect", "mlir::index::IndexDialect", "mlir::linalg::LinalgDialect",
    "mlir::LLVM::LLVMDialect", "mlir::math::MathDialect", "mlir::memref::MemRefDialect",
    "mlir::scf::SCFDialect", "mlir::tensor::TensorDialect", "mlir::ub::UBDialect",
    "mlir::vector::VectorDialect"
  ], moreDialects);
}

defvar entryOption = Option<"entry", "entry", "std::string", "",
                            "The entry function; by default main, or the only public one">;
