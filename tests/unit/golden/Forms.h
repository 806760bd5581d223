// Small programs and inputs for the judge's tests.
#pragma once

#include "golden/Context.h"
#include "golden/Elements.h"
#include "golden/Form.h"

#include "mlir/Parser/Parser.h"

#include <catch2/catch.hpp>
#include <random>

namespace lockstep::testing {

struct Forms {
  std::unique_ptr<mlir::MLIRContext> context = createContext();
  std::vector<mlir::OwningOpRef<mlir::ModuleOp>> modules;
  std::mt19937 random{1};

  /// Each pair of `edits` replaces its first text by its second, everywhere.
  Form parse(std::string text, llvm::ArrayRef<std::pair<std::string, std::string>> edits = {}) {
    for (const auto &[from, to] : edits) {
      REQUIRE(text.find(from) != std::string::npos);
      for (size_t at = text.find(from); at != std::string::npos;
           at = text.find(from, at + to.size()))
        text.replace(at, from.size(), to);
    }
    modules.push_back(mlir::parseSourceString<mlir::ModuleOp>(text, context.get(), "test.mlir"));
    REQUIRE(modules.back());
    return {*modules.back()};
  }

  /// Floats from -1 to 1, unless `draw` gives them.
  std::vector<Tensor> inputsOf(const Form &form, const std::function<double()> &draw = {}) {
    std::vector<Tensor> inputs;
    for (mlir::RankedTensorType type :
         llvm::cantFail(signatureOf(llvm::cantFail(findEntry(form.module, "")))).inputs) {
      std::vector<double> numbers(type.getNumElements());
      for (double &number : numbers)
        number = draw ? draw() : (static_cast<double>(random()) * 0x1p-31) - 1;
      inputs.push_back(tensorOf(type, numbers));
    }
    return inputs;
  }

  static std::vector<Tensor> run(const Form &form, llvm::ArrayRef<Tensor> inputs) {
    auto outputs = form.run(form.module, inputs, {});
    if (!outputs)
      FAIL(llvm::toString(outputs.takeError()));
    return std::move(*outputs);
  }
};

} // namespace lockstep::testing
