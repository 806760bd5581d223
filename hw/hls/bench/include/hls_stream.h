// Lockstep's stand-in for the vendor's FIFO. It has no ops that do not block, since timing must not
// depend on what a task finds.
#pragma once

#include "lockstep_model.h"

#define LOCKSTEP_TASK                                                                              \
  if (!lockstep::model::admits(__func__, __LINE__))                                                \
  return
#define LOCKSTEP_ITERATION lockstep::model::beginIteration(__LINE__)

namespace hls {

template <typename T, int Depth = 0>
class stream : public stream<T> {
public:
  stream() = default;
  explicit stream(const char *name) : stream<T>(name, Depth) {}
};

template <typename T>
class stream<T, 0> {
public:
  stream() = default;
  explicit stream(const char *name) : stream(name, 0) {}

  void write(const T &token) {
    queue->note(lockstep::model::Action::Write);
    queue->push(&token);
  }

  T read() {
    queue->note(lockstep::model::Action::Read);
    T token;
    queue->pop(&token);
    return token;
  }

  /// For a test bench, on a kernel's ports.
  bool empty() const { return queue->empty(); }

protected:
  stream(const char *name, int depth) {
    if (lockstep::model::listener() != nullptr)
      queue = &lockstep::model::listener()->stream(name, sizeof(T), depth);
  }

private:
  lockstep::model::Queue own{sizeof(T)};
  lockstep::model::Queue *queue = &own;
};

} // namespace hls
