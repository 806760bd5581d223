// Runs each mover that movers.h lists on a tensor of so many bytes, in beats of so many bits.
#include "movers.h"

#include <cassert>
#include <cstdio>
#include <vector>

template <typename Word>
void check(void (*feed)(const Word *, hls::stream<Word> &), int bytes, int bits) {
  std::vector<Word> memory;
  for (int beat = 0; beat < 8 * bytes / bits; ++beat)
    memory.push_back(Word(beat));
  hls::stream<Word> beats;
  feed(memory.data(), beats);
  for (const Word &word : memory)
    assert(beats.read() == word);
  assert(beats.empty());
  std::puts("copied");
}

template <typename Word>
void check(void (*drain)(Word *, hls::stream<Word> &), int bytes, int bits) {
  std::vector<Word> memory(8 * bytes / bits);
  hls::stream<Word> beats;
  for (int beat = 0; beat < 8 * bytes / bits; ++beat)
    beats.write(Word(beat));
  drain(memory.data(), beats);
  for (int beat = 0; beat < 8 * bytes / bits; ++beat)
    assert(memory[beat] == Word(beat));
  assert(beats.empty());
  std::puts("copied");
}

int main() { CALLS }
