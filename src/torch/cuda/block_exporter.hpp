// Lets other processes map this one's blocks.
//
// CUDA shares mapped memory only as file descriptors, one for each piece, and PyTorch passes on nothing but a string.
// So the string names a socket, where a thread gives out the descriptors. Nothing is kept for a block meanwhile.
#pragma once

#include <random>
#include <thread>

#include "cuda_devices.hpp"
#include "local_socket.hpp"

namespace warptune::pytorch {

struct block_handle {
  /// PyTorch's own allocator takes the first byte for a version, and refuses this one.
  static constexpr std::array<char, 8> own_mark = {'w', 'a', 'r', 'p', 't', 'u', 'n', '1'};

  std::array<char, 8> mark = own_mark;
  local_socket::name socket{};
  local_socket::name secret{};  // anyone can list the names of sockets
  std::uint64_t address = 0;
  std::uint64_t serial = 0;

  std::string text() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }

  /// None for a handle of PyTorch's own allocator.
  static std::optional<block_handle> from_text(std::string_view text) {
    std::array<char, sizeof(block_handle)> bytes{};
    if (text.size() != bytes.size() || !text.starts_with({own_mark.data(), own_mark.size()})) return std::nullopt;
    std::ranges::copy(text, bytes.begin());
    return std::bit_cast<block_handle>(bytes);
  }
};

/// One comes with the descriptor of each piece under a block, in the block's order.
struct piece_message {
  std::uint64_t piece_bytes = 0;
  std::uint64_t total_bytes = 0;   // of all the pieces
  std::uint64_t block_offset = 0;  // in the first piece
};

class block_exporter {
 public:
  explicit block_exporter(const cuda_devices& devices) : devices_(devices) {}
  block_exporter(const block_exporter&) = delete;
  block_exporter& operator=(const block_exporter&) = delete;

  ~block_exporter() {
    is_ending_ = true;
    local_socket::connected_to(own_.socket);  // wakes the thread
  }

  /// The handle works until the block is freed. Its memory has to be from a shareable range.
  block_handle handle_of(const active_block& block) const {
    block_handle handle = own_;
    handle.address = address_of(block.place.start);
    handle.serial = block.serial;
    return handle;
  }

 private:
  static local_socket::name random_name() {
    std::random_device entropy;
    local_socket::name name{};
    for (char& each : name) each = static_cast<char>('a' + entropy() % 26);
    return name;
  }

  void serve() {
    while (!is_ending_) {
      try {
        if (const auto client = listener_.accept()) {
          answer(*client);
        } else {
          std::this_thread::sleep_for(std::chrono::milliseconds(10));  // descriptors may have run out
        }
      } catch (const std::exception& failure) {
        std::fprintf(stderr, "warptune: a tensor was not passed to another process: %s\n", failure.what());
      }
    }
  }

  /// To hang up is to refuse.
  void answer(const local_socket& client) const {
    block_handle asked;
    file_descriptor none;
    if (!client.receive(asked, none) || asked.secret != own_.secret) return;
    devices_.with_block(pointer_to(asked.address), [&](cuda_device& device, device_allocator&, active_block& block) {
      if (block.serial != asked.serial) return;
      const auto pieces = device.range()->pieces_under({asked.address, asked.address + block.place.bytes});
      const extent whole{pieces.front().addresses.start, pieces.back().addresses.end};
      for (const auto& [addresses, memory] : pieces) {
        client.send(piece_message{.piece_bytes = addresses.bytes(),
                                  .total_bytes = whole.bytes(),
                                  .block_offset = asked.address - whole.start},
                    export_piece(device, memory));
      }
    });
  }

  file_descriptor export_piece(const cuda_device& device, CUmemGenericAllocationHandle memory) const {
    const memory::detail::device_context context(device.ordinal());
    const memory::detail::context_scope here(context, true);
    const memory::detail::relaxed_capture relaxed;
    int number = -1;
    memory::detail::require(export_(&number, memory, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0),
                            "cuMemExportToShareableHandle");
    return file_descriptor(number);
  }

  const cuda_devices& devices_;
  decltype(cuMemExportToShareableHandle)* export_ =
      memory::detail::driver_function<decltype(cuMemExportToShareableHandle)>("cuMemExportToShareableHandle");
  block_handle own_{.socket = random_name(), .secret = random_name()};
  local_socket listener_ = local_socket::listening_at(own_.socket);
  std::atomic<bool> is_ending_ = false;
  std::jthread thread_{[this] { serve(); }};
};

}  // namespace warptune::pytorch
