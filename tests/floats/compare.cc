// Feeds every lane of every cell a trial in each cycle, with random stalls, and compares what comes
// out Latency advances later. Usage: compare COUNT SEED, with the slots' table on standard input.
#include "Vcells.h"
#include "operands.h"
#include "reference.h"

#include <cinttypes>
#include <cstdio>
#include <iostream>
#include <vector>

namespace {

struct Slot {
  Cell cell;
  std::vector<Operands> inFlight;
  uint64_t compared = 0;
  uint64_t wrong = 0;

  Operands &trial(uint64_t number) { return inFlight[number % inFlight.size()]; }

  void compare(uint64_t number, uint64_t actual) {
    const Operands &in = trial(number);
    std::optional<uint64_t> right = expected(cell, in);
    if (!right)
      return;
    ++compared;
    const Format &format = cell.resultFormat;
    if (actual == *right || (cell.givesFloat() && format.isNan(actual) && format.isNan(*right)))
      return;
    if (++wrong <= 3)
      std::printf("%s of %" PRIx64 " %" PRIx64 " %" PRIx64 " is %" PRIx64 ", not %" PRIx64 "\n",
                  cell.name.c_str(), in[0], in[1], in[2], actual, *right);
  }
};

void tick(Vcells &cells, bool enable) {
  cells.enable_i = enable;
  for (int level : {0, 1}) {
    cells.clk_i = level;
    cells.eval();
  }
}

} // namespace

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  uint64_t count = std::stoull(argv[1]);
  OperandSource source(std::stoull(argv[2]));
  std::vector<Slot> slots;
  uint64_t longest = 0;
  for (Cell cell; std::cin >> cell;) {
    slots.push_back({cell, std::vector<Operands>(cell.latency)});
    longest = std::max<uint64_t>(longest, cell.latency);
  }

  Verilated::randReset(2);
  Verilated::randSeed(1 + source.next() % INT32_MAX);
  Vcells cells;
  for (uint64_t number = 0; number < count + longest; ++number) {
    for (size_t at = 0; at < slots.size(); ++at) {
      const Operands &in = slots[at].trial(number) = source.draw(slots[at].cell, number);
      std::tie(cells.a_i[at], cells.b_i[at], cells.c_i[at]) = std::tie(in[0], in[1], in[2]);
    }
    tick(cells, true);
    while (source.next() % 16 == 0)
      tick(cells, false);
    for (size_t at = 0; at < slots.size(); ++at)
      if (uint64_t finished = number + 1 - slots[at].cell.latency; finished < count)
        slots[at].compare(finished, cells.result_o[at]);
  }

  uint64_t compared = 0;
  uint64_t wrong = 0;
  bool isEachCompared = !slots.empty();
  for (const Slot &slot : slots) {
    compared += slot.compared;
    wrong += slot.wrong;
    isEachCompared = isEachCompared && slot.compared != 0;
    if (slot.wrong != 0 || slot.compared == 0)
      std::printf("%s: %" PRIu64 " of %" PRIu64 " wrong\n", slot.cell.name.c_str(), slot.wrong,
                  slot.compared);
  }
  std::printf("%zu lanes, %" PRIu64 " results compared, %" PRIu64 " wrong\n", slots.size(),
              compared, wrong);
  return wrong == 0 && isEachCompared ? 0 : 1;
}
