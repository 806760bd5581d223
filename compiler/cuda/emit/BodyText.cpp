#include "compiler/cuda/emit/BodyText.h"

#include "compiler/cuda/Passes.h"
#include "compiler/cuda/emit/IndexText.h"
#include "compiler/cuda/emit/Printable.h"
#include "compiler/cuda/kernels/IndexRanges.h"
#include "compiler/cxx/Scalars.h"
#include "semantics/ir/Tensor.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using lockstep::cxx::Expression;

namespace lockstep::cuda {

std::string typeText(Type type, bool isWritten) {
  if (!isa<MemRefType>(type))
    return cxx::scalarType(type) + " ";
  return (isWritten ? "" : "const ") + cxx::scalarType(type) + " *";
}

bool isWritten(Value memref) {
  return llvm::any_of(memref.getUsers(), [](Operation *user) {
    if (isa<ViewLikeOpInterface, memref::TransposeOp>(user))
      return isWritten(user->getResult(0));
    return !isa<memref::LoadOp, vector::LoadOp, nvgpu::LdMatrixOp>(user);
  });
}

std::string calledName(FunctionOpInterface function) {
  if (function.isExternal() || isa<gpu::GPUFuncOp>(function))
    return function.getName().str();
  // Names that differ may have the same letters.
  auto number = std::distance(function->getBlock()->begin(), function->getIterator());
  return identifierOf("function_" + Twine(number) + "_" + function.getName());
}

static int64_t lanesOf(Value value) {
  auto vector = dyn_cast<VectorType>(value.getType());
  return vector ? vector.getNumElements() : 1;
}

/// Such an op is an index into what it moves, and no statement.
static bool movesLanes(Operation *op) {
  return op->getNumResults() == 1 && cxx::LaneSource::of(op->getResult(0)).root != op->getResult(0);
}

static llvm::ConstantRange valuesOf(Value value) {
  unsigned bits = elementBits(getElementTypeOrSelf(value));
  if (APInt known; matchPattern(value, m_ConstantInt(&known)))
    return {known.sextOrTrunc(bits)};
  std::optional<Interval> range = value.getType().isIndex() ? rangeOf(value) : std::nullopt;
  if (!range)
    return llvm::ConstantRange::getFull(bits);
  return llvm::ConstantRange::getNonEmpty(APInt(bits, range->low, /*isSigned=*/true),
                                          APInt(bits, range->high, /*isSigned=*/true) + 1);
}

static Expression laneText(Operation *op, ArrayRef<Expression> in) {
  std::string type = cxx::scalarType(op->getResult(0).getType());
  if (isa<arith::RemFOp>(op))
    return cxx::call("remainder_of", in);
  if (isa<math::ClampFOp>(op))
    return cxx::call("maximum", {cxx::call("minimum", {in[0], in[2]}), in[1]});
  if (isa<math::CountLeadingZerosOp, math::CountTrailingZerosOp, math::CtPopOp>(op))
    return cxx::call((isa<math::CtPopOp>(op)               ? "count_ones<"
                      : isa<math::CountLeadingZerosOp>(op) ? "leading_zeros<"
                                                           : "trailing_zeros<") +
                         type + ">",
                     in);
  auto isFloat = [](Type each) { return isa<FloatType>(getElementTypeOrSelf(each)); };
  bool onFloats = (isFloat(op->getOperand(0).getType()) || isFloat(op->getResult(0).getType())) &&
                  !isa<arith::SelectOp, arith::BitcastOp>(op);
  return onFloats ? cxx::floatOp(op, in) : cxx::integerOp(op, in, valuesOf);
}

static std::string stringLiteral(StringRef text) {
  std::string literal = "\"";
  for (unsigned char letter : text) {
    if (llvm::isPrint(letter) && !StringRef("\\\"?").contains(static_cast<char>(letter)))
      literal += static_cast<char>(letter);
    else
      literal +=
          {'\\', char('0' + letter / 64), char('0' + letter / 8 % 8), char('0' + letter % 8)};
  }
  return literal + "\"";
}

namespace {

class BodyPrinter {
public:
  BodyPrinter(cxx::Code &code, const cxx::Names &names)
      : code(code), text(code, names, {.before = "#pragma unroll"}) {}

  void print(FunctionOpInterface function, ArrayRef<std::string> parameters) {
    function->walk([&](Operation *op) {
      for (Value operand : movesLanes(op) ? ValueRange() : ValueRange(op->getOperands()))
        text.expectUse(operand);
    });
    ArrayRef<BlockArgument> arguments = function.front().getArguments();
    for (auto [argument, name] : llvm::zip(arguments, parameters))
      text.bind(argument, {name});
    for (Value memory : arguments.drop_front(parameters.size())) {
      std::string name = text.names.take("shared");
      code.line("__shared__ __align__(16) " + cxx::scalarType(memory.getType()) + " " + name + "[" +
                Twine(cast<MemRefType>(memory.getType()).getNumElements()) + "];");
      text.bind(memory, {name});
    }
    if (ValueRange results = print(function.front()); !results.empty())
      code.line("return " + text.scalar(results.front()).text + ";");
  }

private:
  using Variables = SmallVector<std::string>;

