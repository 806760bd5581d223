// Prints the largest error of each compiled function. Usage: ulps TYPE SAMPLES FUNCTION...
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { batch = 1024, allowedUlps = 4 };
typedef long double Real;

void lockstep_main(const int64_t *which, void *x, void *y, int32_t *n, void *result,
                   void *workspace);

typedef struct {
  const char *name;
  int bits, precision, bias;
} Format;

static const Format formats[] = {
    {"f16", 16, 11, 15}, {"bf16", 16, 8, 127}, {"f32", 32, 24, 127}, {"f64", 64, 53, 1023}};
static Format format;

static Real decode(uint64_t bits) {
  int shift = format.precision - 1;
  int exponent = (int)(bits >> shift) & (2 * format.bias + 1);
  uint64_t fraction = bits & ((UINT64_C(1) << shift) - 1);
  Real magnitude = exponent > 2 * format.bias ? (fraction ? NAN : INFINITY)
                   : exponent == 0
                       ? ldexpl(fraction, 1 - format.bias - shift)
                       : ldexpl(fraction + (UINT64_C(1) << shift), exponent - format.bias - shift);
  return bits >> (format.bits - 1) & 1 ? -magnitude : magnitude;
}

/// The exponent of the binade that holds `value`. Subnormals count with the lowest.
static int binadeOf(Real value) {
  int exponent = ilogbl(value);
  return exponent < 1 - format.bias ? 1 - format.bias : exponent;
}

static uint64_t encode(Real value) {
  int shift = format.precision - 1;
  uint64_t sign = (uint64_t)(signbit(value) != 0) << (format.bits - 1);
  if (isnan(value) || binadeOf(value) > format.bias)
    return sign | (uint64_t)(2 * format.bias + 1) << shift | (isnan(value) != 0);
  int binade = binadeOf(value);
  return sign | (((uint64_t)(binade + format.bias - 1) << shift) +
                 (uint64_t)rintl(ldexpl(fabsl(value), shift - binade)));
}

static Real ulpsBetween(Real actual, Real exact) {
  if (isnan(actual) || isnan(exact))
    return isnan(actual) && isnan(exact) ? 0 : INFINITY;
  if (signbit(actual) != signbit(exact) || ((exact == 0 || isinf(exact)) && actual != exact))
    return INFINITY;
  // An infinity stands for the first value that overflows, and for all beyond it.
  Real top = ldexpl(1, format.bias + 1);
  actual = fminl(fabsl(actual), top);
  exact = fminl(fabsl(exact), top);
  int binade = exact == top ? format.bias : binadeOf(exact);
  return ldexpl(fabsl(actual - exact), format.precision - 1 - binade);
}

static uint64_t state;

static uint64_t randomBits(void) {
  uint64_t bits = 0;
  for (int half = 0; half < 2; ++half) {
    state = state * 6364136223846793005U + 1;
    bits = bits << 32 | state >> 32;
  }
  return bits;
}

/// From -1 to 1.
static Real randomFraction(void) { return ldexpl((int64_t)randomBits(), -63); }

static uint64_t randomOperand(void) {
  switch (randomBits() % 6) {
  case 0:
    return randomBits();
  case 1:
    return encode(1 + ldexpl(randomFraction(), -(int)(randomBits() % format.precision)));
  case 2: // Where the reduction of an angle cancels.
    return encode((randomBits() >> (34 + randomBits() % 30)) * acosl(0));
  case 3:
    return encode(randomFraction() * format.bias);
  default:
    return encode(ldexpl(randomFraction(), (int)(randomBits() % 8) - 2));
  }
}

enum { specialMagnitudes = 14, specials = 2 * specialMagnitudes };

static uint64_t specialOperand(long position) {
  Real largest = decode(encode(INFINITY) - 1);
  // The last two are the f32 and the f64 that lie nearest to a multiple of pi / 2.
  Real magnitudes[specialMagnitudes] = {0,
                                        decode(1),
                                        ldexpl(1, 1 - format.bias),
                                        0.5,
                                        1,
                                        2,
                                        3,
                                        2.5,
                                        ldexpl(1, format.precision) - 1,
                                        largest,
                                        INFINITY,
                                        NAN,
                                        ldexpl(16367173, 72),
                                        ldexpl(6381956970095103, 797)};
  Real magnitude = magnitudes[position % specialMagnitudes];
  return encode(position / specialMagnitudes % 2 ? -magnitude : magnitude);
}

typedef struct {
  uint64_t x, y;
  int32_t n;
} Sample;

