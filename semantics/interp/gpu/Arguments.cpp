#include "semantics/interp/gpu/Arguments.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

using namespace mlir;

namespace lockstep::interp {

bool mayBeWritten(Value memory, Region &kernel) {
  return llvm::any_of(memory.getUsers(), [&](Operation *user) {
    if (!kernel.isAncestor(user->getParentRegion()))
      return false;
    if (isa<ViewLikeOpInterface, LLVM::GEPOp>(user))
      return mayBeWritten(user->getResult(0), kernel);
    return !isa<LLVM::LoadOp>(user) && !hasSingleEffect<MemoryEffects::Read>(user);
  });
}

static int64_t bytesOf(const View &view) { return elementCount(view.sizes) * view.elementBytes; }

LentBuffers::LentBuffers(Machine &machine, MutableArrayRef<Argument> arguments) : machine(machine) {
  auto canLend = [&](const Argument &own) {
    const View &view = own.view;
    return view.buffer && own.isWhole && bytesOf(view) < view.buffer->size() &&
           view.buffer->holds(view.firstByte(), bytesOf(view)) &&
           llvm::all_of(
               arguments,
               [&](const Argument &other) {
                 return !view.mayOverlap(other.view) ||
                        (other.isWhole && other.view.firstByte() == view.firstByte() &&
                         bytesOf(other.view) == bytesOf(view));
               });
  };
  for (auto [argument, isLent] : llvm::zip(arguments, llvm::map_to_vector(arguments, canLend))) {
    if (!isLent)
      continue;
    View &view = argument.view;
    auto loan = llvm::find_if(loans, [&](const Loan &each) {
      return each.owner == view.buffer && each.at == view.firstByte() &&
             each.copy->size() == bytesOf(view);
    });
    if (loan == loans.end()) {
      BufferRef copy = machine.allocate(bytesOf(view), 0);
      copy->write(0, view.window().first, copy->size());
      copy->isMemory = true;
      copy->isConstant = view.buffer->isConstant;
      loan = loans.insert(loan, {view.buffer, copy, view.firstByte()});
    }
    loan->isWritten |= argument.isWritten;
    view.buffer = loan->copy;
    view.base = view.offset = 0;
  }
}

LentBuffers::~LentBuffers() {
  for (const Loan &loan : loans) {
    if (loan.isWritten && !loan.copy->isConstant)
      loan.owner->write(loan.at, loan.copy->lanes(), loan.copy->size());
    machine.release(*loan.copy, "belonged to a launch that has ended");
  }
}

} // namespace lockstep::interp