  /// Gives what the block yields.
  ValueRange print(Block &block) {
    for (Operation &op : block.without_terminator())
      if (!movesLanes(&op))
        print(&op);
    if (!isa<scf::YieldOp>(block.back()))
      text.flush();
    return block.back().getOperands();
  }

  void print(Operation *op) {
    TypeSwitch<Operation *>(op)
        .Case<arith::ConstantOp, affine::AffineApplyOp, scf::ForOp, scf::IfOp, scf::WhileOp,
              memref::LoadOp, memref::StoreOp, vector::LoadOp, vector::StoreOp,
              vector::FromElementsOp, nvgpu::LdMatrixOp, nvgpu::MmaSyncOp, func::CallOp>(
            [&](auto own) { printOp(own); })
        .Case<gpu::ThreadIdOp, gpu::BlockIdOp>([&](auto id) {
          std::string word = isa<gpu::ThreadIdOp>(op) ? "thread" : "block";
          bindIndex(id, word, {word + "Idx." + stringifyEnum(id.getDimension()).str()});
        })
        .Case([&](ub::PoisonOp poison) {
          text.bindSplat(poison, {cxx::scalarType(poison.getType()) + "()"});
        })
        .Case([&](vector::ShuffleOp) { text.defineShuffle(op); })
        .Case([&](gpu::BarrierOp) { statement("__syncthreads()"); })
        .Case([&](gpu::ShuffleOp shuffle) {
          bindScalar(shuffle.getShuffleResult(), "other",
                     cxx::call("__shfl_xor_sync", {{"0xffffffff"},
                                                   text.scalar(shuffle.getValue()),
                                                   text.scalar(shuffle.getOffset())}));
        })
        .Case([&](cf::AssertOp check) {
          statement(
              cxx::call("require", {text.scalar(check.getArg()), {stringLiteral(check.getMsg())}})
                  .text);
        })
        .Default([&](Operation *) {
          if (isa<MemRefType>(op->getResult(0).getType()))
            return printView(op);
          text.define(
              op->getResult(0), cxx::resultWord(op), op->getOperands(),
              [op](ArrayRef<Expression> in, const Expression &) { return laneText(op, in); });
        });
  }

  // Values.

  void statement(const Twine &line) {
    text.flush();
    code.line(line + ";");
  }

  void bindScalar(Value value, StringRef word, const Expression &from) {
    std::string name = text.names.take(word);
    statement("const " + typeText(value.getType()) + name + " = " + from.text);
    text.bind(value, {name});
  }

  void bindIndex(Value value, StringRef word, const Expression &from, bool isWide = false) {
    std::string name = text.names.take(word);
    code.line((isWide ? "const int64_t " : "const int ") + name + " = " + from.text + ";");
    text.bind(value, {name, Expression::Form::Primary, isWide});
  }

  SmallVector<Expression> scalars(ValueRange values) {
    return llvm::map_to_vector(values, [&](Value value) { return text.scalar(value); });
  }

  void printOp(arith::ConstantOp op) {
    Attribute value = op.getValue();
    if (auto splat = dyn_cast<SplatElementsAttr>(value))
      value = splat.getSplatValue<Attribute>();
    auto real = dyn_cast<FloatAttr>(value);
    text.bindSplat(op, cxx::literal(op.getType(), real ? real.getValue().bitcastToAPInt()
                                                       : cast<IntegerAttr>(value).getValue()));
  }

  /// An index that is used once, by what follows it, needs no name.
  void printOp(affine::AffineApplyOp op) {
    Expression index = indexText(op, scalars(op.getOperands()));
    if (op->hasOneUse() && op->user_begin()->getBlock() == op->getBlock() &&
        !isa<affine::AffineApplyOp, scf::YieldOp>(*op->user_begin()))
      return text.bind(op, index);
    // Such as `thread_div_16`.
    SmallVector<StringRef> words;
    StringRef(index.text).split(words, ' ');
    bool isDigit = words.size() == 3 && (words[1] == "/" || words[1] == "%") &&
                   words[0] == identifierOf(words[0]);
    bindIndex(op,
              isDigit ? (words[0] + (words[1] == "/" ? "_div_" : "_mod_") + words[2]).str() : "i",
              index, index.isTyped);
  }

