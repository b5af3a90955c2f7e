// A memory resource that hands out one block of the caller's, so that a call to CUB allocates nothing.
#pragma once

#include <new>

#include <cuda/stream>

struct lent_storage {
  void* block;
  std::size_t block_bytes;

  void* allocate_sync(std::size_t bytes, std::size_t /*alignment*/) const {
    if (bytes > block_bytes) throw std::bad_alloc();
    return block;
  }
  void* allocate(cuda::stream_ref /*stream*/, std::size_t bytes, std::size_t alignment) const {
    return allocate_sync(bytes, alignment);
  }

  void deallocate_sync(void* /*pointer*/, std::size_t /*bytes*/, std::size_t /*alignment*/) const {}
  void deallocate(cuda::stream_ref /*stream*/, void* /*pointer*/, std::size_t /*bytes*/,
                  std::size_t /*alignment*/) const {}

  bool operator==(const lent_storage& other) const { return block == other.block; }
  bool operator!=(const lent_storage& other) const { return block != other.block; }
};
