#include "compiler/sizes/SizeTables.h"

using namespace mlir;

namespace lockstep::sizes {

bool isConstant(Table table) { return llvm::all_equal(*table); }

int64_t mostOf(Table table) { return *llvm::max_element(*table); }

bool SizeTables::canHold(ArrayRef<RunTimeSizes::Size> sizes) {
  int64_t choices = 1;
  for (const RunTimeSizes::Size &size : sizes)
    choices = std::min(mostChoices + 1, choices * (size.most - size.least + 1));
  return choices <= mostChoices;
}

SizeTables::SizeTables(ArrayRef<RunTimeSizes::Size> sizes) : sizes(sizes) {
  for (const RunTimeSizes::Size &size : sizes)
    counts.push_back(size.most - size.least + 1);
  strides = computeStrides(counts);
}

Table SizeTables::tabulate(function_ref<int64_t(size_t)> value) {
  std::vector<int64_t> values(computeProduct(counts));
  for (auto [choice, each] : llvm::enumerate(values))
    each = value(choice);
  return &*tables.insert(std::move(values)).first;
}

Table SizeTables::of(const RunTimeSizes::Extent &extent) {
  return tabulate([&](size_t choice) {
    int64_t sum = extent.constant;
    for (auto [factor, size, count, stride] : llvm::zip(extent.factors, sizes, counts, strides))
      sum += factor * (size.least + static_cast<int64_t>(choice) / stride % count);
    return sum;
  });
}

Table SizeTables::product(Table left, Table right) {
  return tabulate([&](size_t choice) {
    return (APInt(64, (*left)[choice]) * APInt(64, (*right)[choice])).getSExtValue();
  });
}

using Rule = std::function<APInt(ArrayRef<APInt>)>;

/// A choice of sizes that divides by zero is no valid one, so any value will do there.
static Rule dividing(APInt (*divide)(const APInt &, const APInt &)) {
  return [=](ArrayRef<APInt> in) { return in[1].isZero() ? in[1] : divide(in[0], in[1]); };
}

static Rule ruleOf(Operation *op) {
  using In = ArrayRef<APInt>;
  using Int = const APInt &;
  namespace ops = llvm::APIntOps;
  return TypeSwitch<Operation *, Rule>(op)
      .Case([](arith::AddIOp) { return [](In in) { return in[0] + in[1]; }; })
      .Case([](arith::SubIOp) { return [](In in) { return in[0] - in[1]; }; })
      .Case([](arith::MulIOp) { return [](In in) { return in[0] * in[1]; }; })
      .Case([](arith::AndIOp) { return [](In in) { return in[0] & in[1]; }; })
      .Case([](arith::OrIOp) { return [](In in) { return in[0] | in[1]; }; })
      .Case([](arith::XOrIOp) { return [](In in) { return in[0] ^ in[1]; }; })
      .Case([](arith::MinSIOp) { return [](In in) { return ops::smin(in[0], in[1]); }; })
      .Case([](arith::MaxSIOp) { return [](In in) { return ops::smax(in[0], in[1]); }; })
      .Case([](arith::MinUIOp) { return [](In in) { return ops::umin(in[0], in[1]); }; })
      .Case([](arith::MaxUIOp) { return [](In in) { return ops::umax(in[0], in[1]); }; })
      .Case([](arith::SelectOp) { return [](In in) { return in[in[0].isZero() ? 2 : 1]; }; })
      .Case([](arith::DivSIOp) { return dividing([](Int a, Int b) { return a.sdiv(b); }); })
      .Case([](arith::DivUIOp) { return dividing([](Int a, Int b) { return a.udiv(b); }); })
      .Case([](arith::RemSIOp) { return dividing([](Int a, Int b) { return a.srem(b); }); })
      .Case([](arith::RemUIOp) { return dividing([](Int a, Int b) { return a.urem(b); }); })
      .Case([](arith::FloorDivSIOp) {
        return dividing(
            [](Int a, Int b) { return ops::RoundingSDiv(a, b, APInt::Rounding::DOWN); });
      })
      .Case([](arith::CeilDivSIOp) {
        return dividing([](Int a, Int b) { return ops::RoundingSDiv(a, b, APInt::Rounding::UP); });
      })
      .Case([](arith::CmpIOp compare) {
        return [predicate = compare.getPredicate()](In in) {
          return APInt(1, arith::applyCmpPredicate(predicate, in[0], in[1]) ? 1 : 0);
        };
      })
      .Case<arith::ExtSIOp, arith::TruncIOp, arith::IndexCastOp>(
          [](auto) { return [](In in) { return in[0]; }; })
      .Case<arith::ExtUIOp, arith::IndexCastUIOp>(
          [](auto) { return [](In in) { return in[0].zext(64); }; })
      .Default(Rule());
}

Table SizeTables::resultOf(Operation *op, ArrayRef<Table> operands) {
  auto isSmall = [](Type type) { return type.isIntOrIndex() && elementBits(type) <= 64; };
  if (op->getNumResults() != 1 || !isSmall(op->getResult(0).getType()) ||
      !llvm::all_of(op->getOperandTypes(), isSmall) || llvm::is_contained(operands, nullptr))
    return nullptr;
  if (APInt value; matchPattern(op, m_ConstantInt(&value)))
    return constant(value.getSExtValue());
  Rule rule = ruleOf(op);
  if (!rule)
    return nullptr;
  auto widths = llvm::map_to_vector(op->getOperandTypes(), elementBits);
  unsigned width = elementBits(op->getResult(0).getType());
  SmallVector<APInt, 3> in(operands.size());
  return tabulate([&](size_t choice) {
    for (auto [value, table, bits] : llvm::zip(in, operands, widths))
      value = APInt(bits, (*table)[choice], /*isSigned=*/true);
    return rule(in).sextOrTrunc(width).getSExtValue();
  });
}

std::optional<RunTimeSizes::Extent> SizeTables::asLinear(Table table) {
  if (!llvm::all_of(*table, llvm::isInt<32>))
    return std::nullopt;
  RunTimeSizes::Extent extent{table->front()};
  for (auto [size, count, stride] : llvm::zip(sizes, counts, strides)) {
    extent.factors.push_back(count == 1 ? 0 : (*table)[stride] - table->front());
    extent.constant -= extent.factors.back() * size.least;
  }
  return of(extent) == table ? std::optional(extent) : std::nullopt;
}

} // namespace lockstep::sizes
