// The one function that PyTorch loads from the driver's library before it allocates.
#include <cuda.h>

extern "C" CUresult cuDevicePrimaryCtxGetState(CUdevice /*device*/, unsigned* flags, int* is_active) {
  *flags = 0;
  *is_active = 1;
  return CUDA_SUCCESS;
}
