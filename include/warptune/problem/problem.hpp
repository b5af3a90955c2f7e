// The object with which a tuner's body describes a problem: sizes, buffers, checks and the call.
#pragma once

#include <warptune/detail/support/spelling.hpp>
#include <warptune/problem/detail/argument_needs.hpp>
#include <warptune/problem/detail/argument_parts.hpp>
#include <warptune/problem/detail/heuristic_call.hpp>
#include <warptune/problem/detail/pending_call.hpp>
#include <warptune/problem/detail/size_declarations.hpp>

namespace warptune {

/// Describes one problem. The body runs several times, once for each problem, and must not call CUDA itself.
/// Names are string literals.
class problem : public detail::size_declarations {
 public:
  problem(detail::description& described, detail::size_choice& choice) : size_declarations(described, choice) {}

  /// A buffer that candidates read. `fill` is `uniform(low, high)`, an `npy_file` or a function of the index;
  /// floating-point items default to `uniform(-1, 1)`.
  template <class T, std::integral Count, class Fill = detail::default_fill>
  buffer<T> input(Count count, Fill fill = {}) {
    return filled<T>(detail::role::input, count, fill);
  }

  /// An input that holds a copy of your own data: a vector, an array or a span.
  template <detail::item_range Data>
  auto input(const Data& data) {
    return copied(detail::role::input, data);
  }

  /// A buffer that candidates update in place. It is restored before each launch, and checked.
  template <class T, std::integral Count, class Fill = detail::default_fill>
  buffer<T> in_out(Count count, Fill fill = {}) {
    return filled<T>(detail::role::in_out, count, fill);
  }

  template <detail::item_range Data>
  auto in_out(const Data& data) {
    return copied(detail::role::in_out, data);
  }

  /// A buffer that candidates write. It is poisoned before the check, so a stale answer cannot pass.
  template <class T, std::integral Count>
  buffer<T> output(Count count) {
    return add<T>(detail::role::output, count);
  }

  /// An output that is zeroed before each launch, for atomic sums.
  template <class T, std::integral Count>
  buffer<T> accumulator(Count count) {
    return add<T>(detail::role::accumulator, count);
  }

  /// Unchecked working memory. `count` is a number, or a function of the config that runs in the worker process.
  template <class T, class Count>
  buffer<T> scratch(Count count) {
    if constexpr (std::integral<Count>) {
      return add<T>(detail::role::scratch, count);
    } else {
      using given = decltype(detail::only_parameter(count));
      const buffer<T> made = add<T>(detail::role::scratch, 0);
      described_->config_types.push_back(detail::signature_of_type<given>());
      described_->buffers.back().config_type = detail::signature_of_type<given>();
      described_->buffers.back().count_for = [count](const void* current) {
        return static_cast<std::int64_t>(count(*static_cast<const given*>(current)));
      };
      return made;
    }
  }

  /// Sets a `__constant__` or `__device__` variable to `value`: one item, an array, or a vector of them.
  template <auto& Symbol, class Value>
  void constant(const Value& value) {
    using item = std::remove_all_extents_t<std::remove_reference_t<decltype(Symbol)>>;
    detail::with_items<item>(value, [&]<class Given>(const Given* first, std::size_t count) {
      static_assert(std::is_same_v<std::remove_all_extents_t<Given>, item>,
                    "warptune: the values of a constant must have the type of the symbol's items.");
      described_->constants.push_back({detail::signature_of_variable<Symbol>(), &Symbol, sizeof(Symbol),
                                       detail::bytes_in(first, count), detail::digest_of(first, count)});
    });
  }

  /// The same for the variable `name` of a kernel that is written with macros, which the tuner's file does not declare.
  template <class Value>
  void constant(const char* name, const Value& value) {
    detail::with_items<void>(value, [&]<class Given>(const Given* first, std::size_t count) {
      using item = std::remove_all_extents_t<Given>;
      described_->constants.push_back({nullptr, nullptr, SIZE_MAX, detail::bytes_in(first, count),
                                       detail::digest_of(first, count), name,
                                       std::is_arithmetic_v<item> ? detail::signature_of_type<item>() : nullptr});
    });
  }

  /// An argument that stands for the stream being timed.
  static detail::stream_argument stream() { return {}; }

  /// Says that candidates or baselines put work on streams that they do not join to `stream()`. Each call is then timed
  /// between two waits for the whole device, which adds the same few microseconds to all.
  void uses_own_streams() { described_->own_streams = true; }

  /// An argument that stands for the current config.
  template <class Config>
  detail::config_argument<Config> config() {
    described_->config_types.push_back(detail::signature_of_type<Config>());
    return {};
  }

  /// An argument that stands for one member of the current config, as in `p.config(&my_config::block)`.
  template <class Config, class Member>
  auto config(Member Config::* member) {
    config<Config>();
    return detail::member_argument<Config, decltype(member)>{{}, member};
  }

  /// Runs `function(arguments...)` before a candidate's launches, outside the timed span, and gives an argument that
  /// stands for its result, such as a TMA descriptor. An enum result is an error code.
  template <class Function, class... Arguments>
  auto set_up(Function function, Arguments... arguments) {
    described_->set_up_inputs.push_back({.noted_at = described_->arguments.size()});
    detail::add_needs(described_->set_up_inputs.back().needs, arguments...);
    if constexpr (std::is_invocable_v<const Function&, detail::resolved<Arguments>...>)
      detail::note_arguments(*described_, computed(function, arguments...));
    return detail::add_set_up(*described_, function, arguments...);
  }