/// Every pair of special values, then every value of a 16-bit type, then random ones.
static Sample sampleAt(long position, int isPower) {
  if (position < specials * specials)
    return (Sample){specialOperand(position), specialOperand(position / specials),
                    (int32_t)(position / specials) - specials / 2};
  position -= specials * specials;
  uint64_t x = format.bits == 16 && position < 65536 ? (uint64_t)position : randomOperand();
  if (!isPower || randomBits() % 4 == 0)
    return (Sample){x, randomOperand(), (int32_t)randomBits() >> randomBits() % 32};
  // An exponent that takes the power anywhere in the type's range.
  Real y = randomFraction() * (format.bias + format.precision) / log2l(fabsl(decode(x)));
  return (Sample){x, encode(decode(x) < 0 ? rintl(y) : y), fabsl(y) < 2e9 ? (int32_t)y : 1};
}

static Real reciprocalRoot(Real x) { return 1 / sqrtl(x); }

typedef struct {
  const char *name;
  Real (*unary)(Real);
  Real (*binary)(Real, Real);
} Function;

static const Function functions[] = {
    {"exp", expl},         {"exp2", exp2l},        {"expm1", expm1l}, {"log", logl},
    {"log2", log2l},       {"log10", log10l},      {"log1p", log1pl}, {"rsqrt", reciprocalRoot},
    {"cbrt", cbrtl},       {"sin", sinl},          {"cos", cosl},     {"tan", tanl},
    {"asin", asinl},       {"acos", acosl},        {"atan", atanl},   {"sinh", sinhl},
    {"cosh", coshl},       {"tanh", tanhl},        {"asinh", asinhl}, {"acosh", acoshl},
    {"atanh", atanhl},     {"erf", erfl},          {"erfc", erfcl},   {"powf", NULL, powl},
    {"fpowi", NULL, powl}, {"atan2", NULL, atan2l}};

/// Prints the largest error, and says whether it is allowed.
static int measure(const Function *function, int64_t which, long samples) {
  _Alignas(64) static char xs[8 * batch], ys[8 * batch], results[8 * batch], workspace[64];
  _Alignas(64) static int32_t ns[batch];
  size_t size = format.bits / 8;
  int takesInteger = strcmp(function->name, "fpowi") == 0;
  Real worst = 0, worstX = 0, worstY = 0, worstResult = 0;
  state = 1;
  samples += specials * specials + (format.bits == 16 ? 65536 : 0);
  for (long start = 0; start < samples; start += batch) {
    Sample drawn[batch];
    for (int lane = 0; lane < batch; ++lane) {
      drawn[lane] = sampleAt(start + lane, function->binary == powl);
      memcpy(xs + lane * size, &drawn[lane].x, size);
      memcpy(ys + lane * size, &drawn[lane].y, size);
      ns[lane] = drawn[lane].n;
    }
    lockstep_main(&which, xs, ys, ns, results, workspace);
    for (int lane = 0; lane < batch; ++lane) {
      uint64_t bits = 0;
      memcpy(&bits, results + lane * size, size);
      Real x = decode(drawn[lane].x), y = takesInteger ? ns[lane] : decode(drawn[lane].y);
      Real error =
          ulpsBetween(decode(bits), function->unary ? function->unary(x) : function->binary(x, y));
      if (error > worst)
        worst = error, worstX = x, worstY = y, worstResult = decode(bits);
    }
  }
  printf("%7.2Lf\n", worst);
  if (worst > allowedUlps)
    fprintf(stderr, "%s %s is off by %.2Lf ulps at %.17Lg (and %.17Lg): it gives %.17Lg\n",
            format.name, function->name, worst, worstX, worstY, worstResult);
  return worst <= allowedUlps;
}

int main(int argc, char **argv) {
  for (size_t known = 0; known < sizeof formats / sizeof *formats; ++known)
    if (argc > 3 && strcmp(argv[1], formats[known].name) == 0)
      format = formats[known];
  if (!format.name)
    return 2;
  printf("%7s\n", format.name);
  // A 16-bit function of one operand has no other values to try.
  int passed = 0;
  for (int named = 3; named < argc; ++named)
    for (const Function *known = functions;
         known < functions + sizeof functions / sizeof *functions; ++known)
      if (strcmp(argv[named], known->name) == 0)
        passed += measure(known, named - 3, format.bits == 16 && known->unary ? 0 : atol(argv[2]));
  return passed == argc - 3 ? 0 : 1;
}
