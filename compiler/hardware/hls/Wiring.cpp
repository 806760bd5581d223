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

Wiring::Wiring(const Design &design) : design(design) {
  names.take(design.topModule());
  // The channels' own names come first, so that no derived one takes their place.
  for (const auto &[value, channel] : design.channels) {
    Link &link = links[value] = {.channel = &channel};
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
      link.carried = names.take(channel.name + "_block");
    }
  }
  for (const Task &task : design.tasks)
    functions.push_back(names.take("task_" + task.name));
}

} // namespace lockstep::hardware::hls
