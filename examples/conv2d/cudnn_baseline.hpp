// The same layer through cuDNN, as a baseline. Each call throws warptune::unavailable if cuDNN cannot start.
#pragma once

struct CUstream_st;
struct conv2d_size;

void cudnn_forward(float* y, const float* x, const float* w, const conv2d_size& size, CUstream_st* stream);
void cudnn_backward(float* dx, float* dw, const float* dy, const float* x, const float* w, const conv2d_size& size,
                    CUstream_st* stream);