  /// An argument that stands for `function(arguments...)`, such as a struct that holds buffers' pointers.
  template <class Function, class... Arguments>
  static detail::computed_argument<Function, Arguments...> computed(Function function, Arguments... arguments) {
    return {{}, function, detail::make_pack(arguments...)};
  }

  /// Gives the right answer: `function` runs on the CPU, and buffers reach it as host pointers. Without a reference,
  /// the first baseline's output is the right answer, or else the default config's.
  template <class Function, class... Arguments>
  void reference(Function function, Arguments... arguments) {
    static_assert(!(detail::needs_set_up<Arguments> || ...),
                  "warptune: a reference runs on the CPU, so it cannot take the result of set_up.");
    detail::add_needs(described_->check_needs, arguments...);
    described_->reference = detail::bind_call(function, arguments...);
  }

  /// Times `function` beside the finalists; buffers reach it as the backend's pointers. Speed-ups are stated against
  /// the first such baseline, or against the default config when there is none.
  template <class Function, class... Arguments>
  void baseline(const char* name, Function function, Arguments... arguments) {
    detail::add_needs(described_->check_needs, arguments...);
    described_->baselines.push_back({name, detail::bind_call(function, arguments...)});
  }

  /// Like `baseline`, but speed-ups stay stated against the first baseline or the default config.
  template <class Function, class... Arguments>
  void comparison(const char* name, Function function, Arguments... arguments) {
    detail::add_needs(described_->check_needs, arguments...);
    described_->baselines.push_back({name, detail::bind_call(function, arguments...), false});
  }

  /// Makes your own choice of config the incumbent. `Function(arch, sizes...)` or `Function(arch)` gives the config. It
  /// is measured first, speed-ups are stated against it, and the header calls it wherever the table has no better one.
  template <auto Function>
  void heuristic() {
    constexpr bool fits = detail::is_heuristic<decltype(Function)>;
    static_assert(fits,
                  "warptune: a heuristic is a function that takes the architecture as an int and then the sizes, and "
                  "returns the config.");
    if constexpr (fits) described_->heuristic = detail::erased_heuristic<Function>(Function);
  }

  /// How much this problem matters beside the kernel's others, such as how often it is called. The default is 1.
  void weight(double value) { described_->weight = value; }

  /// The bytes that one call reads and writes, from which results state the bandwidth.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  void moves_bytes(Number count) {
    described_->bytes = static_cast<double>(count);
  }

  /// The floating-point operations of one call, from which results state FLOP/s.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  void computes_flops(Number count) {
    described_->flops = static_cast<double>(count);
  }

  /// The items that one call processes, from which `bench` states items/s. The default is the largest buffer's count.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  void processes_items(Number count) {
    described_->items = static_cast<double>(count);
  }

  /// More options for the OpenCL compiler, such as "-cl-fast-relaxed-math".
  void build_options(const char* options) { described_->build_options = options; }

  /// Candidates are CUDA or OpenCL kernels. `shape_for(config, sizes...)` or `shape_for(config)` gives their shape.
  template <class Shape, class... Arguments>
  auto launch(Shape shape_for, Arguments... arguments) {
    return pending<detail::call_kind::kernel>(shape_for, arguments...);
  }

  /// Candidates are host functions that put work on the GPU. Pass them `stream()`.
  template <class... Arguments>
  auto enqueue(Arguments... arguments) {
    return pending<detail::call_kind::cuda_function>(nullptr, arguments...);
  }

  /// Candidates are host functions that set themselves up and return their launch, as a type that all configs share,
  /// such as `std::function<cudaError_t(cudaStream_t)>`. Only the launch is timed, and an empty one prunes the config.
  template <class... Arguments>
  auto enqueue_prepared(Arguments... arguments) {
    return pending<detail::call_kind::cuda_function>(detail::returns_launch{}, arguments...);
  }

  /// Candidates are ordinary functions, timed on the CPU.
  template <class... Arguments>
  auto call(Arguments... arguments) {
    return pending<detail::call_kind::host_function>(nullptr, arguments...);
  }

  /// Candidates are of several alternatives. It takes a call for each in their order, such as `launch(...)`.
  template <detail::body_call... Calls>
  detail::pending_alternatives<Calls...> one_of(Calls... calls) {
    return {described_, detail::make_pack(calls...)};
  }

 private:
  template <detail::call_kind Kind, class Shape, class... Arguments>
  detail::pending_call<Kind, Shape, Arguments...> pending(Shape shape_for, Arguments... arguments) {
    detail::note_arguments(*described_, arguments...);
    return {described_, shape_for, detail::make_pack(arguments...)};
  }

  template <class T, class Count>
  buffer<T> add(detail::role use, Count count) {
    static_assert(detail::plain_data<T>,
                  "warptune: a buffer's items are copied as bytes, so they must be plain data that owns no memory.");
    detail::buffer_spec& spec = described_->buffers.emplace_back();
    spec.use = use;
    spec.type = detail::element_of<T>();
    spec.codec = detail::codec_of<T>();
    spec.item_bytes = sizeof(T);
    spec.count = static_cast<std::int64_t>(count);
    spec.comparable = spec.type != detail::element::opaque || std::has_unique_object_representations_v<T>;
    return {*described_, described_->buffers.size() - 1};
  }

  template <class T, class Count, class Fill>
  buffer<T> filled(detail::role use, Count count, Fill fill) {
    const buffer<T> made = add<T>(use, count);
    detail::fill_with<T>(described_->buffers.back(), count, fill);
    return made;
  }

  template <class Data>
  auto copied(detail::role use, const Data& data) {
    const auto made = add<detail::item_of<Data>>(use, data.size());
    detail::copy_into(described_->buffers.back(), data.data(), data.size());
    return made;
  }
};

}  // namespace warptune
