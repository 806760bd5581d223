// Times the layers of a compiled program. It has no headers, since it is built for every
// architecture.
#include <stdint.h>

typedef struct {
  long seconds, nanoseconds;
} Time;

int clock_gettime(int clock, Time *time);

enum { MonotonicClock = 1 };

// Adds the time since the last call to `total`, unless that is null.
void markTime(int64_t *total) {
  static int64_t last;
  Time time;
  clock_gettime(MonotonicClock, &time);
  int64_t now = (int64_t)time.seconds * 1000000000 + time.nanoseconds;
  if (total)
    *total += now - last;
  last = now;
}
