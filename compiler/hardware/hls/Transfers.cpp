#include "compiler/hardware/hls/Transfers.h"

#include "compiler/cxx/Scalars.h"
#include "compiler/hardware/Operators.h"
#include "compiler/hardware/hls/Carried.h"
#include "compiler/hardware/hls/Holds.h"

using namespace mlir;
using namespace lockstep::cxx;
using namespace lockstep::dataflow;

namespace lockstep::hardware::hls {

/// The vendor's vectors have no value until they are given one.
static std::string zeroOf(Type type) {
  Expression zero = literal(type, APInt::getZero(elementBits(getElementTypeOrSelf(type))));
  return zero.isTyped || laneCount(type) == 1 ? zero.text : call(scalarType(type), zero).text;
}

static void writeUnder(Code &code, const std::string &condition, function_ref<void()> write) {
  if (!condition.empty())
    code.open("if (" + condition + ")");
  write();
  if (!condition.empty())
    code.close();
}

SmallVector<Value> Transfers::neededBy(Operation *op, const Link &link) {
  SmallVector<Value> needed;
  if (isa<StreamWriteOp, WriteRequestOp>(op))
    needed.push_back(op->getOperand(0));
  if (isa<ReadRequestOp, WriteRequestOp>(op) && link.channel->port.kind != PortKind::Stream)
    needed.push_back(op->getOperand(link.channel->writes ? 2 : 1));
  if (Value guard = ChannelAccess::of(op)->guard)
    needed.push_back(guard);
  return needed;
}

void Transfers::declareKeeper(Value keeper, const Link &link, Code &code, Statements &statements) {
  std::string name = statements.names.take(link.source + "_token");
  code.line(link.carried + " " + name + " = " + zeroOf(keeper.getType()) + ";");
  statements.bind(keeper, {name});
}

std::string Transfers::conditionOf(Operation *op) {
  Value guard = ChannelAccess::of(op)->guard;
  return guard ? statements.scalar(guard).text : "";
}

Expression Transfers::addressOf(Operation *op, Value offset, const Link &link) {
  if (link.channel->port.kind == PortKind::OnChip)
    return statements.scalar(offset);
  int64_t lanes =
      laneCount(cast<PortType>(link.channel->value.getType()).getTokenType()) / link.beats;
  if (AffineExpr place = onCounters(offset, cast<PipelineOp>(op->getParentOp())))
    return counters.valueOf(place.floorDiv(lanes));
  return infix(statements.scalar(offset), "/", Expression::number(lanes));
}

void Transfers::pop(Operation *op, const Link &link) {
  // The token may be the answer to a write that has been put off.
  if (statements.hasDeferred())
    statements.flush();
  std::string condition = conditionOf(op);
  std::string read = link.variable + ".read();";
  Value keeper = keeperOf(op);
  Value token = keeper || op->getNumResults() == 0 ? keeper : op->getResult(0);
  if (!token || !statements.isUsed(token))
    return writeUnder(code, condition, [&] { code.line(read); });
  if (!keeper && condition.empty()) {
    std::string name = statements.names.take(link.source + "_token");
    code.line("const " + link.carried + " " + name + " = " + read);
    return statements.bind(token, {name});
  }
  if (!keeper)
    declareKeeper(token, link, code, statements);
  writeUnder(code, condition, [&] { code.line(*statements.arrayOf(token) + " = " + read); });
}

SmallVector<std::string> Transfers::pack(Value value, Type element, int64_t beats,
                                         const Link &link) {
  bool converts = element != getElementTypeOrSelf(value);
  auto convert = [=](const Expression &lane) {
    return converts ? call(scalarType(element), lane).text : lane.text;
  };
  int64_t lanes = laneCount(value.getType());
  if (lanes == 1)
    return {convert(statements.scalar(value))};
  // A token that was just read has the right type already.
  if (std::optional<std::string> token = statements.arrayOf(value);
      token && !converts && beats == 1 &&
      isa_and_present<StreamReadOp, ReadResponseOp>(LaneSource::of(value).root.getDefiningOp()))
    return {*token};
  std::string name = statements.names.take("token");
  code.line(tokenType(element, lanes / beats) + " " + name +
            (beats == 1 ? "" : "[" + std::to_string(beats) + "]") + ";");
  statements.act(lanes, value, [=, &code = code](ArrayRef<Expression> in, const Expression &lane) {
    std::string beat =
        beats == 1 ? "" : "[" + digitOf(lane, lanes, lanes / beats, beats).text + "]";
    code.line(name + beat + "[" + digitOf(lane, lanes, 1, lanes / beats).text +
              "] = " + convert(in[0]) + ";");
  });
  return llvm::map_to_vector(llvm::seq(beats), [&](int64_t beat) {
    return beats == 1 ? name : name + "[" + std::to_string(beat) + "]";
  });
}

void Transfers::writeWhenDue(Operation *op, std::vector<std::string> lines) {
  statements.afterwards([&code = code, condition = conditionOf(op), lines = std::move(lines)] {
    writeUnder(code, condition, [&] {
      for (const std::string &line : lines)
        code.line(line);
    });
  });
}

void Transfers::push(StreamWriteOp op, const Link &link) {
  std::string token = pack(op.getToken(), getElementTypeOrSelf(op.getToken()), 1, link).front();
  writeWhenDue(op, {link.variable + ".write(" + token + ");"});
}

void Transfers::store(WriteRequestOp op, const Link &link) {
  Value token = op->getOperand(0);
  bool isStream = link.channel->port.kind == PortKind::Stream;
  Expression address = isStream ? Expression() : addressOf(op, op.getOffset(), link);
  std::vector<std::string> lines;
  for (auto [beat, word] :
       llvm::enumerate(pack(token, storedType(token.getType()), link.beats, link)))
    lines.push_back(link.argument + (isStream
                                         ? ".write(" + word + ");"
                                         : "[" + plus(address, beat).text + "] = " + word + ";"));
  lines.push_back(link.variable + ".write(true);");
  writeWhenDue(op, std::move(lines));
}

void Transfers::fetch(ReadRequestOp op, const Link &link) {
  VectorType token = op.getPort().getType().getTokenType();
  int64_t lanes = laneCount(token);
  bool converts = storedType(token) != token.getElementType();
  bool isStream = link.channel->port.kind == PortKind::Stream;
  Expression address = isStream ? Expression() : addressOf(op, op.getOffset(), link);
  auto wordAt = [&](int64_t beat) {
    return link.argument + (isStream ? ".read()" : "[" + plus(address, beat).text + "]");
  };
  auto convert = [&](const std::string &stored) {
    return converts ? "wrap<" + scalarType(token) + ">(" + stored + ")" : stored;
  };
  if (lanes == 1 || (!converts && link.beats == 1))
    return writeWhenDue(op, {link.variable + ".write(" + convert(wordAt(0)) + ");"});
  std::string condition = conditionOf(op);
  statements.flush();
  writeUnder(code, condition, [&] {
    std::string words = statements.names.take("words");
    std::string name = statements.names.take("token");
    code.list("const " + link.word + " " + words + "[" + Twine(link.beats) + "] = {",
              llvm::map_to_vector(llvm::seq(link.beats), wordAt), "};");
    code.line(link.carried + " " + name + ";");
    statements.forEachLane(lanes, [&](const Expression &lane) {
      int64_t perWord = lanes / link.beats;
      code.line(name + "[" + lane.text + "] = " +
                convert(words + "[" + digitOf(lane, lanes, perWord, link.beats).text + "][" +
                        digitOf(lane, lanes, 1, perWord).text + "]") +
                ";");
    });
    code.line(link.variable + ".write(" + name + ");");
  });
}

void Transfers::write(Operation *op, const Link &link) {
  TypeSwitch<Operation *>(op)
      .Case([&](StreamWriteOp each) { push(each, link); })
      .Case([&](ReadRequestOp each) { fetch(each, link); })
      .Case([&](WriteRequestOp each) { store(each, link); })
      .Default([&](Operation *each) { pop(each, link); });
}

} // namespace lockstep::hardware::hls
