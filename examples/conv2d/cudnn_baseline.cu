#include <cudnn.h>

#include <algorithm>
#include <map>
#include <stdexcept>
#include <tuple>

#include <warptune/warptune.hpp>

#include "conv2d.cuh"
#include "cudnn_baseline.hpp"

namespace {

constexpr float one = 1;
constexpr float zero = 0;

void check(cudnnStatus_t status) {
  if (status != CUDNN_STATUS_SUCCESS) throw std::runtime_error(cudnnGetErrorString(status));
}

cudnnHandle_t handle_on(cudaStream_t stream) {
  warptune::require_real_gpu();
  static cudnnHandle_t handle = nullptr;
  if (handle == nullptr && cudnnCreate(&handle) != CUDNN_STATUS_SUCCESS)
    throw warptune::unavailable{"cuDNN does not start"};
  check(cudnnSetStream(handle, stream));
  return handle;
}

/// Descriptors, with the algorithms that cuDNN measures as its fastest. It lives as long as the worker process.
struct layer {
  layer(cudnnHandle_t handle, const conv2d_size& size) {
    check(cudnnCreateTensorDescriptor(&x));
    check(cudnnCreateTensorDescriptor(&y));
    check(cudnnCreateFilterDescriptor(&w));
    check(cudnnCreateConvolutionDescriptor(&convolution));
    check(
        cudnnSetTensor4dDescriptor(x, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 1, size.channels, size.height, size.width));
    check(cudnnSetTensor4dDescriptor(y, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 1, size.filters, size.height, size.width));
    check(cudnnSetFilter4dDescriptor(w, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW, size.filters, size.channels, conv2d_taps,
                                     conv2d_taps));
    check(cudnnSetConvolution2dDescriptor(convolution, conv2d_taps / 2, conv2d_taps / 2, 1, 1, 1, 1,
                                          CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT));
    check(cudnnSetConvolutionMathType(convolution, CUDNN_FMA_MATH));  // full precision, like the kernels
    int found = 0;
    check(cudnnFindConvolutionForwardAlgorithm(handle, x, w, convolution, y, 1, &found, &forward));
    check(cudnnFindConvolutionBackwardDataAlgorithm(handle, w, y, convolution, x, 1, &found, &data));
    check(cudnnFindConvolutionBackwardFilterAlgorithm(handle, x, y, convolution, w, 1, &found, &filter));
    bytes = std::max({forward.memory, data.memory, filter.memory});
    if (cudaMalloc(&workspace, bytes) != cudaSuccess) throw warptune::unavailable{"cuDNN's workspace does not fit"};
  }

  cudnnTensorDescriptor_t x{};
  cudnnTensorDescriptor_t y{};
  cudnnFilterDescriptor_t w{};
  cudnnConvolutionDescriptor_t convolution{};
  cudnnConvolutionFwdAlgoPerf_t forward{};
  cudnnConvolutionBwdDataAlgoPerf_t data{};
  cudnnConvolutionBwdFilterAlgoPerf_t filter{};
  void* workspace = nullptr;
  std::size_t bytes = 0;
};

const layer& layer_for(cudnnHandle_t handle, const conv2d_size& size) {
  static std::map<std::tuple<int, int, int, int>, layer> layers;
  return layers.try_emplace({size.height, size.width, size.channels, size.filters}, handle, size).first->second;
}

}  // namespace

void cudnn_forward(float* y, const float* x, const float* w, const conv2d_size& size, cudaStream_t stream) {
  cudnnHandle_t handle = handle_on(stream);
  const layer& l = layer_for(handle, size);
  check(cudnnConvolutionForward(handle, &one, l.x, x, l.w, w, l.convolution, l.forward.algo, l.workspace, l.bytes,
                                &zero, l.y, y));
}

void cudnn_backward(float* dx, float* dw, const float* dy, const float* x, const float* w, const conv2d_size& size,
                    cudaStream_t stream) {
  cudnnHandle_t handle = handle_on(stream);
  const layer& l = layer_for(handle, size);
  check(cudnnConvolutionBackwardData(handle, &one, l.w, w, l.y, dy, l.convolution, l.data.algo, l.workspace, l.bytes,
                                     &zero, l.x, dx));
  check(cudnnConvolutionBackwardFilter(handle, &one, l.x, x, l.y, dy, l.convolution, l.filter.algo, l.workspace,
                                       l.bytes, &zero, l.w, dw));
}
