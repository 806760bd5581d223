#include "compiler/cpu/emit/CSources.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

namespace lockstep::cpu {

llvm::SmallVector<const ManifestBuffer *> CInterface::arguments() const {
  llvm::SmallVector<const ManifestBuffer *> buffers;
  for (llvm::ArrayRef<ManifestBuffer> group :
       {llvm::ArrayRef(manifest.inputs),
        llvm::ArrayRef(manifest.outputs).drop_back(updatedInputs.size()),
        weights ? llvm::ArrayRef(*weights) : llvm::ArrayRef<ManifestBuffer>(),
        llvm::ArrayRef(manifest.workspace)})
    llvm::append_range(buffers, llvm::make_pointer_range(group));
  return buffers;
}

/// `void` where C has no portable type.
static llvm::StringRef cType(llvm::StringRef dtype) {
  return llvm::StringSwitch<llvm::StringRef>(dtype)
      .Case("f32", "float")
      .Case("f64", "double")
      .Cases({"i8", "si8"}, "int8_t")
      .Cases({"i16", "si16"}, "int16_t")
      .Cases({"i32", "si32"}, "int32_t")
      .Cases({"i64", "si64", "index"}, "int64_t")
      .Cases({"i1", "ui8"}, "uint8_t")
      .Case("ui16", "uint16_t")
      .Case("ui32", "uint32_t")
      .Case("ui64", "uint64_t")
      .Default("void");
}

std::string parameterLine(const ManifestBuffer &buffer, bool isReadOnly) {
  std::string shape;
  for (int64_t extent : buffer.shape)
    shape += std::to_string(extent) + "x";
  return llvm::formatv("    {0}{1} *{2}, /* {3}{4} */\n", isReadOnly ? "const " : "",
                       cType(buffer.dtype), buffer.name, shape, buffer.dtype);
}

static constexpr const char *headerText = R"(/* Written by Lockstep. Link with {0} and -lm.
   It needs the processor that the manifest names as `cpu`, or one with the same features. */
#ifndef {1}_INCLUDED
#define {1}_INCLUDED

#include <stdint.h>

#ifdef __cplusplus
extern "C" {{
#endif

/* Scratch memory for one call at a time. Its contents do not matter. */
#define {2}_WORKSPACE_BYTES {3}
#define {2}_WORKSPACE_ALIGNMENT {4}
{6}
/* Buffers are row-major, aligned to 16 bytes, and must not overlap. */
void {1}(
{5}    void *workspace);

#ifdef __cplusplus
}
#endif

#endif
)";

static constexpr const char *weightsText = R"(
/* The contents of {0}, read or mapped. They are never written. */
#define {1}_WEIGHTS_BYTES {2}
#define {1}_WEIGHTS_ALIGNMENT {3}
)";

static constexpr const char *profileText = R"(
/* Each call adds the nanoseconds of the layers in the manifest's `profile`. Calls must take turns. */
extern int64_t {0}_profile[{1}];
)";

std::string printHeader(const CInterface &interface) {
  std::string parameters;
  auto buffers = interface.arguments();
  const ManifestBuffer *workspace = buffers.pop_back_val();
  const ManifestBuffer *weights = interface.weights ? buffers.pop_back_val() : nullptr;
  for (auto [position, buffer] : llvm::enumerate(buffers)) {
    bool readOnly = position < interface.manifest.inputs.size() &&
                    !llvm::is_contained(interface.updatedInputs, position);
    parameters += parameterLine(*buffer, readOnly);
  }
  std::string prefix = llvm::StringRef(interface.symbol).upper();
  std::string extras;
  if (weights) {
    parameters += "    const void *weights,\n";
    extras = llvm::formatv(weightsText, weightsFile, prefix, weights->bytes, weights->alignment);
  }
  if (!interface.layers.empty())
    extras += llvm::formatv(profileText, interface.symbol, interface.layers.size());
  return llvm::formatv(headerText, objectFile, interface.symbol, prefix, workspace->bytes,
                       workspace->alignment, parameters, extras);
}

static constexpr const char *driverStart =
    R"(/* Written by Lockstep. Build with: cc driver.c program.o -lm -o driver
   Usage: driver REPEATS INPUT... OUTPUT... [WEIGHTS]
   The files hold raw bytes, in the manifest's order. WEIGHTS is weights.bin, if there is one.
   Prints the best time in seconds. */
#define _POSIX_C_SOURCE 200809L
#include "program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

static void fail(const char *cause, const char *subject) {
  fprintf(stderr, "%s %s\n", cause, subject);
  exit(2);
}

