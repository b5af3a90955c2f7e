// The tuned layer norm as torch.ops.tuned_ops.layer_norm. Load it with torch.ops.load_library.
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty_like.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

#include <warptune/launch.cuh>

#include "layer_norm_tuned.hpp"

at::Tensor tuned_layer_norm(const at::Tensor& x, const at::Tensor& gain, const at::Tensor& bias) {
  TORCH_CHECK(x.dim() == 2 && gain.numel() == x.size(1) && bias.numel() == x.size(1), "the sizes do not match");
  for (const at::Tensor& each : {x, gain, bias})
    TORCH_CHECK(each.is_cuda() && each.device() == x.device() && each.is_contiguous(),
                "tensors must be contiguous, on one GPU");
  const c10::cuda::CUDAGuard guard(x.device());
  const auto rows = static_cast<int>(x.size(0));
  const auto columns = static_cast<int>(x.size(1));
  const at::Tensor y = at::empty_like(x);
  const layer_norm_config config = layer_norm_tuned::lookup(warptune::current_gpu(), {rows, columns}).config;
  C10_CUDA_CHECK(warptune::launch(layer_norm, layer_norm_shape(config, rows, columns),
                                  c10::cuda::getCurrentCUDAStream(), y.data_ptr<float>(), x.data_ptr<float>(),
                                  gain.data_ptr<float>(), bias.data_ptr<float>(), rows, columns));
  return y;
}

TORCH_LIBRARY(tuned_ops, library) { library.def("layer_norm", tuned_layer_norm); }
