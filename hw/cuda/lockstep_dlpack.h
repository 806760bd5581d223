/* DLPack's DLTensor: from its own header if that is at hand, and otherwise with the same layout. */
#ifndef LOCKSTEP_DLPACK_INCLUDED
#define LOCKSTEP_DLPACK_INCLUDED

#if defined(DLPACK_DLPACK_H_)
#elif __has_include(<dlpack/dlpack.h>)
#include <dlpack/dlpack.h>
#else
#include <stdint.h>

typedef struct {
  void *data;
  struct {
    int32_t device_type, device_id;
  } device;
  int32_t ndim;
  struct {
    uint8_t code, bits;
    uint16_t lanes;
  } dtype;
  int64_t *shape, *strides;
  uint64_t byte_offset;
} DLTensor;
#endif

#endif