  void printOp(vector::FromElementsOp op) {
    SmallVector<Expression> lanes = scalars(op.getElements());
    if (lanes.size() == 1)
      return text.bind(op, lanes.front());
    std::string name = text.names.take("lanes");
    code.list("const " + typeText(op.getType()) + name + "[" + Twine(lanes.size()) + "] = {",
              llvm::map_to_vector(
                  lanes,
                  [&](const Expression &lane) {
                    return lane.isTyped ? lane.text
                                        : cxx::call(cxx::scalarType(op.getType()), lane).text;
                  }),
              "};");
    text.bind(op, {name});
  }

  void printOp(func::CallOp op) {
    auto callee = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(op, op.getCalleeAttr());
    Expression call = cxx::call(calledName(callee), scalars(op.getOperands()));
    op.getNumResults() ? bindScalar(op.getResult(0), "result", call) : statement(call.text);
  }

  // Variables, which loops and branches assign.

  std::string declare(Value like, StringRef word) {
    std::string name;
    if (lanesOf(like) > 1)
      name = text.declareArray(like.getType(), lanesOf(like), word);
    else
      code.line(typeText(like.getType()) + (name = text.names.take(word)) + ";");
    return name;
  }

  void assign(const std::string &variable, Value value) {
    if (text.arrayOf(value) == variable)
      return;
    text.act(lanesOf(value), value,
             [&code = code, variable, isArray = lanesOf(value) > 1](ArrayRef<Expression> in,
                                                                    const Expression &lane) {
               code.line(variable + (isArray ? "[" + lane.text + "]" : "") + " = " + in[0].text +
                         ";");
             });
  }

  /// A variable that starts as `value`. It is the value's own if nothing else will read that.
  std::string variableFrom(Value value, Operation *user, StringRef word) {
    if (variables.contains(value) && value.hasOneUse() &&
        value.getParentBlock() == user->getBlock())
      return *text.arrayOf(value);
    std::string name = declare(value, word);
    assign(name, value);
    return name;
  }

  void bindVariables(ValueRange values, ArrayRef<std::string> names) {
    for (auto [value, name] : llvm::zip(values, names)) {
      text.bind(value, {name});
      variables.insert(value);
    }
  }

  /// All at once: no variable changes before the last value that reads it has been computed.
  void assignAll(ArrayRef<std::string> names, ValueRange values, ValueRange carried) {
    bool isLaneByLane = names.size() == 1 && llvm::all_of(carried, [](Value own) {
                          return llvm::none_of(own.getUsers(), movesLanes);
                        });
    bool isDirect = isLaneByLane || carried.empty();
    Variables held(names);
    for (auto [name, value, own] : llvm::zip(names, values, held)) {
      if (!isDirect && text.arrayOf(value) != name)
        own = declare(value, "next");
      assign(own, value);
    }
    text.flush();
    for (auto [name, value, own] : llvm::zip(names, values, held))
      if (own != name)
        code.line(
            llvm::formatv(lanesOf(value) > 1 ? "copy_lanes({0}, {1});" : "{0} = {1};", name, own)
                .str());
  }

  Variables carry(ValueRange starts, Operation *loop) {
    text.flush();
    Variables names =
        llvm::map_to_vector(starts, [&](Value start) { return variableFrom(start, loop, "sum"); });
    text.flush();
    return names;
  }

  void printOp(scf::ForOp op) {
    Variables names = carry(op.getInitArgs(), op);
    bindVariables(op.getRegionIterArgs(), names);
    bindVariables(op.getResults(), names);
    Value counter = op.getInductionVar();
    std::optional<Interval> range = counter.getType().isIndex() ? rangeOf(counter) : std::nullopt;
    std::optional<int64_t> step = getConstantIntValue(op.getStep());
    bool isNarrow =
        range && step && *step < (1 << 30) && Interval{-(1 << 30), 1 << 30}.holds(*range);
    std::string type = cxx::scalarType(counter.getType());
    Expression name{text.names.take("k"), Expression::Form::Primary, !isNarrow};
    auto bounds = scalars({op.getLowerBound(), op.getUpperBound(), op.getStep()});
    Expression test = op.getUnsignedCmp()
                          ? cxx::call("less_unsigned<" + type + ">", {name, bounds[1]})
                          : cxx::infix(name, "<", bounds[1]);
    if (op->hasAttr(unrollAttribute))
      code.line("#pragma unroll");
    code.open("for (" + (isNarrow ? "int" : type) + " " + name.text + " = " + bounds[0].text +
              "; " + test.text + "; " +
              (step == 1 ? "++" + name.text : name.text + " += " + bounds[2].text) + ")");
    text.bind(counter, name);
    assignAll(names, print(*op.getBody()), op.getRegionIterArgs());
    code.close();
  }

