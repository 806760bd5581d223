// Lockstep's stand-in for the vendor's ping-pong buffer. A task holds a block for as long as its
// lock lives. `Block` is an array type.
#pragma once

#include "lockstep_model.h"

namespace hls {

template <typename Block>
class read_lock;
template <typename Block>
class write_lock;

template <typename Block, int Depth = 2>
class stream_of_blocks;

/// Tasks take this type, whatever the depth.
template <typename Block>
class stream_of_blocks<Block, 2> {
public:
  explicit stream_of_blocks(int depth = 2) {
    if (lockstep::model::listener() != nullptr)
      queue = &lockstep::model::listener()->blocks(depth);
  }

  /// For `while (full()) {}`, which waits as a lock does but takes no block.
  bool full() {
    queue->note(lockstep::model::Action::AcquireWrite);
    return false;
  }

private:
  friend class read_lock<Block>;
  friend class write_lock<Block>;
  struct Held {
    Block block;
  };

  lockstep::model::Queue own{sizeof(Held *)};
  lockstep::model::Queue *queue = &own;
};

template <typename Block, int Depth>
class stream_of_blocks : public stream_of_blocks<Block, 2> {
public:
  stream_of_blocks() : stream_of_blocks<Block, 2>(Depth) {}
};

template <typename Block>
class write_lock {
public:
  explicit write_lock(stream_of_blocks<Block> &blocks) : queue(*blocks.queue) {
    queue.note(lockstep::model::Action::AcquireWrite);
  }
  write_lock(const write_lock &) = delete;
  ~write_lock() {
    queue.note(lockstep::model::Action::ReleaseWrite);
    queue.push(&held);
  }

  operator Block &() { return held->block; }

private:
  using Held = typename stream_of_blocks<Block>::Held;
  lockstep::model::Queue &queue;
  Held *held = new Held();
};

template <typename Block>
class read_lock {
public:
  explicit read_lock(stream_of_blocks<Block> &blocks) : queue(*blocks.queue) {
    queue.note(lockstep::model::Action::AcquireRead);
    queue.pop(&held);
  }
  read_lock(const read_lock &) = delete;
  ~read_lock() {
    queue.note(lockstep::model::Action::ReleaseRead);
    delete held;
  }

  operator Block &() { return held->block; }

private:
  lockstep::model::Queue &queue;
  typename stream_of_blocks<Block>::Held *held = nullptr;
};

} // namespace hls
