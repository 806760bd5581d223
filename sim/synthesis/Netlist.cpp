#include "sim/synthesis/Netlist.h"

#include "sim/synthesis/DelayGraph.h"
#include "sim/synthesis/Primitives.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/MathExtras.h"

namespace lockstep {

namespace json = llvm::json;
using llvm::StringRef;
using Net = DelayGraph::Net;
using Kind = Primitive::Kind;

static const json::Object &objectOf(const json::Value *value) {
  static const json::Object none;
  return value && value->getAsObject() ? *value->getAsObject() : none;
}

static const json::Object &member(const json::Object &object, StringRef key) {
  return objectOf(object.get(key));
}

/// Yosys numbers the bits of a module from 2, and constants become 0 here.
static llvm::SmallVector<int64_t> bitsOf(const json::Value *list) {
  llvm::SmallVector<int64_t> bits;
  if (list && list->getAsArray())
    for (const json::Value &bit : *list->getAsArray())
      bits.push_back(bit.getAsInteger().value_or(0));
  return bits;
}

/// Sorted, so that every run names the same one of two equal paths.
static std::map<StringRef, const json::Object *> entriesOf(const json::Object &object) {
  std::map<StringRef, const json::Object *> entries;
  for (const auto &[name, value] : object)
    entries[name] = &objectOf(&value);
  return entries;
}

/// Whether `port` of a LUT memory is the address of its output `reads`.
static bool addresses(StringRef port, StringRef reads) {
  if (reads.consume_front("DO"))
    return port == ("ADDR" + reads).str();
  return port.starts_with(reads == "DPO" ? "DPRA" : "A");
}

namespace {

/// A module with all that it instantiates, as one graph.
class Flattened {
public:
  explicit Flattened(const json::Object &modules) : modules(modules), constant(addNet(0, 0)) {}

  llvm::Expected<SynthesizedKernel> measure(StringRef top) {
    if (!modules.getObject(top))
      return makeProblem(ProblemKind::Crash, "Yosys's netlist has no module '" + top + "'");
    scopes.emplace_back("", &member(modules, top));
    for (auto [name, port] : entriesOf(member(*scopes[0].module, "ports")))
      if (port->getString("direction") == "output")
        for (int64_t bit : bitsOf(port->get("bits")))
          ends.push_back({netOf(0, bit), netOf(0, bit)});
    for (size_t scope = 0; scope < scopes.size(); ++scope)
      if (llvm::Error error = addCells(scope))
        return error;
    auto arrivals = std::move(graph).settle();
    if (!arrivals)
      return makeProblem(ProblemKind::Crash, "the logic of '" + top + "' has a loop");
    result.top = top.str();
    result.resources.bram = llvm::divideCeilSigned(bramHalves, 2);
    auto last = llvm::max_element(ends, [&](const End &a, const End &b) {
      return (*arrivals)[a.input].ticks < (*arrivals)[b.input].ticks;
    });
    if (last != ends.end()) {
      auto [ticks, source] = (*arrivals)[last->input];
      result.deepest = {llvm::divideCeilSigned(ticks, ticksPerLevel), nameOf(source),
                        nameOf(last->held)};
    }
    return std::move(result);
  }

  std::map<StringRef, int64_t> copies; ///< Of each module under the top one.

private:
  struct Scope {
    Scope(std::string prefix, const json::Object *module)
        : prefix(std::move(prefix)), module(module) {}

    std::string prefix;
    const json::Object *module;
    llvm::DenseMap<int64_t, Net> nets;
  };
  /// An input of a register or a memory, and the output that it is named after.
  struct End {
    Net input, held;
  };
  struct Pins {
    StringRef port;
    llvm::SmallVector<Net> nets;
  };

  Net addNet(size_t scope, int64_t bit) {
    origins.emplace_back(scope, bit);
    return graph.addNet();
  }

  Net netOf(size_t scope, int64_t bit) {
    if (bit == 0)
      return constant;
    auto [place, isNew] = scopes[scope].nets.try_emplace(bit);
    if (isNew)
      place->second = addNet(scope, bit);
    return place->second;
  }

  /// No path starts at a constant.
  void connect(Net from, Net to, int64_t ticks) {
    if (from != constant && to != constant)
      graph.connect(from, to, ticks);
  }

  /// The shortest name that the source gave the net, or else that of the memory that drives it.
  std::string nameOf(Net net) const {
    auto [scope, bit] = origins[net];
    StringRef best;
    for (auto [name, wire] : entriesOf(member(*scopes[scope].module, "netnames")))
      if (!name.contains('$') && (best.empty() || name.size() < best.size()) &&
          llvm::is_contained(bitsOf(wire->get("bits")), bit))
        best = name;
    if (best.empty())
      best = memories.lookup(net);
    return scopes[scope].prefix + (best.empty() ? "(unnamed register)" : best.str());
  }

  llvm::Error addCells(size_t scope) {
    for (auto [name, cell] : entriesOf(member(*scopes[scope].module, "cells"))) {
      StringRef type = cell->getString("type").value_or("");
      llvm::SmallVector<Pins> inputs;
      llvm::SmallVector<Pins> outputs;
      for (const auto &[port, bits] : member(*cell, "connections")) {
        bool isOutput = member(*cell, "port_directions").getString(port) == "output";
        Pins &pins = (isOutput ? outputs : inputs).emplace_back(Pins{port, {}});
        for (int64_t bit : bitsOf(&bits))
          pins.nets.push_back(netOf(scope, bit));
      }
      if (std::optional<Primitive> primitive = Primitive::of(type)) {
        count(*primitive, inputs);
        addDelays(*primitive, name, inputs, outputs);
      } else if (member(modules, type).getObject("cells") &&
                 !member(member(modules, type), "attributes").get("blackbox")) {
        addInstance(scopes[scope].prefix + name.str() + ".", type, inputs, outputs);
      } else if (!inputs.empty() || !outputs.empty()) {
        return makeProblem(ProblemKind::Crash,
                           "Yosys left a '" + type + "', whose size and delay are not known");
      }
    }
    return llvm::Error::success();
  }

