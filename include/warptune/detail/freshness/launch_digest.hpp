// A digest of how a config is launched: its shapes, its arguments, its buffers and their data.
//
// It is of what the tuner's body and the shape function give, and not of their text or code.
#pragma once

#include <sys/mman.h>

#include <warptune/detail/kernels/catalogue.hpp>
#include <warptune/detail/machine_code/digests.hpp>
#include <warptune/detail/measure/worker.hpp>

namespace warptune::detail {

/// Whether a word is an address in this process, which would differ in the next.
inline bool is_address(std::uint64_t word) {
  const auto page = static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE));
  unsigned char resident = 0;
  return word >> 32U != 0 && ::mincore(bits_as<void*>(word - word % page), 1, &resident) == 0;
}

inline std::string without_addresses(const std::vector<unsigned char>& bytes) {
  std::string text(bytes.begin(), bytes.end());
  for (std::size_t at = 0; at + 8 <= text.size(); at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, &text[at], 8);
    if (is_address(word)) text.replace(at, 8, 8, 'a');
  }
  return text;
}

inline std::string shape_text(const shape& size) {
  const auto text_of = [](extent each) { return fmt::format("{} {} {}", each.x, each.y, each.z); };
  return fmt::format("{} {} {} {} {} {} {}{}", text_of(size.grid), text_of(size.block), size.shared_bytes,
                     text_of(size.cluster), size.cooperative, size.most_blocks_per_sm, size.most_waves,
                     size.dependent_launch ? " dependent" : "");
}

/// A row also serves sizes that were never tuned. These stay small enough for arithmetic in `int`.
inline std::vector<size_row> sizes_around(const description& problem) {
  std::vector<size_row> all;
  for (const std::int64_t value : {1, 2, 7, 32, 100, 257, 1024, 4099, 16'384, 100'003, 1 << 20, 1 << 24}) {
    for (std::size_t i = 0; i < problem.sizes.size(); ++i) {
      const bool overflows = value > 100'003 && problem.sizes.size() > 1;
      if (problem.sizes[i].exact || value > problem.sizes[i].most || overflows) continue;
      all.emplace_back(size_values(problem))[i] = value;
    }
  }
  return all;
}

class launch_digester {
 public:
  launch_digester(const kernel_entry& entry, const build_info& build, const std::vector<row>& configs)
      : entry_(&entry), build_(&build), configs_(&configs), digests_(configs.size()) {}

  void add_problem(const size_row& sizes, bool with_sizes_around) {
    const description problem = describe(entry_->kernel, sizes);
    problem_summary summary{{}, sizes};
    hash_inputs(entry_->kernel, problem, summary);
    const std::string shared =
        fmt::format("{} {} {}", summary.facts.inputs, problem.own_streams, problem.build_options);
    std::vector<size_row> shaped = with_sizes_around ? sizes_around(problem) : std::vector<size_row>{};
    shaped.push_back(sizes);
    for (std::size_t i = 0; i < configs_->size(); ++i) {
      const auto config = entry_->kernel.config_bytes((*configs_)[i].data());
      digests_[i].add(shared);
      add_arguments(digests_[i], problem, config.data());
      // The order of the sizes is not part of a launch.
      std::multiset<std::string> shapes;
      for (const size_row& each : shaped) shapes.insert(launch_at(each, problem, config.data()));
      for (const std::string& each : shapes) digests_[i].add(each);
    }
  }

  std::vector<std::string> digests() const {
    std::vector<std::string> all;
    all.reserve(digests_.size());
    for (const hasher& each : digests_) all.push_back(each.text());
    return all;
  }

 private:
  using kind = argument_part::kind;

  static std::string launch_at(const size_row& sizes, const description& problem, const void* config) {
    std::set<std::string> parts;
    for (std::size_t i = 0; i < sizes.size(); ++i) parts.insert(fmt::format("{}={}", problem.sizes[i].name, sizes[i]));
    const bool is_valid = problem.valid == nullptr || problem.valid(config, sizes.data());
    const description& call = problem.call_of(config);
    const std::string launch = is_valid && call.shape_for ? shape_text(call.shape_for(config, sizes.data())) : "";
    return fmt::format("{} {} {}", fmt::join(parts, " "), is_valid, launch);
  }

  /// Buffers are numbered as the call names them, so the order of their declarations does not count.
  void add_arguments(hasher& digest, const description& problem, const void* config) {
    argument_parts parts;
    for (const auto& each : problem.arguments) each(parts, config);
    std::map<std::int64_t, std::size_t> numbers;
    for (const argument_part& part : parts) {
      if (part.is == kind::integer) {
        digest.add(fmt::format("{}", part.integer));
      } else if (part.is == kind::real) {
        digest.add(fmt::format("{}", part.real));
      } else if (part.is == kind::bytes) {
        digest.add(without_addresses(part.bytes));
      } else if (part.is == kind::function) {
        digest.add(digest_of_function(part.function));
      } else if (part.is == kind::buffer || part.is == kind::count) {
        const buffer_spec& spec = problem.buffers.at(static_cast<std::size_t>(part.integer));
        const std::size_t number = numbers.try_emplace(part.integer, numbers.size()).first->second;
        digest.add(fmt::format("buffer {} {} {} {} {}", part.is == kind::count, number, static_cast<int>(spec.use),
                               spec.item_bytes, spec.count));
      } else {
        digest.add(fmt::format("mark {} {}", static_cast<int>(part.is), part.integer));
      }
    }
  }

  const std::string& digest_of_function(entry_point function) {
    const auto [place, is_new] = functions_.try_emplace(function, "null");
    if (is_new && function != nullptr) place->second = digest_own_functions(*build_, std::span(&function, 1)).front();
    if (place->second.empty())
      refuse("the tuner's object file does not show the code of a function among its arguments");
    return place->second;
  }

  const kernel_entry* entry_;
  const build_info* build_;
  const std::vector<row>* configs_;
  std::vector<hasher> digests_;
  std::map<entry_point, std::string> functions_;
};

/// For each config, over all `problems`. It runs in a worker, since the user's functions meet sizes there that their
/// author may never have thought of. Throws if they fail even at the problems themselves.
inline std::vector<std::string> launch_digests(const kernel_entry& entry, const build_info& build,
                                               const std::vector<size_row>& problems, const std::vector<row>& configs) {
  worker::reply reply;
  for (const bool with_sizes_around : {true, false}) {
    const auto work = [&]() -> json {
      launch_digester digester(entry, build, configs);
      try {
        for (const size_row& each : problems)
          digester.add_problem(each, with_sizes_around && &each == &problems.front());
      } catch (const std::exception& failure) {
        return {{"failure", cause_of(failure)}};
      }
      return {{"digests", digester.digests()}};
    };
    reply = run_apart(work, 600);
    if (reply.value.contains("digests")) return reply.value["digests"];
  }
  refuse("{}", reply.state == status::ok ? reply.value["failure"].get<std::string>() : reply.reason);
}

}  // namespace warptune::detail
