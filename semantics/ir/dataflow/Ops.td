include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/BuiltinAttributes.td"
include "mlir/IR/EnumAttr.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "semantics/ir/dataflow/Types.td"

class Dataflow_Op<string mnemonic, list<Trait> traits = []> : Op<Dataflow_Dialect, mnemonic, traits>;

class TokenOf<string channel, string token, string type> : TypesMatchWith<
    "the token has the channel's token type", channel, token,
    "::llvm::cast<" # type # ">($_self).getTokenType()">;

// Structure

def KernelOp : Dataflow_Op<"kernel", [IsolatedFromAbove, SingleBlock, RecursiveMemoryEffects]> {
  let summary = "An isolated graph of tasks that talk on chip";
  let arguments =
      (ins Variadic<AnyTypeOf<[AnyStaticShapeTensor, AnyStaticShapeMemRef, PointerType]>>:$inputs);
  let results = (outs Variadic<AnyStaticShapeTensor>:$outputs);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat =
      "`(` $inputs `)` attr-dict-with-keyword `:` functional-type($inputs, $outputs) $region";
  let hasRegionVerifier = 1;
}

def TaskOp : Dataflow_Op<"task", [SingleBlock, RecursiveMemoryEffects]> {
  let summary = "A process that runs beside the others of its kernel";
  let arguments = (ins StrAttr:$name, Variadic<AnyType>:$inits);
  let results = (outs Variadic<AnyType>:$outputs);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    $name (`inits` `(` $inits^ `:` type($inits) `)` `->` type($outputs))?
    attr-dict-with-keyword $region
  }];
  let hasRegionVerifier = 1;
}

def YieldOp : Dataflow_Op<"yield",
    [Pure, Terminator, ParentOneOf<["KernelOp", "TaskOp", "PipelineOp", "InstructionOp"]>]> {
  let summary = "Ends a kernel, a task, an instruction or one iteration of a pipeline";
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
  let builders = [OpBuilder<(ins), [{ /* nothing to add */ }]>];
}

// Tensors

