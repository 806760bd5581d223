// Calls a kernel's top function on untyped memory, whatever its arguments are.
#pragma once

#include <hls_stream.h>
#include <stddef.h>

#include <utility>

namespace bench {

struct Memory {
  void *data;
  size_t bytes;
};

/// A top function with its arguments.
class Launch {
public:
  virtual ~Launch() = default;
  virtual void call() = 0;
  /// Stores what left on streams. False unless each stream has moved exactly its tensor.
  virtual bool finish() = 0;
};

struct Port {
  Memory memory;
  bool isWritten;
};

/// Null unless there is such a kernel with so many ports. bench/kernels.cc defines it.
Launch *launchKernel(size_t number, const Port *ports, size_t count);

template <size_t Position, typename Type>
struct Argument;

template <size_t Position, typename Token>
struct Argument<Position, Token *> {
  explicit Argument(const Port &port) : value(static_cast<Token *>(port.memory.data)) {}
  bool drain() { return true; }

  Token *value;
};

template <size_t Position, typename Token>
struct Argument<Position, hls::stream<Token> &> {
  explicit Argument(const Port &port)
      : tokens(static_cast<Token *>(port.memory.data)), count(port.memory.bytes / sizeof(Token)),
        isWritten(port.isWritten) {
    for (size_t n = 0; !isWritten && n < count; ++n)
      value.write(tokens[n]);
  }

  bool drain() {
    for (size_t n = 0; isWritten && n < count; ++n) {
      if (value.empty())
        return false;
      tokens[n] = value.read();
    }
    return value.empty();
  }

  hls::stream<Token> value;
  Token *tokens;
  size_t count;
  bool isWritten;
};

template <typename Positions, typename... Types>
class LaunchOf;

template <size_t... Positions, typename... Types>
class LaunchOf<std::index_sequence<Positions...>, Types...> : public Launch,
                                                              Argument<Positions, Types>... {
public:
  LaunchOf(void (*top)(Types...), const Port *ports)
      : Argument<Positions, Types>(ports[Positions])..., top(top) {}

  void call() override { top(Argument<Positions, Types>::value...); }

  bool finish() override {
    const bool drained[] = {true, Argument<Positions, Types>::drain()...};
    for (bool isWhole : drained)
      if (!isWhole)
        return false;
    return true;
  }

private:
  void (*top)(Types...);
};

template <typename... Types>
Launch *launch(void (*top)(Types...), const Port *ports, size_t count) {
  if (count != sizeof...(Types))
    return nullptr;
  return new LaunchOf<std::index_sequence_for<Types...>, Types...>(top, ports);
}

} // namespace bench
