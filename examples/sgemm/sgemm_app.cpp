// Multiplies two matrices on the first OpenCL device, with the config that the generated header picks: sgemm_app [N].
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <vector>

#include "sgemm_tuned.hpp"

namespace {

void check(cl_int code) {
  if (code == CL_SUCCESS) return;
  std::fprintf(stderr, "sgemm_app: OpenCL error %d\n", code);
  std::exit(3);
}

}  // namespace

int main(int argc, char** argv) {
  const int n = argc > 1 ? std::clamp(std::atoi(argv[1]), 1, 8192) : 250;
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  char name[256] = {};
  check(clGetPlatformIDs(1, &platform, nullptr));
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
  check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name - 1, name, nullptr));
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
  std::string source;
  std::getline(std::ifstream(SGEMM_FILE), source, '\0');
  const char* text = source.c_str();
  cl_program program = clCreateProgramWithSource(context, 1, &text, nullptr, nullptr);

  const auto choice = sgemm_tuned::lookup({.name = name}, {.m = n, .n = n, .k = n});
  const sgemm_config config = choice.matched == sgemm_tuned::level::device ? choice.config : sgemm_config{};
  check(clBuildProgram(program, 1, &device, sgemm_tuned::definitions(config).c_str(), nullptr, nullptr));

  cl_kernel kernel = clCreateKernel(program, "sgemm", nullptr);
  std::vector<float> values(static_cast<std::size_t>(n * n));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i % 7);
  const std::size_t bytes = sizeof(float) * values.size();
  cl_mem buffers[3];
  for (cl_uint i = 0; i < 3; ++i) {
    buffers[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, values.data(), nullptr);
    check(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]));
    check(clSetKernelArg(kernel, 3 + i, sizeof n, &n));
  }
  const warptune::shape shape = sgemm_shape(config, n, n, n);
  const std::size_t local[] = {static_cast<std::size_t>(shape.block.x), static_cast<std::size_t>(shape.block.y)};
  const std::size_t global[] = {static_cast<std::size_t>(shape.grid.x) * local[0],
                                static_cast<std::size_t>(shape.grid.y) * local[1]};
  std::vector<float> product(values.size());
  check(clEnqueueNDRangeKernel(queue, kernel, 2, nullptr, global, local, 0, nullptr, nullptr));
  check(clEnqueueReadBuffer(queue, buffers[0], CL_TRUE, 0, bytes, product.data(), 0, nullptr, nullptr));

  std::vector<float> expected(values.size());
  plain_sgemm(expected.data(), values.data(), values.data(), n, n, n);
  std::printf("%s,%s: the product is %s\n", name, sgemm_tuned::definitions(config).c_str(),
              product == expected ? "right" : "WRONG");
  return product == expected ? 0 : 1;
}
