// Runs a structured op a row of points at a time, with the results of the plain loop nest.
#pragma once

#include "semantics/interp/dialects/Dialects.h"
#include "semantics/interp/engine/Formula.h"

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace lockstep::interp {

/// A loop is *free* if it is by itself an index of every output. Its iterations then write
/// different elements, so free loops can be reordered and run side by side as the lanes of a row.
/// The other loops keep their order, and with it each element's order of accumulation.
class RowNest {
public:
  /// Null unless the maps are linear and the body is scalar arithmetic and reads of tensors.
  static std::unique_ptr<RowNest> decode(Decoder &d, mlir::linalg::LinalgOp op);

  /// Takes a view for each operand, with no buffer for a scalar. Gives false, having done nothing,
  /// if the operands overlap or an index is out of bounds.
  bool run(Frame &f, llvm::ArrayRef<const View *> views, llvm::ArrayRef<int64_t> trips);

private:
  /// One value of the body, in every lane.
  struct Row {
    Lanes lanes; ///< Its own, or directly those of an operand.
    int64_t elementBytes = 0;
    Lanes own;
    std::vector<uint8_t> storage;

    void reserve(int64_t count);
  };
  struct Step {
    enum class Kind : uint8_t { Arithmetic, Index, Apply, Extract };
    Kind kind = Kind::Arithmetic;
    mlir::Operation *op = nullptr;
    unsigned result = 0;
    llvm::SmallVector<unsigned, 3> operands;
    Arithmetic arithmetic;
    Formula formula;
    Reg tensor;
    unsigned loop = 0;
  };
  /// An operand. Its row has the operand's number.
  struct Access {
    std::vector<Formula> indices;
    bool isRead = false;
    std::optional<unsigned> yielded; ///< The row that an output receives.

    // For the current run.
    const View *view = nullptr;
    Extents loopStrides, laneStrides; ///< In elements.
    int64_t start = 0;
    bool isContiguous = false;
    int64_t loadedAt = 0, loadedLanes = 0;
  };

  unsigned rowOf(Decoder &d, mlir::Value value);
  bool decodeStep(Decoder &d, mlir::Operation *op);
  bool bind(llvm::ArrayRef<const View *> views, llvm::ArrayRef<int64_t> trips);
  void chooseLanes(llvm::ArrayRef<int64_t> trips);
  llvm::SmallVector<unsigned, 8> chooseOrder(llvm::ArrayRef<int64_t> trips) const;
  void runRow(Frame &f);
  void load(Access &access, Row &row, int64_t at);
  void runStep(Frame &f, const Step &step, uint8_t *destination);
  void runByLane(Frame &f, const Step &step, Row &result);

  std::vector<Row> rows;
  llvm::DenseMap<mlir::Value, unsigned> rowNumbers;
  llvm::SmallVector<std::pair<unsigned, Reg>> uniforms; ///< Rows that repeat a register.
  std::vector<Step> steps;
  llvm::SmallVector<Access, 3> accesses;
  llvm::SmallVector<unsigned> freeLoops; ///< In the order of the first output's dimensions.
  bool lastStepIsOutput = false;

  // For the current run. The loops that span a row are listed outermost first.
  llvm::SmallVector<unsigned, 6> laneLoops;
  Extents laneTrips, rowStrides, point;
  int64_t laneCount = 0;
};

} // namespace lockstep::interp
