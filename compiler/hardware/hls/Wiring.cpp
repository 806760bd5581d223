#include "compiler/hardware/hls/Wiring.h"

#include "compiler/cxx/Scalars.h"
#include "compiler/hardware/Operators.h"
#include "compiler/hardware/verilog/Buses.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware::hls {

std::string tokenType(Type element, int64_t lanes) {
  std::string scalar = cxx::scalarType(element);
  return lanes == 1 ? scalar : "hls::vector<" + scalar + ", " + std::to_string(lanes) + ">";
}

Type storedType(Type element) {
  element = getElementTypeOrSelf(element);
  if (isa<FloatType>(element) || elementBits(element) == 8 * elementBytes(element))
    return element;
  return IntegerType::get(element.getContext(), 8 * elementBytes(element));
}

std::string Link::declareArgument() const {
  if (channel->port.kind == PortKind::Stream)
    return "hls::stream<" + word + "> &" + argument;
  std::string type = (channel->writes ? "" : "const ") + word;
  if (channel->port.kind == PortKind::OnChip)
    return type + " " + argument + "[" + std::to_string(tokenCount(*channel)) + "]";
  return type + " *" + argument;
}

std::string Link::declareParameter() const {
  return (isBuffer() ? "hls::stream_of_blocks<" : "hls::stream<") + carried + "> &" + variable;
}

/// A converter's tasks are named after the layer whose tensor they move.
static std::string sourceOf(const Channel &channel, const Design &design) {
  if (!channel.tensor.empty())
    return channel.tensor;
  StringRef name = llvm::find_if(design.tasks, [&](const Task &task) {
                     return task.ends.contains({&channel, 1});
                   })->name;
  if (StringRef layer = name; layer.consume_front("convert_") &&
                              (layer.consume_back("_fill") || layer.consume_back("_drain")))
    name = layer;
  if (name.starts_with("read_input_") || name.starts_with("read_weight_"))
    name.consume_front("read_");
  return name.str();
}

Wiring::Wiring(const Design &design) : design(design) {
  names.take(design.topModule());
  // The channels' own names come first, so that no derived one takes their place.
  for (const auto &[value, channel] : design.channels) {
    Link &link = links[value] = {.channel = &channel, .source = sourceOf(channel, design)};
    (isa<PortType>(value.getType()) ? link.argument : link.variable) = names.take(channel.name);
  }
  for (auto &[value, link] : links) {
    const Channel &channel = *link.channel;
    if (auto stream = dyn_cast<StreamType>(value.getType())) {
      link.carried = tokenType(stream.getTokenType(), laneCount(stream.getTokenType()));
    } else if (auto port = dyn_cast<PortType>(value.getType())) {
      VectorType token = port.getTokenType();
      link.variable = names.take(channel.name + (channel.writes ? "_acks" : "_data"));
      link.carried = channel.writes ? "bool" : tokenType(token, laneCount(token));
      link.beats = channel.port.beats();
      link.word = tokenType(storedType(token), laneCount(token) / link.beats);
    } else {
      link.carried = names.take(link.source + "_block");
    }
  }
  for (const Task &task : design.tasks)
    functions.push_back(names.take("task_" + task.name));
}

llvm::MapVector<Value, Link> Wiring::linksOf(const Task &task, cxx::Names &scope) const {
  llvm::MapVector<Value, Link> own;
  for (auto [channel, producer] : task.ends) {
    auto [entry, isNew] = own.try_emplace(channel->value, linkOf(channel->value));
    Link &link = entry->second;
    if (isNew)
      link.variable = scope.take(channel->writes   ? "acks"
                                 : link.isBuffer() ? "buffer"
                                 : producer != 0   ? "out"
                                                   : "from_" + link.source);
  }
  return own;
}

} // namespace lockstep::hardware::hls
