#include "compiler/cpu/kernels/Kernel.h"

#include "compiler/Rewriting.h"
#include "compiler/cpu/Passes.h"
#include "compiler/cpu/kernels/LaneBuilder.h"
#include "compiler/intrinsics/calls/Place.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using llvm::divideCeilSigned;

namespace lockstep::cpu {

static constexpr int64_t cacheLine = 64;
/// Beyond both, LLVM's unrolling gains nothing, and on in-order cores it spills the sums.
static constexpr size_t fewSums = 8;
static constexpr int64_t fewSteps = 8;

namespace {

/// A tile's place along the rows or the columns.
struct TileSide {
  AffineExpr number, inBlock;
  int64_t size = 1;
};

class Writer {
public:
  Writer(const Nest &nest, const Schedule &schedule, func::FuncOp product)
      : nest(nest), group(nest.group), schedule(schedule), product(product),
        code(group.root->getLoc(), group.last()), builder(code.builder), point(group.origin()),
        steps(nest.steps()), width(schedule.vectors * nest.lanes),
        innerSteps(steps.empty() ? 1 : llvm::product_of(ArrayRef(steps).drop_front())),
        depthBlocks(steps.empty() ? 1 : divideCeilSigned(steps.front(), schedule.depth)) {}

  void write(PackedWeights &packed) {
    allocate(packed);
    Operation *frame = code.enterFrame();
    SmallVector<int64_t> tasks = group.extentsOf(nest.batch());
    int64_t down = divideCeilSigned(nest.extent(nest.row), schedule.rows * schedule.rowTiles);
    int64_t across = divideCeilSigned(nest.extent(nest.column), width * schedule.panels);
    tasks.append({schedule.rowsFirst ? down : across, schedule.rowsFirst ? across : down});
    shareAmongThreads(tasks, [&](ArrayRef<AffineExpr> task) {
      llvm::copy(task.drop_back(2), point.begin());
      writeBlocks(task[nest.row + !schedule.rowsFirst], task[nest.row + schedule.rowsFirst]);
    });
    removeRedundantOps(frame);
    group.replaceWith(outputs);
  }

private:
  using Task = function_ref<void(ArrayRef<AffineExpr>)>;

  Value allocate(ArrayRef<int64_t> shape, Type element) {
    return memref::AllocOp::create(builder, MemRefType::get(shape, element),
                                   builder.getI64IntegerAttr(cacheLine));
  }

  void allocate(PackedWeights &packed) {
    for (Type type : group.last()->getResultTypes())
      outputs.push_back(allocate(cast<ShapedType>(type).getShape(), getElementTypeOrSelf(type)));
    Type element = product           ? getElementTypeOrSelf(product.getArgument(0))
                   : nest.panelInput ? group.inputs[*nest.panelInput].element
                                     : nullptr;
    if (nest.weights)
      panels = packed.panelsOf(nest, width, element);
    else if (schedule.packs)
      panels = allocate(schedule.threads * schedule.panels * panelSize(), element);

    // Beyond this, a loop over the rows takes no longer than their code would to be fetched.
    constexpr int64_t unrolledOps = 256;
    finishesInLoop = !steps.empty() && schedule.rows > 1 &&
                     intrinsics::isWholeBytes(group.starts[0].element) &&
                     opCountsOf(group).second * schedule.rows * schedule.vectors > unrolledOps;
    if (depthBlocks > 1 || finishesInLoop)
      sums = allocate(schedule.threads * waitingTiles() * schedule.rows * width,
                      group.starts[0].element);
  }

  /// In one block of terms.
  int64_t panelSize() const { return schedule.depth * innerSteps * width * nest.termsPerStep; }
  int64_t waitingTiles() const { return depthBlocks > 1 ? schedule.rowTiles * schedule.panels : 1; }

  void forEachTask(ArrayRef<int64_t> extents, Indices counters, Task visit) {
    if (counters.size() == extents.size())
      return visit(counters);
    code.loop(code.constant(extents[counters.size()]), [&](AffineExpr counter) {
      counters.push_back(counter);
      forEachTask(extents, counters, visit);
    });
  }

