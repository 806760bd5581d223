include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def Dataflow_Dialect : Dialect {
  let name = "dataflow";
  let cppNamespace = "::lockstep::dataflow";
  let summary = "Tasks joined by streams, from itensors down to the schedule";
  let description = "docs/dataflow.md gives the meaning, and docs/timing.md the time.";
  let useDefaultTypePrinterParser = 1;
}

def ITensorType : TypeDef<Dataflow_Dialect, "ITensor"> {
  let mnemonic = "itensor";
  let summary = "the order in which the tiles of a tensor cross a FIFO";
  let parameters = (ins
    "::mlir::Type":$tokenType,
    ArrayRefParameter<"int64_t">:$trips,
    ArrayRefParameter<"int64_t">:$steps,
    "::mlir::AffineMap":$map,
    // Zero until the FIFO has been sized.
    "int64_t":$depth);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    /// The type of one element of the tensor.
    ::mlir::Type getScalarType() const;
    /// A scalar token is a tile of ones.
    ::llvm::SmallVector<int64_t> getTileShape() const;
    /// Per dimension, the largest offset plus the tile's size.
    ::llvm::SmallVector<int64_t> getFullShape() const;
    int64_t getTokenCount() const;
    ITensorType withToken(::mlir::Type token) const {
      return get(getContext(), token, getTrips(), getSteps(), getMap(), getDepth());
    }
  }];
}

def StreamType : TypeDef<Dataflow_Dialect, "Stream"> {
  let mnemonic = "stream";
  let summary = "a FIFO";
  let parameters = (ins
    "::mlir::Type":$tokenType,
    // Zero until the FIFO has been sized.
    DefaultValuedParameter<"int64_t", "0">:$depth);
  let assemblyFormat = "`<` $tokenType (`,` `depth` $depth^)? `>`";
  let genVerifyDecl = 1;
}

def PortType : TypeDef<Dataflow_Dialect, "Port"> {
  let mnemonic = "port";
  let summary = "a request and response port of external memory";
  let parameters = (ins "::mlir::VectorType":$tokenType);
  let assemblyFormat = "`<` $tokenType `>`";
}

def PointerType : TypeDef<Dataflow_Dialect, "Pointer"> {
  let mnemonic = "pointer";
  let summary = "the start of so many consecutive elements of external memory";
  let parameters = (ins "::mlir::Type":$elementType, "int64_t":$length);
  let assemblyFormat = "`<` $elementType `,` $length `>`";
}
