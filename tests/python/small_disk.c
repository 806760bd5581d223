// Preloaded, it lets a process write SMALL_DISK_ROOM bytes below the folder SMALL_DISK, and reserve
// none. A real disk of that size would take privileges.
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int isOnDisk(int file) {
  char link[64];
  char path[4096] = "";
  const char *disk = getenv("SMALL_DISK");
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  return readlink(link, path, sizeof path - 1) > 0 && strncmp(path, disk, strlen(disk)) == 0;
}

ssize_t write(int file, const void *bytes, size_t size) {
  static size_t written;
  if (!isOnDisk(file) || (written += size) <= strtoull(getenv("SMALL_DISK_ROOM"), NULL, 10))
    return syscall(SYS_write, file, bytes, size);
  errno = ENOSPC;
  return -1;
}

int posix_fallocate(int file) { return isOnDisk(file) ? ENOSPC : 0; }
int posix_fallocate64(int file) { return posix_fallocate(file); }