  void addInstance(std::string prefix, StringRef type, llvm::ArrayRef<Pins> inputs,
                   llvm::ArrayRef<Pins> outputs) {
    ++copies[type];
    size_t inner = scopes.size();
    scopes.emplace_back(std::move(prefix), &member(modules, type));
    auto bitsInside = [&](const Pins &pins) {
      return bitsOf(member(member(*scopes[inner].module, "ports"), pins.port).get("bits"));
    };
    for (const Pins &pins : inputs)
      for (auto [outside, bit] : llvm::zip(pins.nets, bitsInside(pins)))
        connect(outside, netOf(inner, bit), 0);
    for (const Pins &pins : outputs)
      for (auto [outside, bit] : llvm::zip(pins.nets, bitsInside(pins)))
        connect(netOf(inner, bit), outside, 0);
  }

  void count(const Primitive &primitive, llvm::ArrayRef<Pins> inputs) {
    Resources &total = result.resources;
    switch (primitive.kind) {
    case Kind::Inverter:
      total.lut += inverted.insert(inputs.front().nets.front()).second ? 1 : 0;
      break;
    case Kind::LutMemory:
      result.storageLuts += primitive.size;
      [[fallthrough]];
    case Kind::Lut:
      total.lut += primitive.size;
      break;
    case Kind::Dsp:
      ++total.dsp;
      break;
    case Kind::FlipFlop:
      ++total.ff;
      break;
    case Kind::Bram:
      bramHalves += primitive.size;
      break;
    case Kind::Uram:
      ++total.uram;
      break;
    case Kind::Multiplexer:
    case Kind::Carry:
      break;
    }
  }

  /// A bit of a sum depends on the bits below it. Passing a carry on takes a tick for four bits.
  void addCarryDelays(const Primitive &carry, llvm::ArrayRef<Pins> inputs,
                      llvm::ArrayRef<Pins> outputs) {
    for (const Pins &to : outputs)
      for (auto [position, output] : llvm::enumerate(to.nets))
        for (const Pins &from : inputs)
          for (Net input : llvm::ArrayRef(from.nets).take_front(position + 1))
            connect(input, output, from.port == "CI" ? std::ssize(to.nets) / 4 : carry.ticks);
  }

  void addDelays(const Primitive &primitive, StringRef name, llvm::ArrayRef<Pins> inputs,
                 llvm::ArrayRef<Pins> outputs) {
    if (primitive.kind == Kind::Carry)
      return addCarryDelays(primitive, inputs, outputs);
    bool isClocked = primitive.kind >= Kind::LutMemory;
    Net held = constant;
    for (const Pins &to : outputs) {
      if (to.nets.empty())
        continue;
      // One net stands for the whole port, so that a wide block needs no edge for each pair of
      // pins.
      Net port = to.nets.size() == 1 ? to.nets.front() : addNet(0, 0);
      for (Net output : to.nets)
        if (output != port)
          connect(port, output, 0);
      origins[port] = origins[to.nets.front()];
      if (isClocked) {
        graph.launch(port, primitive.ticks);
        held = held == constant ? port : std::min(held, port);
        if (!name.contains('$'))
          memories[port] = name;
      }
      for (const Pins &from : inputs)
        if (!isClocked || (primitive.kind == Kind::LutMemory && addresses(from.port, to.port)))
          for (Net input : from.nets)
            connect(input, port, primitive.ticks);
    }
    if (isClocked)
      for (const Pins &from : inputs)
        for (Net input : from.nets)
          ends.push_back({input, held});
  }

  const json::Object &modules;
  DelayGraph graph;
  std::vector<std::pair<size_t, int64_t>> origins; ///< Each net's scope, and its bit there.
  Net constant;
  std::vector<Scope> scopes;
  std::vector<End> ends;
  llvm::DenseMap<Net, StringRef> memories;
  llvm::DenseSet<Net> inverted;
  int64_t bramHalves = 0;
  SynthesizedKernel result;
};

} // namespace

static std::map<std::string, int64_t> parametersOf(const json::Object &module) {
  std::map<std::string, int64_t> parameters;
  for (const auto &[name, bits] : member(module, "parameter_default_values"))
    if (int64_t value = 0; !bits.getAsString().value_or("").getAsInteger(2, value))
      parameters[name.str()] = value;
  return parameters;
}

llvm::Expected<SynthesizedKernel> measureNetlist(const json::Value &netlist, StringRef top) {
  const json::Object &modules = member(objectOf(&netlist), "modules");
  Flattened whole(modules);
  auto kernel = whole.measure(top);
  if (!kernel)
    return kernel.takeError();
  for (auto [type, copies] : whole.copies) {
    auto alone = Flattened(modules).measure(type);
    if (!alone)
      return alone.takeError();
    const json::Object &module = member(modules, type);
    StringRef name = member(module, "attributes").getString("hdlname").value_or(type);
    kernel->cells.push_back({name.ltrim('\\').str(), parametersOf(module), copies, alone->resources,
                             alone->deepest.levels});
  }
  llvm::sort(kernel->cells, [](const SynthesizedCell &a, const SynthesizedCell &b) {
    return std::tie(a.name, a.parameters) < std::tie(b.name, b.parameters);
  });
  return kernel;
}

} // namespace lockstep
