// What a tuner's body says about one problem. It allocates nothing: a worker process does that from this description.
#pragma once

#include <concepts>
#include <cstdint>
#include <vector>

#include <warptune/detail/support/callback.hpp>
#include <warptune/problem/number_traits.hpp>
#include <warptune/shape.hpp>

namespace warptune {

/// An output is right when `|actual - expected| <= absolute + relative * |expected|`.
struct tolerance {
  double absolute = 0;
  double relative = 0;
};

/// Thrown by a baseline that cannot run on this machine, or by a set-up that declines its config. The tuner goes on
/// without that one.
struct unavailable {
  const char* reason;
};

/// Throws `unavailable` on a simulated device, where libraries such as cuBLAS cannot run.
void require_real_gpu();

namespace detail {

class backend;
struct backend_traits;
using entry_point = void (*)();

/// Everything that the arguments of one call resolve against.
struct frame {
  void* const* buffers = nullptr;
  const std::size_t* counts = nullptr;
  const void* config = nullptr;
  void* stream = nullptr;
  entry_point function = nullptr;
  void (*launch)(const frame&, void** arguments) = nullptr;
  void* launcher = nullptr;
  void* const* set_up_values = nullptr;
};

/// Makes one call, and gives the error code that the function returned, or 0.
using bound_call = callback<int(const frame&)>;

struct set_up_result {
  int error_code = 0;
  callback<void*()> value;  // owns the result, and gives its address; empty if there is none
};

enum class role : std::uint8_t { input, output, in_out, accumulator, scratch };

struct buffer_spec {
  const char* name = nullptr;
  role use = role::input;
  element type = element::opaque;
  std::size_t item_bytes = 1;
  std::int64_t count = 0;
  callback<std::int64_t(const void* config)> count_for;  // scratch sized by the config
  const char* config_type = nullptr;                     // the struct that `count_for` takes
  double low = -1;
  double high = 1;
  callback<void(void* items)> write;  // replaces the seeded range
  callback<std::uint64_t()> digest;   // of what `write` gives, if that is the user's
  number_codec codec;
  void (*write_drawn)(void* item, float value) = nullptr;  // if the seeded range is filled on the host
  bool has_tolerance = false;
  tolerance allowed;
  callback<bool(const void* actual, const void* expected)> equal;
  bool comparable = true;  // false for a struct whose equal values may differ in their bytes
  bool may_be_zero = false;
  bool partly_written = false;
};

struct constant_spec {
  const char* signature = nullptr;
  const void* symbol = nullptr;  // null for a variable of a macro kernel, which the tuner knows only by `name`
  std::size_t capacity = 0;
  std::vector<unsigned char> bytes;
  std::uint64_t digest = 0;
  const char* name = nullptr;
  const char* item_signature = nullptr;  // with `name`, for numbers
};

struct baseline_spec {
  const char* name = nullptr;
  bound_call call;
  bool leads = true;  // false for a comparison, which no speed-up is stated against
};

/// Writes a config as a row.
using config_reader = void (*)(const void* config, std::int64_t* values);

struct heuristic_spec {
  const char* signature = nullptr;  // null if there is no heuristic
  const char* config_type = nullptr;
  int sizes = 0;  // how many it takes
  void (*choose)(int arch, const std::int64_t* sizes, config_reader read, std::int64_t* values) = nullptr;
};

struct size_spec {
  const char* name = nullptr;
  std::int64_t value = 0;
  std::int64_t most = 0;  // what the variable in the body can hold
  bool exact = false;
};

/// One piece of what a call is given, in a form that is equal from run to run.
struct argument_part {
  enum class kind : std::uint8_t { integer, real, bytes, buffer, count, stream, set_up, function, end_of_call };
  kind is;
  std::int64_t integer = 0;  // also the index of a buffer or a set-up
  double real = 0;
  std::vector<unsigned char> bytes = {};
  entry_point function = nullptr;
};

using argument_parts = std::vector<argument_part>;

/// What some arguments stand for, which tells the alternative that a set-up or a scratch buffer belongs to.
struct argument_needs {
  std::vector<const char*> config_types = {};
  std::vector<std::size_t> set_ups = {};
  std::vector<std::size_t> buffers = {};
};

struct set_up_input {
  std::size_t noted_at = 0;  // its place in `description::arguments`
  argument_needs needs = {};
};

struct description {
  std::vector<size_spec> sizes;
  std::vector<buffer_spec> buffers;
  std::vector<constant_spec> constants;
  std::vector<baseline_spec> baselines;
  std::vector<const char*> config_types;  // each type that a callback took the config as
  bound_call reference;
  heuristic_spec heuristic;
  double weight = 1;
  double bytes = 0;
  double flops = 0;
  double items = 0;
  const char* build_options = "";
  const char* mistake = nullptr;
  bool own_streams = false;

  const backend_traits* traits = nullptr;
  bound_call call;
  std::vector<callback<set_up_result(const frame&)>> set_ups;
  std::vector<callback<void(argument_parts&, const void* config)>> arguments;  // of each set-up, and then of the call
  callback<bound_call(const frame&)> prepare;  // if candidates return their launch, this gives it in place of `call`
  callback<shape(const void* config, const std::int64_t* sizes)> shape_for;  // empty unless candidates are kernels
  int shape_sizes = 0;
  bool shape_has_state = false;          // as a lambda that captures has
  entry_point shape_function = nullptr;  // if it is a plain function
  const void* shape_type = nullptr;      // tells one lambda from another
  bool (*valid)(const void* config, const std::int64_t* sizes) = nullptr;
  int valid_sizes = 0;
  bool valid_takes_keys = false;

  std::vector<description> alternatives;  // each has only the members from `traits` to here, and `config_types`
  std::size_t alternative_offset = 0;     // of the alternative's number in a config's bytes
  std::vector<set_up_input> set_up_inputs;
  argument_needs check_needs;  // of the reference and the baselines
  argument_needs call_needs;   // of an alternative

  /// 0 if there are none.
  std::size_t alternative_of(const void* config) const {
    return alternatives.empty() ? 0 : static_cast<const std::uint8_t*>(config)[alternative_offset];
  }

  /// What holds the call of this config: its alternative, or else this.
  const description& call_of(const void* config) const {
    return alternatives.empty() ? *this : alternatives[alternative_of(config)];
  }
};

class kernel_id;

/// Picks the problem that one run of a body describes.
struct size_choice {
  std::vector<std::int64_t> forced;  // the sizes in order; empty while the declared problems are being listed
  std::vector<std::size_t> picks;    // else, which entry of each list
  std::vector<std::size_t> lengths;  // the lists' lengths, as the body declared them
  const kernel_id* kernel = nullptr;
  bool open_ended = false;  // a range, a file or a run-time list gave sizes
  double weight = 1;        // from the row of a file
  bool counts_calls = false;
  std::vector<bool> loose = {};  // the forced sizes that are drawn anew if they fall outside their ranges
  bool lacks_rows = false;       // a file of sizes has rows only for other members of the family
};

}  // namespace detail
}  // namespace warptune
