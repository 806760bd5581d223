/* Compares one output with its golden values.
 *
 *   judge TYPE GOLDEN ACTUAL BOUNDS
 *
 * TYPE is f16, bf16, f32, f64, or iN for any other type of N bits. The file BOUNDS need not exist.
 * It has three doubles for each element: the true value, how far from it rounding can lead, and the
 * element's scale. Without it, every bit but those of a NaN must be equal. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum Verdict { DAMAGED = 2, EXACT = 10, ROUNDED, INCONCLUSIVE, DIFFERENT };
enum { MOST_BYTES = 16 };

struct Type {
  int bits, bytes;
  int fraction_bits; /* 0 for an integer */
};

static struct Type type_named(const char *name) {
  struct Type type = {atoi(name + strcspn(name, "0123456789")), 1, 0};
  while (8 * type.bytes < type.bits)
    type.bytes *= 2;
  if (name[0] == 'b')
    type.fraction_bits = 7;
  else if (name[0] == 'f')
    type.fraction_bits = type.bits == 16 ? 10 : type.bits == 32 ? 23 : 52;
  return type;
}

/* False at the end of the file. Bits beyond the type's are cleared. */
static int read_element(FILE *file, struct Type type, uint8_t *element) {
  memset(element, 0, MOST_BYTES);
  if (fread(element, (size_t)type.bytes, 1, file) != 1)
    return 0;
  for (int bit = type.bits; bit < 8 * type.bytes; ++bit)
    element[bit / 8] &= (uint8_t)~(1 << bit % 8);
  return 1;
}

static double value_of(const uint8_t *element, struct Type type) {
  uint64_t word;
  memcpy(&word, element, sizeof word);
  if (type.fraction_bits == 0) {
    int spare = type.bits < 64 && type.bits > 1 ? 64 - type.bits : 0;
    return (double)((int64_t)(word << spare) >> spare);
  }
  int top = (1 << (type.bits - 1 - type.fraction_bits)) - 1;
  int exponent = (int)(word >> type.fraction_bits) & top;
  uint64_t one = (uint64_t)1 << type.fraction_bits, fraction = word & (one - 1);
  double magnitude = ldexp((double)(exponent ? one + fraction : 2 * fraction),
                           exponent - top / 2 - type.fraction_bits);
  if (exponent == top)
    magnitude = fraction ? NAN : INFINITY;
  return word >> (type.bits - 1) ? -magnitude : magnitude;
}

static double distance(double a, double b) {
  if (a == b || (isnan(a) && isnan(b)))
    return 0;
  return isnan(a - b) ? INFINITY : fabs(a - b);
}

static int damaged(const char *file) {
  printf("%s is missing, or has the wrong size\n", file);
  return DAMAGED;
}

int main(int argc, char **argv) {
  if (argc != 5)
    return DAMAGED;
  struct Type type = type_named(argv[1]);
  FILE *golden = fopen(argv[2], "rb"), *actual = fopen(argv[3], "rb"),
       *bounds = fopen(argv[4], "rb");
  if (!golden || !actual || type.bytes > MOST_BYTES)
    return damaged(argv[golden ? 3 : 2]);

  /* A difference above this share of an element's scale is never passed on its bound alone. */
  const double large = 1.0 / 16;
  long long total = 0, differing = 0, wrong = 0;
  double moved = 0, whole = 0;
  uint8_t expected[MOST_BYTES], found[MOST_BYTES];
  for (; read_element(golden, type, expected); ++total) {
    struct {
      double truth, reach, scale;
    } bound = {0, 0, 0};
    if (!read_element(actual, type, found))
      return damaged(argv[3]);
    if (bounds && fread(&bound, sizeof bound, 1, bounds) != 1)
      return damaged(argv[4]);
    double want = value_of(expected, type), have = value_of(found, type);
    whole += bound.scale * bound.scale;
    if (memcmp(expected, found, MOST_BYTES) == 0 || (isnan(want) && isnan(have)))
      continue;
    ++differing;
    double gap = distance(want, have);
    /* Two large integers may be one double. */
    int is_explained =
        bounds && (gap > 0 || type.fraction_bits > 0) &&
        distance(have, bound.truth) <= fmax(bound.reach, distance(want, bound.truth));
    if (!is_explained && wrong++ == 0)
      printf("element %lld: expected %.17g, found %.17g", total, want, have);
    moved += gap > large * bound.scale ? gap * gap : 0;
  }
  if (fgetc(actual) != EOF)
    return damaged(argv[2]);

  if (wrong > 0) {
    printf(" (%lld of %lld elements)\n", wrong, total);
    return DIFFERENT;
  }
  if (differing > 0 && !(moved <= large * large * whole)) {
    puts("differs by what rounding could explain, but so much that it could hide a fault");
    return INCONCLUSIVE;
  }
  puts(differing > 0 ? "agrees, within rounding" : "agrees, exactly");
  return differing > 0 ? ROUNDED : EXACT;
}
