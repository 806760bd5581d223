// The ops that directives, functions and the host add to the dialect. docs/functions.md has them.
include "mlir/IR/BuiltinAttributes.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "semantics/ir/dataflow/Types.td"

class Function_Op<string mnemonic, list<Trait> traits = []> : Op<Dataflow_Dialect, mnemonic, traits>;

def PragmaOp : Function_Op<"pragma"> {
  let summary = "A directive for a value, or else for the op around it, where an emitter prints it";
  let arguments = (ins StrAttr:$name, OptionalAttr<AnyAttr>:$value, Optional<AnyType>:$subject);
  let assemblyFormat =
      "$name (`(` $value^ `)`)? (`on` $subject^ `:` qualified(type($subject)))? attr-dict";
  let hasVerifier = 1;
}

// Pointers

def PointerOfOp : Function_Op<"pointer_of", [Pure]> {
  let summary = "The address of a memref's first element";
  let arguments = (ins AnyStaticShapeMemRef:$memory);
  let results = (outs PointerType:$pointer);
  let assemblyFormat = "$memory attr-dict `:` type($memory) `to` qualified(type($pointer))";
  let hasVerifier = 1;
}

def ViewOp : Function_Op<"view", [Pure]> {
  let summary = "The elements behind a pointer, as a row-major memref";
  let arguments = (ins PointerType:$pointer);
  let results = (outs AnyStaticShapeMemRef:$memory);
  let assemblyFormat = "$pointer attr-dict `:` qualified(type($pointer)) `to` type($memory)";
  let hasVerifier = 1;
}

// The host

def ConnectivityOp : Function_Op<"connectivity",
    [HasParent<"::mlir::ModuleOp">, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "The memory channel of each argument of a kernel's function";
  let arguments = (ins FlatSymbolRefAttr:$kernel, DenseI64ArrayAttr:$channels);
  let assemblyFormat = "$kernel `channels` $channels attr-dict";
}

def DeviceBufferOp : Function_Op<"device_buffer"> {
  let summary = "Undefined memory on the board";
  let results = (outs Res<AnyStaticShapeMemRef, "", [MemAlloc]>:$memory);
  let assemblyFormat = "attr-dict `:` type($memory)";
}

class TransferOp<string mnemonic, list<MemoryEffect> onHost, list<MemoryEffect> onDevice>
    : Function_Op<mnemonic, [AllTypesMatch<["host", "device"]>]> {
  let arguments = (ins Arg<AnyStaticShapeMemRef, "", onHost>:$host,
                       Arg<AnyStaticShapeMemRef, "", onDevice>:$device);
  let assemblyFormat = "`host` $host `device` $device attr-dict `:` type($host)";
  let hasVerifier = 1;
}

def UploadOp : TransferOp<"upload", [MemRead], [MemWrite]> {
  let summary = "Copies the host's memory to the board";
}

def DownloadOp : TransferOp<"download", [MemWrite], [MemRead]> {
  let summary = "Copies the board's memory to the host";
}

def LaunchOp : Function_Op<"launch", [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Starts a kernel's function on device buffers";
  let arguments = (ins FlatSymbolRefAttr:$kernel, Variadic<AnyType>:$arguments);
  let assemblyFormat = "$kernel `(` $arguments `)` attr-dict (`:` type($arguments)^)?";
}

def WaitOp : Function_Op<"wait"> {
  let summary = "Waits for the kernel that has just been launched";
  let arguments = (ins ConfinedAttr<I64Attr, [IntPositive]>:$timeout_ms);
  let assemblyFormat = "`timeout_ms` $timeout_ms attr-dict";
  let hasVerifier = 1;
}