  /// Each thread gets a run of the iterations of the fewest outer loops that divide evenly.
  void shareAmongThreads(ArrayRef<int64_t> extents, Task visit) {
    thread = code.constant(0);
    int64_t threads = std::min(schedule.threads, llvm::product_of(extents));
    if (threads == 1)
      return forEachTask(extents, {}, visit);
    ArrayRef<int64_t> shared = extents.take_front();
    while (shared.size() < extents.size() && !sharesEvenly(llvm::product_of(shared), threads))
      shared = extents.take_front(shared.size() + 1);
    int64_t tasks = llvm::product_of(shared);
    auto bounds = llvm::map_to_vector(std::array<int64_t, 3>{0, threads, 1}, [&](int64_t bound) {
      return code.valueOf(code.constant(bound));
    });
    auto parallel = scf::ParallelOp::create(builder, bounds[0], bounds[1], bounds[2]);
    parallel->setAttr(threadsAttribute, builder.getUnitAttr());
    builder.setInsertionPointToStart(parallel.getBody());
    thread = code.addVariable(parallel.getInductionVars().front(), threads);
    AffineExpr first = (thread * tasks).floorDiv(threads);
    code.loop(((thread + 1) * tasks).floorDiv(threads) - first, [&](AffineExpr own) {
      Indices counters = digitsOf(code.name(first + own, tasks), shared);
      for (auto [counter, extent] : llvm::zip(counters, shared))
        counter = code.name(counter, extent);
      forEachTask(extents, counters, visit);
    });
  }

  /// The whole tiles of a block in a loop, and then a shorter one if the block is the last.
  void forEachTile(AffineExpr block, int64_t perBlock, int64_t extent, int64_t size,
                   function_ref<void(TileSide)> visit) {
    int64_t whole = extent / size;
    AffineExpr first = block * perBlock;
    code.loop(code.least(code.constant(perBlock), whole - first),
              [&](AffineExpr own) { visit({code.name(first + own, whole), own, size}); });
    if (extent % size != 0)
      code.where(first + (perBlock - 1 - whole), [&] {
        visit({code.constant(whole), code.constant(whole % perBlock), extent % size});
      });
  }

  void writeBlocks(AffineExpr rowBlock, AffineExpr columnBlock) {
    auto forEachPanel = [&](function_ref<void(TileSide)> visit) {
      forEachTile(columnBlock, schedule.panels, nest.extent(nest.column), width, visit);
    };
    code.loop(code.constant(depthBlocks), [&](AffineExpr block) {
      depthBlock = block;
      if (!steps.empty())
        depth = code.least(code.constant(schedule.depth), steps.front() - block * schedule.depth);
      if (schedule.packs && !nest.weights)
        pack(forEachPanel);
      forEachTile(rowBlock, schedule.rowTiles, nest.extent(nest.row), schedule.rows,
                  [&](TileSide rows) {
                    forEachPanel([&](TileSide columns) { writeTile(rows, columns); });
                  });
    });
  }

  NamedAttrList neverUnrolled() {
    MLIRContext *context = builder.getContext();
    auto never =
        LLVM::LoopUnrollAttr::get(context, builder.getBoolAttr(true), {}, {}, {}, {}, {}, {});
    return NamedAttrList(NamedAttribute(
        "loop_annotation", LLVM::LoopAnnotationAttr::get(context, {}, {}, {}, never, {}, {}, {}, {},
                                                         {}, {}, {}, {}, {}, {}, {})));
  }

  /// Keeps `point` current. `visit` gets the step's number within the block.
  Values forEachStep(ValueRange values, int64_t unroll,
                     function_ref<Values(AffineExpr, ValueRange)> visit, size_t level = 0,
                     AffineExpr outer = {}) {
    bool isInnermost = level + 1 == steps.size();
    auto at = [&](AffineExpr counter, ValueRange current) {
      AffineExpr step = level == 0 ? counter : outer * steps[level] + counter;
      point[nest.column + 1 + level] =
          (level == 0 ? depthBlock * schedule.depth + counter : counter) *
          (isInnermost ? nest.termsPerStep : 1);
      return isInnermost ? visit(step, current)
                         : forEachStep(current, unroll, visit, level + 1, step);
    };
    AffineExpr trips = level == 0 ? depth : code.constant(steps[level]);
    int64_t copies = isInnermost ? unroll : 1;
    Values most = code.loop(
        trips.floorDiv(copies), values,
        [&](AffineExpr round, ValueRange current) {
          Values next = current;
          for (int64_t copy : llvm::seq(copies)) {
            if (copies > 1 && nest.stepsPerLoad > 1 && copies % nest.stepsPerLoad == 0)
              stepInLoad = copy % nest.stepsPerLoad;
            next = at(round * copies + copy, next);
            stepInLoad.reset();
          }
          return next;
        },
        values.size() > fewSums && steps[level] > fewSteps ? neverUnrolled() : NamedAttrList());
    return code.loop(trips % copies, most, [&](AffineExpr rest, ValueRange current) {
      return at(trips.floorDiv(copies) * copies + rest, current);
    });
  }

