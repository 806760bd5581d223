#include "golden/quantize/Drift.h"

#include "compiler/quantize/static/Plan.h"
#include "golden/Elements.h"
#include "golden/quantize/Floats.h"
#include "golden/quantize/Watch.h"

using namespace mlir;

namespace lockstep::quantize {

void Distance::add(double exact, double rounded) {
  if (!std::isfinite(exact) || exact <= plainMaskLimit)
    return;
  squares += exact * exact;
  squaredErrors += (exact - rounded) * (exact - rounded);
  largestError = std::max(largestError, std::abs(exact - rounded));
}

double Distance::relative() const {
  // Against numbers that are all zero, any error is total.
  return squares == 0 ? static_cast<double>(squaredErrors != 0)
                      : std::sqrt(squaredErrors / squares);
}

/// In the order of the float program.
static std::vector<LayerDrift> listLayers(ModuleOp module, const Rewritten &rewritten,
                                          SmallVectorImpl<size_t> &layerOfProbe,
                                          SmallVectorImpl<bool> &isLast) {
  DenseMap<Value, SmallVector<size_t>> probesOf;
  for (auto [position, probe] : llvm::enumerate(rewritten.probes))
    probesOf[probe.source].push_back(position);
  layerOfProbe.resize(rewritten.probes.size());
  isLast.resize(rewritten.probes.size());

  std::vector<LayerDrift> layers;
  SmallVector<size_t> lastProbes;
  llvm::StringMap<size_t> positions;
  auto visit = [&](Value value, const std::string &name) {
    for (size_t probe : probesOf.lookup(value)) {
      auto [entry, isNew] = positions.try_emplace(name, layers.size());
      if (isNew) {
        layers.push_back({name});
        lastProbes.emplace_back();
      }
      layerOfProbe[probe] = entry->second;
      lastProbes[entry->second] = probe;
    }
  };
  auto function = *module.getOps<func::FuncOp>().begin();
  for (BlockArgument argument : function.getArguments())
    visit(argument, llvm::formatv("(input {0})", argument.getArgNumber()));
  for (Operation &op : function.getOps())
    for (Value result : op.getResults())
      visit(result, layerName(op.getLoc()));
  for (size_t probe : lastProbes)
    isLast[probe] = true;

  for (const RoundedWeight &weight : rewritten.weights) {
    auto [entry, isNew] = positions.try_emplace(weight.layer, layers.size());
    if (isNew)
      layers.push_back({weight.layer});
    std::optional<RoundedWeight> &worst = layers[entry->second].weights;
    if (!worst || weight.error > worst->error)
      worst = weight;
  }
  return layers;
}

static void compareOutput(const Tensor &exact, const Tensor &rounded,
                          const std::optional<Grid> &grid, OutputDrift &drift) {
  std::vector<double> expected = numbersOf(exact);
  std::vector<double> actual = numbersOf(rounded);
  for (auto [a, b] : llvm::zip_equal(expected, actual))
    drift.distance.add(a, grid ? grid->numberOf(b) : b);
  int64_t width = exact.shape().empty() ? 1 : exact.shape().back();
  for (int64_t start = 0; width > 1 && holdsFloats(exact) && start < exact.size(); start += width) {
    auto argmax = [&](ArrayRef<double> all) {
      return llvm::max_element(all.slice(start, width)) - all.begin();
    };
    ++drift.rows;
    drift.sameArgmax += argmax(expected) == argmax(actual);
  }
}

llvm::Expected<Drift> measureDrift(const Case &source, const Rewritten &rewritten,
                                   const Interface &interface, ArrayRef<Inputs> samples) {
  ArrayRef<Probe> probes = rewritten.probes;
  SmallVector<size_t> layerOfProbe;
  SmallVector<bool> isLast;
  Drift drift{.runs = samples.size(),
              .layers = listLayers(*source.module, rewritten, layerOfProbe, isLast)};
  drift.outputs.resize(source.signature.outputs.size());

  std::vector<Tensor> exact(probes.size());
  auto viewExact = [&](size_t position, const Tensor &tensor) {
    const Probe &probe = probes[position];
    LayerDrift &layer = drift.layers[layerOfProbe[position]];
    if (isLast[position])
      exact[position] = tensor;
    if (!probe.grid)
      return;
    layer.rounded += tensor.size();
    for (double number : numbersOf(tensor))
      layer.saturated += number > probe.maskLimit && !probe.grid->holds(number);
  };
  SmallVector<size_t> compared;
  llvm::copy_if(llvm::seq(probes.size()), std::back_inserter(compared),
                [&](size_t position) { return isLast[position]; });
  auto viewRounded = [&](size_t slot, const Tensor &tensor) {
    const Probe &probe = probes[compared[slot]];
    std::optional<Distance> &distance = drift.layers[layerOfProbe[compared[slot]]].distance;
    if (!distance)
      distance.emplace();
    Field numbers = Field(tensor.shape(), numbersOf(tensor)) * probe.scale + probe.offset;
    for (auto [a, b] : llvm::zip_equal(numbersOf(exact[compared[slot]]), numbers.values))
      if (a > probe.maskLimit)
        distance->add(a, b);
  };
  Watch before(source, *source.module,
               llvm::map_to_vector(probes, [](const Probe &probe) { return probe.source; }),
               viewExact);
  Watch after(source, *rewritten.module,
              llvm::map_to_vector(compared, [&](size_t at) { return probes[at].rounded; }),
              viewRounded);

  for (auto [run, floats] : llvm::enumerate(samples)) {
    source.announce({}, llvm::formatv("measuring errors, run {0} of {1}", run + 1, samples.size()));
    Inputs inputs = floats;
    for (auto [input, grid] : llvm::zip(inputs, interface.inputs))
      if (grid)
        input =
            quantizeTensor(input, *grid, IntegerType::get(input.type().getContext(), narrowBits));
    auto expected = before.run(floats);
    auto actual = expected ? after.run(inputs) : expected.takeError();
    if (!actual)
      return actual.takeError();
    for (auto [position, output] : llvm::enumerate(drift.outputs))
      compareOutput((*expected)[position], (*actual)[position],
                    interface.outputs.empty() ? std::nullopt : interface.outputs[position], output);
    if (run == 0)
      std::tie(drift.firstInputs, drift.firstOutputs) = std::pair(inputs, std::move(*actual));
  }
  return drift;
}

} // namespace lockstep::quantize
