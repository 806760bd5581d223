// Checks the DLPack tensors that a compiled program is called with. It has no headers, since it is
// built for every architecture.
#include <stddef.h>
#include <stdint.h>

int snprintf(char *text, size_t size, const char *format, ...);

typedef struct {
  char *data;
  int32_t deviceType, deviceId, rank;
  uint8_t code, bits;
  uint16_t lanes;
  const int64_t *shape, *strides;
  uint64_t byteOffset;
} Tensor;

// Exports.cpp writes these.
typedef struct {
  const char *name, *type;
  const int64_t *shape;
  int32_t rank, bits;
  int32_t codes; // A bit for each of DLPack's type codes that will do.
} Wanted;

enum { Cpu = 1, PinnedByCuda = 3, PinnedByRocm = 11, BufferAlignment = 16, BlockAlignment = 64 };

static _Thread_local char message[256];

#define FAULT(FORMAT, ...)                                                                         \
  (snprintf(message, sizeof message, "%s " FORMAT, wanted->name, __VA_ARGS__), message)

static const char *faultOfType(const Tensor *tensor, const Wanted *wanted) {
  static const char kinds[][8] = {"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  const char *kind =
      tensor->code < sizeof kinds / sizeof kinds[0] ? kinds[tensor->code] : "unknown";
  if (tensor->lanes != 1)
    return FAULT("must have elements of %s, and has vectors of %d", wanted->type, tensor->lanes);
  if (tensor->code > 30 || !(wanted->codes >> tensor->code & 1) || tensor->bits != wanted->bits)
    return FAULT("must have elements of %s, and has %s%d", wanted->type, kind, tensor->bits);
  return NULL;
}

static const char *faultOf(const Tensor *tensor, const Wanted *wanted) {
  if (!tensor || (tensor->rank > 0 && !tensor->shape))
    return FAULT("%s", "is no tensor");
  int device = tensor->deviceType;
  if (device != Cpu && device != PinnedByCuda && device != PinnedByRocm)
    return FAULT("must be on the CPU, and is on a device of the type %d", device);
  if (faultOfType(tensor, wanted))
    return message;
  if (tensor->rank != wanted->rank)
    return FAULT("must have the rank %d, and has %d", wanted->rank, tensor->rank);
  int isEmpty = 0;
  for (int at = 0; at < wanted->rank; ++at) {
    if (tensor->shape[at] != wanted->shape[at])
      return FAULT("has the wrong shape: its dimension %d must be %lld, and is %lld", at,
                   (long long)wanted->shape[at], (long long)tensor->shape[at]);
    isEmpty |= wanted->shape[at] == 0;
  }
  if (isEmpty)
    return NULL;
  int64_t stride = 1;
  for (int at = wanted->rank; tensor->strides && at-- > 0; stride *= wanted->shape[at])
    if (wanted->shape[at] > 1 && tensor->strides[at] != stride)
      return FAULT("must be row-major: its stride %d must be %lld, and is %lld", at,
                   (long long)stride, (long long)tensor->strides[at]);
  if (!tensor->data)
    return FAULT("%s", "has no data");
  if (((uintptr_t)tensor->data + tensor->byteOffset) % BufferAlignment != 0)
    return FAULT("must have data that is aligned to %d bytes", BufferAlignment);
  return NULL;
}

// Gives null and fills `pointers`, or else gives a message.
const char *checkTensors(const Tensor *const *tensors, int given, const Wanted *wanted, int count,
                         void **pointers) {
  if (given != count || (count > 0 && !tensors)) {
    snprintf(message, sizeof message, "the program takes %d tensors, and was given %d", count,
             tensors ? given : 0);
    return message;
  }
  for (int at = 0; at < count; ++at) {
    if (faultOf(tensors[at], &wanted[at]))
      return message;
    pointers[at] = tensors[at]->data + tensors[at]->byteOffset;
  }
  return NULL;
}

const char *checkBlock(const void *block, const char *name) {
  if (block && (uintptr_t)block % BlockAlignment == 0)
    return NULL;
  snprintf(message, sizeof message, "the %s must be given, and aligned to %d bytes", name,
           BlockAlignment);
  return message;
}