/* Filled with a pattern, so that a read of unwritten memory does not pass for zero. */
static void *allocate(size_t bytes) {
  void *buffer;
  if (posix_memalign(&buffer, 64, bytes + 1) != 0)
    fail("not enough memory for", "the buffers");
  return memset(buffer, 0xa5, bytes);
}

static inline void load(const char *path, void *buffer, size_t bytes) {
  FILE *file = fopen(path, "rb");
  if (!file || fread(buffer, 1, bytes, file) != bytes || fgetc(file) != EOF)
    fail("cannot read exactly the input's bytes from", path);
  fclose(file);
}

static inline const void *map(const char *path, size_t bytes) {
  FILE *file = fopen(path, "rb");
  void *contents = MAP_FAILED;
  if (file && fseeko(file, 0, SEEK_END) == 0 && ftello(file) == (off_t)bytes)
    contents = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, fileno(file), 0);
  if (contents == MAP_FAILED)
    fail("cannot map exactly the weights' bytes from", path);
  fclose(file);
  return contents;
}

static inline void save(const char *path, const void *buffer, size_t bytes) {
  FILE *file = fopen(path, "wb");
  if (!file || fwrite(buffer, 1, bytes, file) != bytes || fclose(file) != 0)
    fail("cannot write", path);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}
)";

static constexpr const char *driverMain = R"(
int main(int argc, char **argv) {{
  if (argc != {0} || atoi(argv[1]) < 1)
    fail("usage:", "driver REPEATS INPUT... OUTPUT...{6}");
  /* A failed assertion prints its message and aborts without flushing. */
  setvbuf(stdout, NULL, _IONBF, 0);
{1}
  double best = 0;
  for (int run = 0, runs = atoi(argv[1]); run < runs; ++run) {{
{2}    double start = now();
    {3}({4});
    double seconds = now() - start;
    if (run == 0 || seconds < best)
      best = seconds;
{7}  }

{5}  printf("%.9f\n", best);
  return 0;
}
)";

static constexpr const char *driverProfile = R"(    for (int layer = 0; layer < {1}; ++layer) {{
      if (run == 0 || {0}_profile[layer] < least[layer])
        least[layer] = {0}_profile[layer];
      {0}_profile[layer] = 0;
    }
)";

std::string printDriver(const CInterface &interface) {
  const Manifest &manifest = interface.manifest;
  std::string setUp;
  std::string beforeEachRun;
  std::string saves;
  llvm::SmallVector<llvm::StringRef> names;
  for (const ManifestBuffer *buffer : interface.arguments()) {
    if (!interface.weights || buffer != &*interface.weights)
      setUp += llvm::formatv("  void *{0} = allocate({1});\n", buffer->name, buffer->bytes);
    names.push_back(buffer->name);
  }

  size_t file = 2;
  for (auto [position, input] : llvm::enumerate(manifest.inputs)) {
    std::string load =
        llvm::formatv("  load(argv[{0}], {1}, {2});\n", file++, input.name, input.bytes);
    if (llvm::is_contained(interface.updatedInputs, position))
      beforeEachRun += "  " + load;
    else
      setUp += load;
  }
  auto save = [&](const ManifestBuffer &buffer) {
    saves += llvm::formatv("  save(argv[{0}], {1}, {2});\n", file++, buffer.name, buffer.bytes);
  };
  llvm::for_each(llvm::ArrayRef(manifest.outputs).drop_back(interface.updatedInputs.size()), save);
  for (unsigned position : interface.updatedInputs)
    save(manifest.inputs[position]);
  if (interface.weights)
    setUp += llvm::formatv("  const void *weights = map(argv[{0}], {1});\n", file++,
                           interface.weights->bytes);

  std::string afterEachRun;
  if (!interface.layers.empty()) {
    setUp += llvm::formatv("  static int64_t least[{0}];\n", interface.layers.size());
    afterEachRun = llvm::formatv(driverProfile, interface.symbol, interface.layers.size());
    saves += llvm::formatv("  for (int layer = 0; layer < {0}; ++layer)\n"
                           "    printf(\"%.9f\\n\", 1e-9 * (double)least[layer]);\n",
                           interface.layers.size());
  }

  return driverStart + llvm::formatv(driverMain, file, setUp, beforeEachRun, interface.symbol,
                                     llvm::join(names, ", "), saves,
                                     interface.weights ? " WEIGHTS" : "", afterEachRun)
                           .str();
}

} // namespace lockstep::cpu