  int64_t vectorsOf(TileSide columns) const { return divideCeilSigned(columns.size, nest.lanes); }

  Lanes lanesAt(AffineExpr row, TileSide columns, int64_t vector) const {
    int64_t count = std::min(nest.lanes, columns.size - vector * nest.lanes);
    Lanes lanes{point, count,
                product ? nest.lanes : static_cast<int64_t>(llvm::PowerOf2Ceil(count))};
    lanes.point[nest.row] = row;
    lanes.point[nest.column] = columns.number * width + vector * nest.lanes + code.lane;
    return lanes;
  }

  /// Where the panel's part of the current block of terms starts.
  AffineExpr startOf(TileSide columns) const {
    if (!nest.weights)
      return (thread * schedule.panels + columns.inBlock) * panelSize();
    ArrayRef<int64_t> shape = cast<ShapedType>(panels.getType()).getShape();
    AffineExpr batch = offsetIn(group.extentsOf(nest.batch()), ArrayRef(point).take_front(nest.row),
                                builder.getContext());
    return (batch * shape[1] + columns.number) * (shape[2] * shape[3]) + depthBlock * panelSize();
  }

  void pack(function_ref<void(function_ref<void(TileSide)>)> forEachPanel) {
    const Access &input = group.inputs[nest.panelInput.value_or(0)];
    auto copy = [&](AffineExpr step, TileSide columns) {
      for (int64_t vector : llvm::seq(vectorsOf(columns))) {
        Lanes lanes = lanesAt(code.constant(0), columns, vector);
        code.store(code.spread(code.read(input, lanes), lanes.width), panels,
                   startOf(columns) + step * width + vector * nest.lanes);
      }
    };
    auto forEachTerm = [&](function_ref<void(AffineExpr)> visit) {
      forEachStep({}, 1, [&](AffineExpr step, ValueRange) {
        visit(step);
        return Values();
      });
    };
    // The inner loop is the one along which the source lies.
    if (nest.strideOf(input, nest.column) == 1)
      forEachTerm(
          [&](AffineExpr step) { forEachPanel([&](TileSide columns) { copy(step, columns); }); });
    else
      forEachPanel(
          [&](TileSide columns) { forEachTerm([&](AffineExpr step) { copy(step, columns); }); });
  }

  /// The tiles of a block share the work of fetching the weights of the next, which follow these.
  void prefetch(AffineExpr next, AffineExpr step) {
    int64_t line = cacheLine / elementBytes(getElementTypeOrSelf(panels));
    for (int64_t ahead = 0; ahead < prefetchedPerStep(); ahead += line)
      memref::PrefetchOp::create(builder, code.bufferOf(panels, /*isFlat=*/true),
                                 code.valueOf(next + step * prefetchedPerStep() + ahead),
                                 /*isWrite=*/false, /*localityHint=*/2, /*isDataCache=*/true);
  }

  int64_t prefetchedPerStep() const {
    return divideCeilSigned(width * nest.termsPerStep, schedule.rowTiles);
  }

  AffineExpr nextWeights(TileSide rows, TileSide columns) {
    int64_t share = schedule.depth * innerSteps * prefetchedPerStep();
    int64_t last = cast<ShapedType>(panels.getType()).getNumElements() - share;
    return code.least(startOf(columns) + panelSize() + rows.inBlock * share,
                      code.constant(std::max<int64_t>(last, 0)));
  }

