// Opens the CUDA backend. This needs none of CUDA's headers, so a program can link another device in its place.
#pragma once

#include <cstdint>
#include <memory>

namespace warptune::detail {

class backend;

/// What stream 0 is in the tuner's own code. The timed stream has to keep its order with it.
enum class default_stream : std::uint8_t { legacy, per_thread };

template <default_stream StreamZero = default_stream::legacy>
std::unique_ptr<backend> open_cuda_backend(int ordinal);

}  // namespace warptune::detail
