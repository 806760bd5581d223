/* A model of the instruction. Each memref is a pointer, followed by the strides that are `?`. */
#include <stdint.h>

enum { SIDE = 10, CHANNELS = 32 };

/* Without F16C, x86 converts halves in software. */
#ifdef __x86_64__
__attribute__((target_clones("arch=x86-64-v3", "default")))
#endif
void accelerator_tap(const _Float16 *image, int64_t image_row, int64_t image_column,
                     const _Float16 *weights, _Float16 *sums, int64_t sums_row, int64_t sums_column,
                     int64_t ry, int64_t rx) {
  for (int64_t y = 0; y < SIDE; ++y)
    for (int64_t x = 0; x < SIDE; ++x) {
      int64_t row = y + ry - 1, column = x + rx - 1;
      int inside = 0 <= row && row < SIDE && 0 <= column && column < SIDE;
      _Float16 *sum = sums + y * sums_row + x * sums_column;
      for (int64_t c = 0; c < CHANNELS; ++c) {
        _Float16 pixel = inside ? image[row * image_row + column * image_column + c] : 0;
        for (int64_t f = 0; f < CHANNELS; ++f) {
          _Float16 product = pixel * weights[c * CHANNELS + f];
          sum[f] += product;
        }
      }
    }
}
