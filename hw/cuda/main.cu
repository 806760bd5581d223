// Runs the program on raw files, and prints its best time in seconds.
//
//   nvcc -O3 --fmad=false -arch=sm_@ARCH@ main.cu program.cu kernels.cu -o main
//   ./main [--ptx kernels.ptx] REPEATS INPUT... OUTPUT... [weights.bin]
//
// The files are in the manifest's order. With linked.ptx, build through CMakeLists.txt.
#include "lockstep_driver.h"
#include "program.h"

int main(int argc, char **argv) {
  using namespace lockstep;
  const lockstep_program &program = LOCKSTEP_PROGRAM;
  std::vector<std::string> words(argv + 1, argv + argc);
  void *library = nullptr;
  if (words.size() > 1 && words[0] == "--ptx") {
    library = load_library(words[1].c_str());
    words.erase(words.begin(), words.begin() + 2);
  }

  // An input that is updated in place is also one of the last outputs.
  std::vector<size_t> inputs, outputs, updated;
  for (size_t i = 0; i < program.tensors.size(); ++i) {
    const lockstep_program::Tensor &tensor = program.tensors[i];
    (tensor.is_read ? inputs : outputs).push_back(i);
    if (tensor.is_read && tensor.is_written)
      updated.push_back(i);
  }
  outputs.insert(outputs.end(), updated.begin(), updated.end());
  const bool has_weights = program.weights_bytes > 0;
  if (words.size() != 1 + inputs.size() + outputs.size() + has_weights ||
      atoi(words[0].c_str()) < 1)
    fail("usage: main [--ptx FILE] REPEATS, then " + std::to_string(inputs.size()) + " input and " +
         std::to_string(outputs.size()) + " output files" +
         (has_weights ? ", then weights.bin" : ""));

  const std::vector<void *> pointers = allocate(program);
  if (has_weights)
    upload(words.back(), pointers[program.tensors.size()], program.weights_bytes);
  double best = 0;
  for (int repeat = 0; repeat < atoi(words[0].c_str()); ++repeat) {
    for (size_t input : repeat == 0 ? inputs : updated)
      upload(words[1 + input], pointers[input], program.tensors[input].bytes);
    // A program of your own would call the entry in program.h, with one pointer for each tensor.
    const double seconds = seconds_of(
        [&] { check(enqueue(program, library, pointers.data(), nullptr), "launching"); });
    best = repeat == 0 || seconds < best ? seconds : best;
  }
  for (size_t i = 0; i < outputs.size(); ++i)
    download(pointers[outputs[i]], program.tensors[outputs[i]].bytes, words[1 + inputs.size() + i]);
  printf("%.9f\n", best);
}
