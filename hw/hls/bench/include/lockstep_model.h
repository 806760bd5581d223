// What lies under the stand-ins for streams, and how the SystemC model listens to them. With nobody
// listening they are plain queues with no bound, as in the vendor's C simulation.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

namespace lockstep {
namespace model {

enum class Action { Write, Read, AcquireWrite, ReleaseWrite, AcquireRead, ReleaseRead };

/// Tokens of one size, in order.
class Queue {
public:
  explicit Queue(size_t tokenBytes) : tokenBytes(tokenBytes) {}
  Queue(const Queue &) = delete;
  Queue &operator=(const Queue &) = delete;
  virtual ~Queue() { free(bytes); }

  /// Comes before the action itself.
  virtual void note(Action) {}
  /// Returns once there is a token.
  virtual void await() {
    puts("fault: a stream is read while it is empty, or has lost its label");
    exit(1);
  }

  bool empty() const { return head == tail; }

  void push(const void *token) {
    if (tail + tokenBytes > capacity)
      makeRoom();
    memcpy(bytes + tail, token, tokenBytes);
    tail += tokenBytes;
  }

  void pop(void *token) {
    if (empty())
      await();
    memcpy(token, bytes + head, tokenBytes);
    head += tokenBytes;
  }

protected:
  size_t tokenBytes;

private:
  void makeRoom() {
    if (head != 0)
      memmove(bytes, bytes + head, tail - head);
    tail -= head;
    head = 0;
    if (2 * (tail + tokenBytes) <= capacity)
      return;
    capacity = 4 * (tail + tokenBytes);
    bytes = static_cast<char *>(realloc(bytes, capacity));
    if (bytes == nullptr) {
      puts("fault: the tokens in a stream do not fit in this machine's memory");
      exit(1);
    }
  }

  char *bytes = nullptr;
  size_t head = 0, tail = 0, capacity = 0;
};

/// The model calls a kernel's top function once for each task, and lets only that task in. All
/// those calls get the same queues.
class Listener {
public:
  /// `depth` is the one in its type, or zero.
  virtual Queue &stream(const char *name, size_t tokenBytes, int depth) = 0;
  /// The next that the top function declares. Its tokens are pointers.
  virtual Queue &blocks(int depth) = 0;
  virtual bool admits(const char *function, int line) = 0;
  virtual void beginIteration(int line) = 0;

protected:
  ~Listener() = default;
};

inline Listener *&listener() {
  static Listener *present = nullptr;
  return present;
}

inline bool admits(const char *function, int line) {
  return listener() == nullptr || listener()->admits(function, line);
}

inline void beginIteration(int line) {
  if (listener() != nullptr)
    listener()->beginIteration(line);
}

} // namespace model
} // namespace lockstep
