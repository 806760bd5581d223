#include "semantics/ir/dataflow/TileOrder.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/DialectImplementation.h"

using namespace mlir;

namespace lockstep::dataflow {

static ParseResult parseList(AsmParser &parser, StringRef keyword, SmallVector<int64_t> &values) {
  return failure(
      parser.parseKeyword(keyword) ||
      parser.parseCommaSeparatedList(AsmParser::Delimiter::Square,
                                     [&] { return parser.parseInteger(values.emplace_back()); }) ||
      parser.parseComma());
}

Type ITensorType::parse(AsmParser &parser) {
  SMLoc start = parser.getCurrentLocation();
  Type token;
  SmallVector<int64_t> trips;
  SmallVector<int64_t> steps;
  AffineMap map;
  int64_t depth = 0;
  if (parser.parseLess() || parser.parseType(token) || parser.parseComma() ||
      parseList(parser, "trips", trips) || parseList(parser, "steps", steps) ||
      parser.parseAffineMap(map))
    return {};
  if (succeeded(parser.parseOptionalComma()) &&
      (parser.parseKeyword("depth") || parser.parseInteger(depth)))
    return {};
  if (parser.parseGreater())
    return {};
  auto emitError = [&] { return parser.emitError(start); };
  return getChecked(function_ref<InFlightDiagnostic()>(emitError), parser.getContext(), token,
                    ArrayRef<int64_t>(trips), ArrayRef<int64_t>(steps), map, depth);
}

void ITensorType::print(AsmPrinter &printer) const {
  printer << '<' << getTokenType() << ", trips [" << getTrips() << "], steps [" << getSteps()
          << "], " << getMap();
  if (getDepth() != 0)
    printer << ", depth " << getDepth();
  printer << '>';
}

static LogicalResult verifyFifo(function_ref<InFlightDiagnostic()> emitError, Type token,
                                int64_t depth) {
  auto tile = dyn_cast<ShapedType>(token);
  bool isTile = isa<RankedTensorType, VectorType>(token) && tile.hasStaticShape() &&
                tile.getNumElements() > 0 && tile.getElementType().isIntOrIndexOrFloat();
  if (!isTile && !token.isIntOrIndexOrFloat())
    return emitError() << "needs a scalar, or a static tensor or vector, as its token, got "
                       << token;
  if (depth < 0)
    return emitError() << "needs a positive depth, got " << depth;
  return success();
}

LogicalResult ITensorType::verify(function_ref<InFlightDiagnostic()> emitError, Type tokenType,
                                  ArrayRef<int64_t> trips, ArrayRef<int64_t> steps, AffineMap map,
                                  int64_t depth) {
  if (failed(verifyFifo(emitError, tokenType, depth)))
    return failure();
  auto isPositive = [](int64_t value) { return value > 0; };
  if (trips.size() != map.getNumDims() || steps.size() != map.getNumDims() ||
      !llvm::all_of(trips, isPositive) || !llvm::all_of(steps, isPositive))
    return emitError() << "needs one positive trip count and step for each of the map's "
                       << map.getNumDims() << " inputs [itensor_c1]";
  auto tile = dyn_cast<ShapedType>(tokenType);
  if (map.getNumSymbols() != 0 || (tile && tile.getRank() != map.getNumResults()))
    return emitError() << "needs a map with no symbols and one result for each dimension of "
                       << tokenType << " [itensor_c2]";
  SmallVector<AffineExpr> indices;
  for (auto [loop, step] : llvm::enumerate(steps))
    indices.push_back(getAffineDimExpr(loop, map.getContext()) * step);
  for (AffineExpr offset : map.getResults())
    if (int64_t least = valueRange(offset.replaceDims(indices), trips).first; least < 0)
      return emitError() << "needs offsets that are not negative, got " << least << " [itensor_c2]";
  return success();
}

Type ITensorType::getScalarType() const { return getElementTypeOrSelf(getTokenType()); }

SmallVector<int64_t> ITensorType::getTileShape() const {
  if (auto tile = dyn_cast<ShapedType>(getTokenType()))
    return SmallVector<int64_t>(tile.getShape());
  return SmallVector<int64_t>(getMap().getNumResults(), 1);
}

SmallVector<int64_t> ITensorType::getFullShape() const { return TileOrder::of(*this).fullShape(); }

int64_t ITensorType::getTokenCount() const { return computeProduct(getTrips()); }

LogicalResult StreamType::verify(function_ref<InFlightDiagnostic()> emitError, Type tokenType,
                                 int64_t depth) {
  return verifyFifo(emitError, tokenType, depth);
}

} // namespace lockstep::dataflow