  void printOp(scf::IfOp op) {
    text.flush();
    Variables names = llvm::map_to_vector(op.getResults(),
                                          [&](Value result) { return declare(result, "chosen"); });
    code.open("if (" + text.scalar(op.getCondition()).text + ")");
    assignAll(names, print(*op.thenBlock()), {});
    if (op.elseBlock()) {
      code.otherwise();
      assignAll(names, print(*op.elseBlock()), {});
    }
    code.close();
    bindVariables(op.getResults(), names);
  }

  void printOp(scf::WhileOp op) {
    Variables before = carry(op.getInits(), op);
    Variables after = llvm::map_to_vector(op.getResults(),
                                          [&](Value result) { return declare(result, "state"); });
    bindVariables(op.getBeforeArguments(), before);
    bindVariables(op.getAfterArguments(), after);
    bindVariables(op.getResults(), after);
    code.open("while (true)");
    assignAll(after, print(*op.getBeforeBody()).drop_front(), {});
    code.line("if (" + cxx::prefix("!", text.scalar(op.getConditionOp().getCondition())).text +
              ")");
    code.line("  break;");
    assignAll(before, print(*op.getAfterBody()), {});
    code.close();
  }

  // Memory.

  std::string elementAt(Value memref, ValueRange indices) {
    return text.scalar(memref).text + "[" +
           offsetText(cast<MemRefType>(memref.getType()), scalars(indices)).text + "]";
  }

  /// The name of an array that holds the vector.
  std::string arrayOf(Value vector) {
    text.flush();
    std::optional<std::string> name = text.arrayOf(vector);
    if (!name) {
      assign(name.emplace(declare(vector, "lanes")), vector);
      text.flush();
    }
    return *name;
  }

  void printOp(memref::LoadOp op) {
    bindScalar(op, "loaded", {elementAt(op.getMemref(), op.getIndices())});
  }

  void printOp(memref::StoreOp op) {
    Expression value = text.scalar(op.getValue());
    statement(elementAt(op.getMemref(), op.getIndices()) + " = " + value.text);
  }

  void printOp(vector::LoadOp op) {
    std::string name = declare(op, "loaded");
    statement("load_lanes(" + name + ", &" + elementAt(op.getBase(), op.getIndices()) + ")");
    text.bind(op, {name});
  }

  void printOp(vector::StoreOp op) {
    std::string name = arrayOf(op.getValueToStore());
    statement("store_lanes(&" + elementAt(op.getBase(), op.getIndices()) + ", " + name + ")");
  }

  void printOp(nvgpu::LdMatrixOp op) {
    std::string name = declare(op, "fragment");
    statement((op.getTranspose() ? "load_matrices<true>(" : "load_matrices<false>(") + name +
              ", &" + elementAt(op.getSrcMemref(), op.getIndices()) + ")");
    text.bind(op, {name});
  }

  void printOp(nvgpu::MmaSyncOp op) {
    std::string rows = arrayOf(op.getMatrixA());
    std::string columns = arrayOf(op.getMatrixB());
    std::string sums = variableFrom(op.getMatrixC(), op, "sum");
    statement("add_matrix_product(" + sums + ", " + rows + ", " + columns + ")");
    bindVariables(op.getResult(), sums);
  }

  void printView(Operation *op) {
    auto source = cast<MemRefType>(op->getOperand(0).getType());
    Expression pointer = text.scalar(op->getOperand(0));
    auto numbers = [&](ArrayRef<OpFoldResult> values) {
      return llvm::map_to_vector(values, [&](OpFoldResult value) {
        std::optional<int64_t> known = getConstantIntValue(value);
        return known ? Expression::number(*known) : text.scalar(cast<Value>(value));
      });
    };
    std::string type = typeText(op->getResult(0).getType(), isWritten(op->getResult(0)));
    if (auto slice = dyn_cast<memref::SubViewOp>(op))
      pointer = cxx::plus(pointer, offsetText(source, numbers(slice.getMixedOffsets())));
    else if (auto cast = dyn_cast<memref::ReinterpretCastOp>(op))
      pointer = cxx::plus(cxx::plus(pointer, -source.getStridesAndOffset().second),
                          numbers(cast.getMixedOffsets()).front());
    else if (auto view = dyn_cast<memref::ViewOp>(op))
      pointer = cxx::call("reinterpret_cast<" + type + ">",
                          cxx::plus(pointer, text.scalar(view.getByteShift())));
    if (pointer.form != Expression::Form::Primary) {
      std::string name = text.names.take("view");
      code.line(type + "const " + name + " = " + pointer.text + ";");
      pointer = {name};
    }
    text.bind(op->getResult(0), pointer);
  }

  cxx::Code &code;
  cxx::Statements text;
  DenseSet<Value> variables;
};

} // namespace

void printBody(cxx::Code &code, const cxx::Names &names, FunctionOpInterface function,
               ArrayRef<std::string> parameters) {
  BodyPrinter(code, names).print(function, parameters);
}

} // namespace lockstep::cuda
