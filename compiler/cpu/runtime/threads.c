// The threads of a compiled program. It has no headers, since it is built for every architecture.
//
// A caller takes every part that no worker has claimed. So it never waits for a worker that sleeps,
// that could not be started, or that a fork has left behind.
#include <stdatomic.h>
#include <stdint.h>

typedef unsigned long Thread;
typedef struct {
  long long room[4];
} Semaphore;

int pthread_create(Thread *thread, const void *attributes, void *(*run)(void *), void *argument);
int pthread_join(Thread thread, void **result);
int sem_init(Semaphore *semaphore, int isShared, unsigned value);
int sem_wait(Semaphore *semaphore);
int sem_post(Semaphore *semaphore);
int sched_yield(void);
int getpid(void);

typedef void (*Part)(void *arguments, int64_t number);

enum {
  MostWorkers = 4095,
  // A worker stays awake for some hundred microseconds, which covers the gaps between kernels.
  SpinsBeforeSleep = 1 << 14,
  SpinsBeforeYield = 1 << 9,
};

// Workers watch this line alone, so that the caller's other writes do not disturb them.
static struct {
  _Alignas(128) atomic_int unclaimed;
  atomic_int isStopped;
  Part part;
  void *arguments;
  _Alignas(128) atomic_int unfinished;
  _Alignas(128) atomic_int isTaken;
  atomic_int sleepers;
  int workers, process;
  Semaphore wakeUps;
  Thread threads[MostWorkers];
} pool;

static void relax(unsigned spins) {
  if (spins % SpinsBeforeYield == 0)
    sched_yield();
#ifdef __x86_64__
  __builtin_ia32_pause();
#else
  __builtin_arm_yield();
#endif
}

static int runOnePart(void) {
  int number = atomic_load(&pool.unclaimed);
  while (number > 0 && !atomic_compare_exchange_weak(&pool.unclaimed, &number, number - 1)) {
  }
  if (number <= 0)
    return 0;
  pool.part(pool.arguments, number);
  atomic_fetch_sub(&pool.unfinished, 1);
  return 1;
}

static void *work(void *unused) {
  for (unsigned spins = 1; !atomic_load(&pool.isStopped); ++spins) {
    if (runOnePart()) {
      spins = 0;
    } else if (spins < SpinsBeforeSleep) {
      relax(spins);
    } else {
      atomic_fetch_add(&pool.sleepers, 1);
      sem_wait(&pool.wakeUps);
      spins = 0;
    }
  }
  return unused;
}

static void startWorkers(int count) {
  if (pool.process == 0) {
    pool.process = getpid();
    sem_init(&pool.wakeUps, 0, 0);
  }
  while (pool.workers < count && pool.workers < MostWorkers &&
         pthread_create(&pool.threads[pool.workers], 0, work, 0) == 0)
    ++pool.workers;
}

// Their code goes when a library is unloaded.
__attribute__((destructor)) static void stopWorkers(void) {
  if (pool.process != getpid())
    return;
  atomic_store(&pool.isStopped, 1);
  for (int worker = 0; worker < pool.workers; ++worker)
    sem_post(&pool.wakeUps);
  for (int worker = 0; worker < pool.workers; ++worker)
    pthread_join(pool.threads[worker], 0);
}

// A call that finds the workers busy with another does all its parts itself.
void runParts(Part part, void *arguments, int parts) {
  if (atomic_exchange(&pool.isTaken, 1)) {
    for (int number = 0; number < parts; ++number)
      part(arguments, number);
    return;
  }
  startWorkers(parts - 1);
  pool.part = part;
  pool.arguments = arguments;
  atomic_store(&pool.unfinished, parts - 1);
  atomic_store(&pool.unclaimed, parts - 1);
  for (int sleepers = atomic_exchange(&pool.sleepers, 0); sleepers > 0; --sleepers)
    sem_post(&pool.wakeUps);
  part(arguments, 0);
  while (runOnePart()) {
  }
  for (unsigned spins = 1; atomic_load(&pool.unfinished) > 0; ++spins)
    relax(spins);
  atomic_store(&pool.isTaken, 0);
}
