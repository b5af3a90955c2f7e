// Builds an OpenCL device's kernels, and says which launches its limits rule out.
#pragma once

#include <deque>

#include <warptune/detail/backends/opencl/api.hpp>
#include <warptune/detail/measure/backend.hpp>
#include <warptune/detail/occupancy/shape_limits.hpp>
#include <warptune/detail/registration/opencl_binding.hpp>
#include <warptune/detail/support/format.hpp>
#include <warptune/detail/support/text_file.hpp>

namespace warptune::detail {

class opencl_kernels {
 public:
  opencl_kernels(cl_context context, cl_device_id device) : context_(context), device_(device) {}

  cl_kernel get(const program& code) {
    const std::string key = code.module + '\n' + code.symbol + '\n' + code.options;
    const auto known = std::ranges::find(built_, key, &built::key);
    if (known != built_.end()) return known->kernel.get();
    if (built_.size() == most_kept) built_.erase(built_.begin() + 1);  // the first is the default config
    return built_.emplace_back(built{key, build(code)}).kernel.get();
  }

  /// With no kernel, only the device's own limits count.
  std::string refusal(cl_kernel kernel, const shape& size, footprint& uses) const {
    excesses over;
    const auto limits = of_device<std::array<std::size_t, 16>>(CL_DEVICE_MAX_WORK_ITEM_SIZES);
    const std::int64_t lengths[] = {size.block.x, size.block.y, size.block.z};
    if (std::min({size.block.x, size.block.y, size.block.z, size.grid.x, size.grid.y, size.grid.z}) < 1 ||
        size.shared_bytes < 0)
      return "its shape is empty";
    if (is_clustered(size) || size.cooperative || size.dependent_launch || follows_device(size))
      return "clusters, cooperative and dependent launches, and limits on the grid are for CUDA alone";
    for (std::size_t i = 0; i < 3; ++i)
      over.check(std::array{"work-items along x", "work-items along y", "work-items along z"}[i], lengths[i],
                 static_cast<std::int64_t>(limits[i]));
    // NVIDIA's driver is reported to give every kernel a limit of 256, so there the launch has to tell.
    const bool own_limit = kernel != nullptr && of_device<cl_uint>(CL_DEVICE_VENDOR_ID) != 0x10de;
    const auto most = own_limit ? of_kernel<std::size_t>(kernel, CL_KERNEL_WORK_GROUP_SIZE)
                                : of_device<std::size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE);
    if (over.empty()) over.check("work-items in a group", size.block.count(), static_cast<std::int64_t>(most));
    if (kernel != nullptr) {
      const auto own = std::ranges::find(built_, kernel, [](const built& each) { return each.kernel.get(); });
      uses = {0,
              own->local_bytes,
              size.shared_bytes,
              static_cast<std::int64_t>(of_kernel<cl_ulong>(kernel, CL_KERNEL_PRIVATE_MEM_SIZE)),
              static_cast<int>(size.block.count()),
              0,
              size.grid.count()};
      const auto required = of_kernel<std::array<std::size_t, 3>>(kernel, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
      if (required[0] != 0 &&
          !std::ranges::equal(required, lengths, [](auto a, auto b) { return std::cmp_equal(a, b); })) {
        return fmt::format("its shape has groups of {}, but the kernel requires {}", fmt::join(lengths, "x"),
                           fmt::join(required, "x"));
      }
    }
    over.check("bytes of local memory", (kernel != nullptr ? uses.static_shared_bytes : 0) + size.shared_bytes,
               static_cast<std::int64_t>(of_device<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE)));
    return over.text();
  }

 private:
  using owned_kernel = owned_opencl<cl_kernel, clReleaseKernel>;
  static constexpr std::size_t most_kept = 256;

  template <class T>
  T of_device(cl_device_info name) const {
    return opencl_info<T>(clGetDeviceInfo, device_, name);
  }

  template <class T>
  T of_kernel(cl_kernel kernel, cl_kernel_work_group_info name) const {
    return opencl_info<T>(clGetKernelWorkGroupInfo, kernel, device_, name);
  }

  struct built {
    std::string key;
    owned_kernel kernel;
    // Asked before any argument is set, since those count too.
    std::int64_t local_bytes = static_cast<std::int64_t>(opencl_info<cl_ulong>(
        clGetKernelWorkGroupInfo, kernel.get(), nullptr, cl_kernel_work_group_info{CL_KERNEL_LOCAL_MEM_SIZE}));
  };

  /// It builds inside the file's folder, because drivers differ on how an option quotes a path.
  owned_kernel build(const program& code) const {
    const fs::path file = code.module;
    const std::string source = fmt::format("#line 1 {}\n{}", cpp_literal(file.filename().string()), read_text(file));
    const char* text = source.c_str();
    cl_int result = CL_SUCCESS;
    const owned_opencl<cl_program, clReleaseProgram> made(
        clCreateProgramWithSource(context_, 1, &text, nullptr, &result));
    check_opencl(result, "creating a program");
    const fs::path before = fs::current_path();
    fs::current_path(file.parent_path());
    result = clBuildProgram(made.get(), 1, &device_, ("-I . " + code.options).c_str(), nullptr, nullptr);
    fs::current_path(before);
    if (result == CL_BUILD_PROGRAM_FAILURE) {
      const auto log = opencl_info<std::string>(clGetProgramBuildInfo, made.get(), device_,
                                                cl_program_build_info{CL_PROGRAM_BUILD_LOG});
      throw candidate_failure{status::compile_error, first_complaint(log)};
    }
    check_opencl(result, "building the program");
    owned_kernel kernel(clCreateKernel(made.get(), code.symbol.c_str(), nullptr));
    if (!kernel)
      throw candidate_failure{status::compile_error,
                              fmt::format("{} has no kernel '{}'", file.filename().string(), code.symbol)};
    return kernel;
  }

  static std::string first_complaint(std::string_view log) {
    for (const std::string_view line : split(log, '\n')) {
      if (contains(line, "error")) return std::string(trimmed(line).substr(0, 400));
    }
    return std::string(trimmed(log).substr(0, 400));
  }

  cl_context context_;
  cl_device_id device_;
  std::deque<built> built_;
};

}  // namespace warptune::detail