def TensorInstanceOp : Dataflow_Op<"tensor_instance"> {
  let summary = "An empty tensor that becomes one buffer";
  let results = (outs Res<AnyStaticShapeTensor, "", [MemAlloc]>:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def TensorChunkOp : Dataflow_Op<"tensor_chunk", [Pure]> {
  let summary = "Cuts a tensor into consecutive parts along one dimension";
  let arguments = (ins AnyStaticShapeTensor:$source, I64Attr:$dimension);
  let results = (outs Variadic<AnyStaticShapeTensor>:$parts);
  let assemblyFormat = "$source `dimension` $dimension attr-dict `:` type($source) `to` type($parts)";
  let hasVerifier = 1;
}

def TensorSlideOp : Dataflow_Op<"tensor_slide", [Pure, AllTypesMatch<["source", "result"]>]> {
  let summary = "Drops the first rows of a dimension, and leaves as many undefined at its end";
  let arguments = (ins AnyStaticShapeTensor:$source, I64Attr:$dimension, I64Attr:$step);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = "$source `dimension` $dimension `step` $step attr-dict `:` type($source)";
  let hasVerifier = 1;
}

// Itensors

def ITensorEmptyOp : Dataflow_Op<"itensor_empty", [Pure]> {
  let summary = "A placeholder to write tokens into; every use is a stream of its own";
  let results = (outs ITensorType:$result);
  let assemblyFormat = "attr-dict `:` qualified(type($result))";
}

def ITensorInstanceOp : Dataflow_Op<"itensor_instance"> {
  let summary = "An empty itensor that becomes one FIFO";
  let results = (outs Res<ITensorType, "", [MemAlloc]>:$result);
  let assemblyFormat = "attr-dict `:` qualified(type($result))";
  let hasVerifier = 1;
}

def ITensorReadOp : Dataflow_Op<"itensor_read", [TokenOf<"source", "token", "ITensorType">]> {
  let summary = "Pops the next tile";
  let arguments = (ins ITensorType:$source, Optional<I1>:$guard);
  let results = (outs AnyType:$token);
  let assemblyFormat = "$source (`if` $guard^)? attr-dict `:` qualified(type($source))";
  let builders = [OpBuilder<(ins "::mlir::Value":$source), [{
    build($_builder, $_state, source, ::mlir::Value());
  }]>];
  let hasVerifier = 1;
}

def ITensorWriteOp : Dataflow_Op<"itensor_write",
    [TokenOf<"dest", "token", "ITensorType">, AllTypesMatch<["dest", "result"]>]> {
  let summary = "Pushes the next tile";
  let arguments = (ins AnyType:$token, ITensorType:$dest, Optional<I1>:$guard);
  let results = (outs ITensorType:$result);
  let assemblyFormat = "$token `into` $dest (`if` $guard^)? attr-dict `:` qualified(type($dest))";
  let builders = [OpBuilder<(ins "::mlir::Value":$token, "::mlir::Value":$dest), [{
    build($_builder, $_state, dest.getType(), token, dest, ::mlir::Value());
  }]>];
  let hasVerifier = 1;
}

class ITensorRetypeOp<string mnemonic> : Dataflow_Op<mnemonic, [Pure]> {
  let arguments = (ins ITensorType:$source);
  let results = (outs ITensorType:$result);
  let assemblyFormat =
      "$source attr-dict `:` qualified(type($source)) `to` qualified(type($result))";
  let hasVerifier = 1;
}

def ITensorCastOp : ITensorRetypeOp<"itensor_cast"> {
  let summary = "The same tiles in the same order, under another type";
}

def ITensorReassociateOp : ITensorRetypeOp<"itensor_reassociate"> {
  let summary = "The same tokens as tiles of a reshaped tensor";
}

def ITensorRepackOp : ITensorRetypeOp<"itensor_repack"> {
  let summary = "The same tokens as tiles of a tensor that is laid out in another way";
}

def ITensorConverterOp : Dataflow_Op<"itensor_converter", [Pure]> {
  let summary = "Reorders a tensor's tiles through a ping-pong buffer, and may pad the tensor";
  let arguments = (ins ITensorType:$source, OptionalAttr<TypedAttrInterface>:$pad_value,
                       OptionalAttr<DenseI64ArrayAttr>:$pad_low);
  let results = (outs ITensorType:$result);
  let assemblyFormat = [{
    $source (`pad` `(` $pad_value^ `)` `low` $pad_low)? attr-dict
    `:` qualified(type($source)) `to` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def ITensorForkOp : Dataflow_Op<"itensor_fork", [Pure]> {
  let summary = "Copies every token to each result";
  let arguments = (ins ITensorType:$source);
  let results = (outs Variadic<ITensorType>:$copies);
  let assemblyFormat = "$source attr-dict `:` qualified(type($source)) `to` type($copies)";
  let hasVerifier = 1;
}

def ITensorChunkOp : Dataflow_Op<"itensor_chunk", [Pure]> {
  let summary = "Gives each result a range of the iterations of one loop";
  let arguments = (ins ITensorType:$source, I64Attr:$loop);
  let results = (outs Variadic<ITensorType>:$parts);
  let assemblyFormat =
      "$source `loop` $loop attr-dict `:` qualified(type($source)) `to` type($parts)";
  let hasVerifier = 1;
}

def ITensorConcatOp : Dataflow_Op<"itensor_concat", [Pure]> {
  let summary = "Takes a range of the iterations of one loop from each operand";
  let arguments = (ins Variadic<ITensorType>:$parts, I64Attr:$loop);
  let results = (outs ITensorType:$result);
  let assemblyFormat =
      "$parts `loop` $loop attr-dict `:` type($parts) `to` qualified(type($result))";
  let hasVerifier = 1;
}

def ITensorJoinOp : Dataflow_Op<"itensor_join", [Pure]> {
  let summary = "Takes a token from each operand in turn";
  let arguments = (ins Variadic<ITensorType>:$parts);
  let results = (outs ITensorType:$result);
  let assemblyFormat = "$parts attr-dict `:` type($parts) `to` qualified(type($result))";
  let hasVerifier = 1;
}

// Bridges

class RetypeStreamOp<string mnemonic, Type from, Type to>
    : Dataflow_Op<mnemonic, [HasParent<"KernelOp">]> {
  let arguments = (ins from:$source);
  let results = (outs to:$result);
  let assemblyFormat =
      "$source attr-dict `:` qualified(type($source)) `to` qualified(type($result))";
  let hasVerifier = 1;
}

def ITensorToStreamOp : RetypeStreamOp<"itensor_to_stream", ITensorType, StreamType> {
  let summary = "The reading end of an itensor, as a stream";
}

def StreamToITensorOp : RetypeStreamOp<"stream_to_itensor", StreamType, ITensorType> {
  let summary = "The reading end of a stream, as an itensor";
}

def StreamCastOp : RetypeStreamOp<"stream_cast", StreamType, StreamType> {
  let summary = "The same FIFO, with its tokens in another shape";
}

// Channels. An op whose guard is false does nothing, and its result is undefined.

class ChannelOp<string mnemonic, dag operands, string format, string channel,
                list<Trait> traits = []> : Dataflow_Op<mnemonic, traits> {
  let arguments = !con(operands, (ins Optional<I1>:$guard));
  let assemblyFormat =
      format # " (`if` $guard^)? attr-dict `:` qualified(type($" # channel # "))";
}

def StreamOp : Dataflow_Op<"stream"> {
  let summary = "A FIFO with one writer and one reader";
  let arguments = (ins StrAttr:$name);
  let results = (outs Res<StreamType, "", [MemAlloc]>:$stream);
  let assemblyFormat = "$name attr-dict `:` qualified(type($stream))";
  let hasVerifier = 1;
}

def StreamReadOp : ChannelOp<"stream_read", (ins StreamType:$stream), "$stream", "stream",
                             [TokenOf<"stream", "token", "StreamType">]> {
  let summary = "Pops a token, waiting while the stream is empty";
  let results = (outs AnyType:$token);
}

def StreamWriteOp : ChannelOp<"stream_write", (ins AnyType:$token, StreamType:$stream),
                              "$token `into` $stream", "stream",
                              [TokenOf<"stream", "token", "StreamType">]> {
  let summary = "Pushes a token, waiting while the stream is full";
}

def Side : I32EnumAttr<"Side", "the end of a buffer that a task holds",
    [I32EnumAttrCase<"Write", 0, "write">, I32EnumAttrCase<"Read", 1, "read">]> {
  let cppNamespace = "::lockstep::dataflow";
}

def BufferOp : Dataflow_Op<"buffer"> {
  let summary = "A ping-pong buffer: two halves of this shape, one writer and one reader";
  // `slide` holds a dimension, a step, and the rows of the ring that both halves lie in.
  let arguments = (ins StrAttr:$name, UnitAttr:$single, OptionalAttr<DenseI64ArrayAttr>:$slide);
  let results = (outs Res<AnyStaticShapeMemRef, "", [MemAlloc]>:$buffer);
  let assemblyFormat = "$name (`single` $single^)? (`slide` $slide^)? attr-dict `:` type($buffer)";
  let builders = [OpBuilder<(ins "::mlir::Type":$type, "::llvm::StringRef":$name), [{
    build($_builder, $_state, type, name, false, ::mlir::DenseI64ArrayAttr());
  }]>];
  let extraClassDeclaration = [{
    /// The bits of all its halves.
    int64_t getStoredBits();
  }];
  let hasVerifier = 1;
}

def BufferAcquireOp : ChannelOp<"buffer_acquire", (ins Side:$side, AnyStaticShapeMemRef:$buffer),
                                "$side $buffer", "buffer"> {
  let summary = "Waits for a free half to write, or a filled half to read";
}

def BufferReleaseOp : ChannelOp<"buffer_release", (ins Side:$side, AnyStaticShapeMemRef:$buffer),
                                "$side $buffer", "buffer"> {
  let summary = "Hands the half that the task holds to the other side";
}

def PortOp : Dataflow_Op<"port"> {
  let summary = "Opens external memory to one requesting and one responding task";
  let arguments = (ins StrAttr:$name, AnyStaticShapeMemRef:$memory,
                       ConfinedAttr<I64Attr, [IntPositive]>:$latency,
                       ConfinedAttr<I64Attr, [IntPositive]>:$interval,
                       ConfinedAttr<I64Attr, [IntPositive]>:$outstanding);
  let results = (outs Res<PortType, "", [MemAlloc]>:$port);
  let assemblyFormat = [{
    $name $memory `latency` $latency `interval` $interval `outstanding` $outstanding attr-dict
    `:` type($memory) `to` qualified(type($port))
  }];
  let hasVerifier = 1;
}

def ReadRequestOp : ChannelOp<"read_request", (ins PortType:$port, Index:$offset),
                              "$port `[` $offset `]`", "port"> {
  let summary = "Asks for the token that starts at a row-major element offset";
}

def ReadResponseOp : ChannelOp<"read_response", (ins PortType:$port), "$port", "port",
                               [TokenOf<"port", "token", "PortType">]> {
  let summary = "Takes the token of the oldest read request";
  let results = (outs AnyVectorOfAnyRank:$token);
}

def WriteRequestOp : ChannelOp<"write_request",
                               (ins AnyVectorOfAnyRank:$token, PortType:$port, Index:$offset),
                               "$token `into` $port `[` $offset `]`", "port",
                               [TokenOf<"port", "token", "PortType">]> {
  let summary = "Stores a token from a row-major element offset on";
}

def WriteResponseOp : ChannelOp<"write_response", (ins PortType:$port), "$port", "port"> {
  let summary = "Takes the acknowledgement of the oldest write request";
}

// Pipelines

def PipelineOp : Dataflow_Op<"pipeline", [SingleBlock, RecursiveMemoryEffects]> {
  let summary = "A perfect loop nest whose iterations overlap once it has a schedule";
  let arguments = (ins DenseI64ArrayAttr:$trips,
                       OptionalAttr<ConfinedAttr<I64Attr, [IntPositive]>>:$interval);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "`trips` $trips (`interval` $interval^)? attr-dict-with-keyword $region";
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    /// The loop counters, outermost first. Each starts at 0 and has step 1.
    ::mlir::Block::BlockArgListType getIndices() {
      return getBody()->getArguments().take_front(getTrips().size());
    }
    /// What the previous iteration yielded. Undefined in the first.
    ::mlir::Block::BlockArgListType getCarried() {
      return getBody()->getArguments().drop_front(getTrips().size());
    }
    int64_t getIterationCount();
  }];
}

def GuardOp : Dataflow_Op<"guard", [Pure, HasParent<"PipelineOp">]> {
  let summary = "Whether the pipeline's indices lie in a set";
  let arguments = (ins Builtin_IntegerSetAttr:$set, Variadic<Index>:$indices);
  let results = (outs I1:$holds);
  let assemblyFormat = "$set `(` $indices `)` attr-dict";
  let hasVerifier = 1;
}

def InstructionOp : Dataflow_Op<"instruction", [Pure, IsolatedFromAbove, SingleBlock]> {
  let summary = "Copies of a user's module, side by side. The region is what they compute";
  // `cost` has what one copy takes, by the keys of `resourceKinds`.
  let arguments = (ins StrAttr:$name, Variadic<VectorOfRank<[1]>>:$inputs,
                       ConfinedAttr<I64Attr, [IntPositive]>:$copies,
                       ConfinedAttr<I64Attr, [IntNonNegative]>:$latency, DictionaryAttr:$cost);
  let results = (outs VectorOfRank<[1]>:$output);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    $name `(` $inputs `)` `copies` $copies `latency` $latency `cost` $cost attr-dict-with-keyword
    `:` functional-type($inputs, $output) $region
  }];
  let hasRegionVerifier = 1;
}