  /// What a row has for this step, as a part of one load with the steps around it if it can be.
  Value loadTerms(const Lanes &lanes) {
    const Access &values = group.inputs[1 - nest.panelInput.value_or(0)];
    int64_t loaded = stepInLoad ? nest.stepsPerLoad : 1;
    Value terms = code.load(code.bufferOf(values.source, /*isFlat=*/true),
                            values.offset.replaceDims(lanes.point) -
                                stepInLoad.value_or(0) * nest.termsPerStep,
                            loaded * nest.termsPerStep);
    if (product)
      terms =
          vector::BitCastOp::create(builder, VectorType::get(loaded, builder.getI32Type()), terms);
    return vector::ExtractOp::create(builder, terms, stepInLoad.value_or(0));
  }

  Value addProducts(Value sum, const Lanes &lanes, Value weights) {
    Value words = vector::BroadcastOp::create(builder, sum.getType(), loadTerms(lanes));
    Value everywhere = vector::BitCastOp::create(builder, weights.getType(), words);
    return func::CallOp::create(builder, product, ValueRange{everywhere, weights, sum})
        .getResult(0);
  }

  /// `values` has the outputs of each vector of each row in turn, as has the result.
  Values addStep(TileSide rows, TileSide columns, AffineExpr step, ValueRange values) {
    Values next;
    Values shared(vectorsOf(columns));
    forEachVector(rows, columns, [&](const Lanes &lanes, int64_t, int64_t vector) {
      if (schedule.packs && !shared[vector])
        shared[vector] =
            code.load(code.bufferOf(panels, /*isFlat=*/true),
                      startOf(columns) + (step * width + vector * nest.lanes) * nest.termsPerStep,
                      lanes.width * nest.termsPerStep);
      ValueRange current = values.drop_front(next.size());
      if (product)
        return next.push_back(addProducts(current.front(), lanes, shared[vector]));
      for (Value result : code.compute(group.root, nest.rootLoops, lanes, [&](unsigned operand) {
             if (operand >= group.inputs.size())
               return current[operand - group.inputs.size()];
             if (stepInLoad && operand != nest.panelInput)
               return loadTerms(lanes);
             return schedule.packs && operand == nest.panelInput
                        ? shared[vector]
                        : code.read(group.inputs[operand], lanes);
           }))
        next.push_back(code.spread(result, lanes.width));
    });
    return next;
  }

  void forEachVector(TileSide rows, TileSide columns,
                     function_ref<void(const Lanes &, int64_t row, int64_t vector)> visit) const {
    for (int64_t row : llvm::seq(rows.size))
      for (int64_t vector : llvm::seq(vectorsOf(columns)))
        visit(lanesAt(rows.number * schedule.rows + row, columns, vector), row, vector);
  }

  /// Takes the root's results through the epilogue, into the outputs.
  void finish(Values results, const Lanes &lanes) {
    for (const Group::Stage &stage : group.epilogue)
      results = code.compute(stage.op, stage.loops, lanes, [&](unsigned operand) {
        const std::optional<Access> &access = stage.operands[operand];
        return access ? code.read(*access, lanes) : results.front();
      });
    for (auto [result, buffer, output] : llvm::zip(results, outputs, group.outputs))
      code.write(result, buffer, output.offset, lanes);
  }

  AffineExpr placeOfSum(TileSide rows, TileSide columns, AffineExpr row, int64_t vector) const {
    AffineExpr tile = thread * waitingTiles();
    if (depthBlocks > 1)
      tile = tile + rows.inBlock * schedule.panels + columns.inBlock;
    return (tile * schedule.rows + row) * width + vector * nest.lanes;
  }

  Values startSums(TileSide rows, TileSide columns) {
    SmallVector<Type> types;
    forEachVector(rows, columns, [&](const Lanes &lanes, int64_t, int64_t) {
      for (const Access &start : group.starts)
        types.push_back(withLanes(start.element, lanes.width));
    });
    auto collect = [&](bool resumes) {
      Values values;
      forEachVector(rows, columns, [&](const Lanes &lanes, int64_t row, int64_t vector) {
        for (const Access &start : group.starts) {
          Value value =
              resumes ? code.load(sums, placeOfSum(rows, columns, code.constant(row), vector),
                                  lanes.width)
              : start.source
                  ? code.read(start, lanes)
                  : arith::ConstantOp::create(builder, builder.getZeroAttr(start.element));
          values.push_back(code.spread(value, lanes.width));
        }
      });
      return values;
    };
    return code.choose(
        depthBlock - 1, types, [&] { return collect(true); }, [&] { return collect(false); });
  }

