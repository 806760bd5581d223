#include "golden/cases/OldSyntax.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Regex.h"

using namespace mlir;

namespace lockstep {

namespace {

/// `from` lies in the user's text, within one line.
struct Edit {
  StringRef from;
  std::string to;
};

/// Collects the edits for one op. `rest` is the text after its name.
class OpEditor {
public:
  OpEditor(StringRef name, StringRef rest, std::vector<Edit> &edits)
      : name(name), rest(rest), edits(edits) {}

  void run();

private:
  bool match(StringRef pattern);
  StringRef takeShapedType();
  void replace(StringRef from, const Twine &to) { edits.push_back({from, to.str()}); }
  void insertAfter(StringRef text, const Twine &added) { replace(text.take_back(0), added); }
  void editMatmul();
  void editElementwise();
  void editBufferCast();
  void editVectorElement();

  StringRef name, rest;
  std::vector<Edit> &edits;
  SmallVector<StringRef> groups;
};

} // namespace

/// Takes the pattern off the front of `rest`, and leaves its groups in `groups`.
bool OpEditor::match(StringRef pattern) {
  constexpr size_t longestOp = 2048;
  if (!llvm::Regex(("^" + pattern).str()).match(rest.take_front(longestOp), &groups))
    return false;
  rest = rest.drop_front(groups[0].size());
  return true;
}

/// Such as `memref<4xf32, strided<[1]>>`, or empty.
StringRef OpEditor::takeShapedType() {
  StringRef start = rest;
  if (!match("(memref|vector)<"))
    return {};
  for (int depth = 1; depth > 0 && !rest.empty(); rest = rest.drop_front()) {
    if (rest.starts_with("->"))
      rest = rest.drop_front();
    else if (rest.front() == '<' || rest.front() == '>')
      depth += rest.front() == '<' ? 1 : -1;
  }
  StringRef type = start.drop_back(rest.size());
  return type.contains('\n') ? StringRef() : type;
}

/// `4xf32` of that type.
static StringRef shapeAndElement(StringRef type) {
  return type.split('<').second.drop_back().split(',').first;
}

static StringRef elementOf(StringRef type) {
  StringRef text = shapeAndElement(type);
  while (text.ltrim("0123456789?[]").starts_with("x"))
    text = text.split('x').second;
  return text;
}

void OpEditor::editMatmul() {
  bool batched = name.contains("batch");
  std::string loops = batched ? "b, " : "";
  auto map = [&](StringRef indices) {
    return "affine_map<(" + loops + "m, n, k) -> (" + loops + indices.str() + ")>";
  };
  bool left = name.ends_with("_a");
  replace(name, Twine(batched ? "linalg.batch_matmul" : "linalg.matmul") + " indexing_maps = [" +
                    map(left ? "k, m" : "m, k") + ", " + map(left ? "k, n" : "n, k") + ", " +
                    map("m, n") + "]");
}

void OpEditor::editElementwise() {
  if (match(" *[{] *fun = #linalg[.](unary|binary)_fn<([a-z_]+)> *[}]")) {
    StringRef function = groups[2];
    function.consume_back("_signed");
    replace(name, "linalg." + function);
    replace(groups[0], "");
  } else if (match("[[:space:]]*ins")) {
    replace(name, name.ends_with("unary") ? "linalg.exp" : "linalg.add");
  }
}

void OpEditor::editBufferCast() {
  bool toTensor = name.ends_with("tensor");
  if (name.ends_with("memref"))
    replace(name, "bufferization.to_buffer");
  if (!match("[^:]*:[[:space:]]*"))
    return;
  StringRef type = takeShapedType();
  if (type.empty() || match("[[:space:]]*to[[:space:]]"))
    return;
  std::string tensor = ("tensor<" + shapeAndElement(type) + ">").str();
  replace(type, toTensor ? type + " to " + tensor : tensor + " to " + type);
}

void OpEditor::editVectorElement() {
  bool splat = name.ends_with("splat");
  if (!match(splat ? "[^:]*()()( *: *)" : "[^[]*[[][^]:]*(: *index)? *([]])( *: *)"))
    return;
  StringRef indexType = groups[1];
  StringRef type = takeShapedType();
  if (type.empty())
    return;
  StringRef word = name.contains("insert") ? " into " : " from ";
  replace(name, splat ? "vector.broadcast" : name.drop_back(strlen("element")));
  if (!indexType.empty())
    replace(indexType, "");
  replace(type, elementOf(type) + (splat ? " to " : word) + type);
}

void OpEditor::run() {
  StringRef renamed = llvm::StringSwitch<StringRef>(name)
                          .Case("tensor.pack", "linalg.pack")
                          .Case("tensor.unpack", "linalg.unpack")
                          .Case("arith.maxf", "arith.maximumf")
                          .Case("arith.minf", "arith.minimumf")
                          .Default("");
  if (rest.starts_with("\"")) {
    // In generic form only the name matters.
    if (name == "bufferization.to_memref")
      renamed = "bufferization.to_buffer";
    if (name == "vector.splat")
      renamed = "vector.broadcast";
    if (!renamed.empty())
      replace(name, renamed);
  } else if (!renamed.empty()) {
    replace(name, renamed);
  } else if (name == "tensor.expand_shape" || name == "memref.expand_shape") {
    if (match("[^[]*[[][]0-9,[:space:][]*[]]|^[^[]*[[][]]") &&
        !rest.ltrim().starts_with("output_shape"))
      insertAfter(groups[0], " output_shape []");
  } else if (name.starts_with("linalg.") && name.contains("matmul_transpose_")) {
    editMatmul();
  } else if (name == "linalg.matmul_unsigned") {
    replace(name, "linalg.matmul {cast = #linalg.type_fn<cast_unsigned>}");
  } else if (name.starts_with("linalg.elemwise_")) {
    editElementwise();
  } else if (name == "bufferization.to_memref" || name == "bufferization.to_tensor") {
    editBufferCast();
  } else if (name == "vector.splat" || name == "vector.extractelement" ||
             name == "vector.insertelement") {
    editVectorElement();
  } else if (name == "vector.reduction" || name == "vector.multi_reduction") {
    if (match(" *<(max|min)f>"))
      insertAfter(groups[1], "num");
  } else if (name == "transform.structured.tile_using_for") {
    if (match("( *%[[:alnum:]_#]+) *[[]"))
      insertAfter(groups[1], " tile_sizes");
  }
}

static std::vector<Edit> findEdits(StringRef text) {
  auto inWord = [](char c) { return llvm::isAlnum(c) || StringRef("_.$%@#!^").contains(c); };
  std::vector<Edit> edits;
  while (!text.empty()) {
    if (text.starts_with("//")) {
      text = text.drop_until([](char c) { return c == '\n'; });
      continue;
    }
    bool quoted = text.consume_front("\"");
    StringRef word = text.take_while(inWord);
    text = text.drop_front(word.size());
    if (word.contains('.') && (!quoted || text.starts_with("\"(")))
      OpEditor(word, text, edits).run();
    while (quoted && !text.empty() && text.front() != '"')
      text = text.substr(text.front() == '\\' ? 2 : 1);
    if (quoted || word.empty())
      text = text.substr(1);
  }
  return edits;
}

SyntaxEdits SyntaxEdits::modernize(std::string &text) {
  SyntaxEdits result;
  std::string modern;
  StringRef rest = text;
  unsigned line = 1;
  const char *lineStart = rest.begin();
  for (const Edit &edit : findEdits(text)) {
    if (edit.from.begin() < rest.begin())
      continue;
    StringRef kept = rest.take_front(edit.from.begin() - rest.begin());
    if (size_t last = kept.rfind('\n'); last != StringRef::npos) {
      line += kept.count('\n');
      lineStart = kept.begin() + last + 1;
    }
    result.lines[line].push_back({static_cast<unsigned>(kept.end() - lineStart + 1),
                                  static_cast<unsigned>(edit.from.size()),
                                  static_cast<unsigned>(edit.to.size())});
    modern += kept;
    modern += edit.to;
    rest = rest.drop_front(kept.size() + edit.from.size());
  }
  modern += rest;
  text = std::move(modern);
  return result;
}

Location SyntaxEdits::restore(Location location, StringRef name) const {
  auto position = dyn_cast<FileLineColLoc>(location);
  if (!position || position.getFilename() != name || !lines.contains(position.getLine()))
    return location;
  unsigned column = position.getColumn();
  for (const Shift &shift : lines.at(position.getLine())) {
    if (column >= shift.column + shift.added)
      column = column - shift.added + shift.removed;
    else
      column = std::min(column, shift.column);
  }
  return FileLineColLoc::get(position.getFilename(), position.getLine(), column);
}

void SyntaxEdits::restoreLocations(ModuleOp module, StringRef name) const {
  if (empty())
    return;
  module.walk([&](Operation *op) { op->setLoc(restore(op->getLoc(), name)); });
  module.walk([&](Block *block) {
    for (BlockArgument argument : block->getArguments())
      argument.setLoc(restore(argument.getLoc(), name));
  });
}

/// The old form allowed one open extent in a group, which the source's extent then settles.
template <typename ExpandOp>
static void addOutputShape(ExpandOp op) {
  if (op->getNumOperands() != 1 || op->getNumResults() != 1 || !op.getReassociationAttr() ||
      (op.getStaticOutputShapeAttr() && !op.getStaticOutputShape().empty()))
    return;
  auto source = dyn_cast<ShapedType>(op->getOperand(0).getType());
  auto result = dyn_cast<ShapedType>(op->getResult(0).getType());
  if (!source || !result || !source.hasRank() || !result.hasRank())
    return;
  op.setStaticOutputShape(result.getShape());

  OpBuilder builder(op);
  ArrayRef<int64_t> extents = result.getShape();
  for (auto [axis, attribute] : llvm::enumerate(op.getReassociationAttr())) {
    auto members = dyn_cast<ArrayAttr>(attribute);
    if (!members || members.size() > extents.size() || std::cmp_less_equal(source.getRank(), axis))
      return;
    ArrayRef<int64_t> group = extents.take_front(members.size());
    extents = extents.drop_front(members.size());
    if (llvm::count(group, ShapedType::kDynamic) != 1)
      continue;
    int64_t known = 1;
    for (int64_t extent : group)
      known *= ShapedType::isDynamic(extent) ? 1 : extent;
    using DimOp = std::conditional_t<std::is_same_v<ExpandOp, tensor::ExpandShapeOp>, tensor::DimOp,
                                     memref::DimOp>;
    op.getContext()->template loadDialect<arith::ArithDialect>();
    Value whole = DimOp::create(builder, op.getLoc(), op->getOperand(0), axis);
    Value divisor = arith::ConstantIndexOp::create(builder, op.getLoc(), known);
    op.getOutputShapeMutable().append(
        arith::DivUIOp::create(builder, op.getLoc(), whole, divisor).getResult());
  }
}

/// The body of a `linalg.map` used to take its inputs alone.
static void addInitArgument(linalg::MapOp op) {
  if (op->getNumRegions() != 1 || op->getRegion(0).empty() || op->getNumOperands() == 0)
    return;
  Block &body = op->getRegion(0).front();
  auto init = dyn_cast<ShapedType>(op->getOperands().back().getType());
  if (init && body.getNumArguments() + 1 == op->getNumOperands())
    body.addArgument(init.getElementType(), op.getLoc());
}

void completeOldOps(ModuleOp module) {
  module.walk([](Operation *op) {
    llvm::TypeSwitch<Operation *>(op)
        .Case<tensor::ExpandShapeOp, memref::ExpandShapeOp>([](auto old) { addOutputShape(old); })
        .Case(addInitArgument);
  });
}

} // namespace lockstep