  /// The turned input's value in each row. Empty unless the tile is a whole square.
  Values readTurned(TileSide rows, TileSide columns) {
    if (!nest.turnedInput || rows.size != nest.lanes || columns.size != nest.lanes ||
        nest.lanes == 1)
      return {};
    return code.transpose(llvm::map_to_vector(llvm::seq(nest.lanes), [&](int64_t column) {
      Lanes lanes{point, nest.lanes, nest.lanes};
      lanes.point[nest.row] = rows.number * schedule.rows + code.lane;
      lanes.point[nest.column] = columns.number * width + column;
      return code.spread(code.read(group.inputs[*nest.turnedInput], lanes), nest.lanes);
    }));
  }

  void writeElementwise(TileSide rows, TileSide columns) {
    Values turned = readTurned(rows, columns);
    forEachVector(rows, columns, [&](const Lanes &lanes, int64_t row, int64_t) {
      auto read = [&](unsigned operand) {
        size_t inputs = group.inputs.size();
        if (!turned.empty() && operand == nest.turnedInput)
          return turned[row];
        return code.read(operand < inputs ? group.inputs[operand] : group.starts[operand - inputs],
                         lanes);
      };
      finish(code.compute(group.root, nest.rootLoops, lanes, read), lanes);
    });
  }

  void writeTile(TileSide rows, TileSide columns) {
    if (steps.empty())
      return writeElementwise(rows, columns);

    AffineExpr next = schedule.prefetches ? nextWeights(rows, columns) : nullptr;
    Values results = forEachStep(startSums(rows, columns), schedule.unroll,
                                 [&](AffineExpr step, ValueRange values) {
                                   if (next)
                                     prefetch(next, step);
                                   return addStep(rows, columns, step, values);
                                 });
    std::fill(point.begin() + nest.column + 1, point.end(), code.constant(0));

    auto forEachResult = [&](bool finishes) {
      ArrayRef<Value> left = results;
      forEachVector(rows, columns, [&](const Lanes &lanes, int64_t row, int64_t vector) {
        if (finishes)
          finish(Values(left.take_front(group.starts.size())), lanes);
        else
          code.store(left.front(), sums, placeOfSum(rows, columns, code.constant(row), vector));
        left = left.drop_front(group.starts.size());
      });
      return Values();
    };
    AffineExpr isLast = depthBlock - (depthBlocks - 1);
    if (!finishesInLoop) {
      code.choose(
          isLast, {}, [&] { return forEachResult(true); }, [&] { return forEachResult(false); });
      return;
    }
    forEachResult(false);
    code.where(isLast, [&] {
      code.loop(code.constant(rows.size), [&](AffineExpr row) {
        for (int64_t vector : llvm::seq(vectorsOf(columns))) {
          Lanes lanes = lanesAt(rows.number * schedule.rows + row, columns, vector);
          finish({code.load(sums, placeOfSum(rows, columns, row, vector), lanes.width)}, lanes);
        }
      });
    });
  }

  const Nest &nest;
  const Group &group;
  const Schedule &schedule;
  func::FuncOp product;
  LaneBuilder code;
  ImplicitLocOpBuilder &builder;
  Indices point; ///< Of the batch and the terms.
  SmallVector<int64_t> steps;
  int64_t width, innerSteps, depthBlocks;

  Values outputs;
  Value panels;
  Value sums; ///< Tiles that wait for more terms, or for their epilogue.
  bool finishesInLoop = false;
  AffineExpr thread, depthBlock;
  std::optional<int64_t> stepInLoad; ///< While an unrolled step shares a load with others.
  AffineExpr depth;                  ///< The outermost steps of the current block.
};

} // namespace

void buildKernel(const Nest &nest, const Schedule &schedule, PackedWeights &packed,
                 func::FuncOp product) {
  Writer(nest, schedule, product).write(packed);
}

} // namespace lockstep::cpu
