// Reads the allocations in a trace of PyTorch's profiler, or in a memory snapshot that was saved as JSON.
#pragma once

#include <unordered_map>

#include <warptune/detail/support/files.hpp>
#include <warptune/detail/support/json.hpp>
#include <warptune/detail/support/passed_over.hpp>
#include <warptune/detail/traces/trace.hpp>

namespace warptune::detail {

/// Both begin in the middle of a program. What was live by then is allocated first, so that the peaks are right.
class torch_trace_reader {
 public:
  allocation_trace read(std::string_view text, const fs::path& path) {
    try {
      check_nesting(text);
      // Each element is used and dropped as soon as it is parsed, since most of such a file is about other things.
      std::ignore = json::parse(
          text, [&](int depth, json::parse_event_t event, json& parsed) { return visit(depth, event, parsed); });
    } catch (const json::exception& failure) {
      refuse("{}: {}", path.string(), json_syntax_complaint(text, failure));
    } catch (const error& failure) {
      refuse("{}: {}", path.string(), failure.what());
    }
    const auto busiest =
        std::ranges::max_element(devices_, {}, [](const auto& each) { return each.second.events.size(); });
    if (busiest == devices_.end() || busiest->second.events.empty()) {
      refuse(
          "{} holds no allocation on a GPU; profile with profile_memory=True, or call "
          "torch.cuda.memory._record_memory_history() before the work that a snapshot is to show",
          path.string());
    }
    for (const auto& [number, other] : devices_) {
      if (number != busiest->first && !other.events.empty()) unused_.name("device", std::to_string(number));
    }
    allocation_trace trace = trace_of(busiest->second);
    unused_.tell_of(path.string());
    return trace;
  }

 private:
  static constexpr std::uint32_t torch_alignment = 512;
  static constexpr int cuda_device_type = 1;

  struct memory_event {
    double time = 0;
    std::uint64_t address = 0;
    std::size_t bytes = 0;
    std::uint64_t stream = 0;
    bool frees = false;
    std::size_t live_bytes = 0;  // after it, if the profiler tells
  };

  struct device {
    std::vector<memory_event> events;
    std::vector<memory_event> live_at_end;
  };

  static std::size_t amount(const json& object, const char* key) {
    const auto value = member_as<std::int64_t>(object, key);
    if (value < 0) refuse("\"{}\" must not be negative", key);
    return static_cast<std::size_t>(value);
  }

  bool visit(int depth, json::parse_event_t event, const json& parsed) {
    using enum json::parse_event_t;
    if (event == key && depth == 1) list_ = parsed.get<std::string>(), element_ = 0, lists_ = 0;
    if (event == key) return parsed != "frames";
    if (event == array_start && depth == 2) ++lists_;
    const int wanted = list_.empty() ? 1 : list_ == "device_traces" ? 3 : 2;
    if (event != object_end || depth != wanted) return true;
    try {
      if (list_ == "device_traces") add_snapshot_event(parsed);
      if (list_ == "segments") add_segment(parsed);
      if (list_ == "traceEvents" || list_.empty()) add_profiler_event(parsed);
    } catch (const error& failure) {
      refuse("element {} of {}: {}", element_ + 1, list_.empty() ? "the list" : list_, failure.what());
    }
    ++element_;
    return false;
  }

  void add_profiler_event(const json& event) {
    if (!event.contains("name") || event["name"] != "[memory]") return;
    const json& values = member(event, "args");
    if (member_as<int>(values, "Device Type") != cuda_device_type)
      return unused_.count("event", "of the host's memory");
    const auto bytes = member_as<std::int64_t>(values, "Bytes");
    const auto size = static_cast<std::size_t>(bytes);
    devices_[member_as<int>(values, "Device Id")].events.push_back(
        {member_as<double>(event, "ts"), member_as<std::uint64_t>(values, "Addr"), bytes < 0 ? 0 - size : size, 0,
         bytes < 0, values.contains("Total Allocated") ? amount(values, "Total Allocated") : 0});
  }

  /// A block is free in its stream's order from "free_requested" on.
  void add_snapshot_event(const json& event) {
    const auto action = member_as<std::string>(event, "action");
    if (action == "oom") unused_.count("allocation", "that failed");
    if (action != "alloc" && action != "free_requested") return;
    devices_[lists_ - 1].events.push_back({0, member_as<std::uint64_t>(event, "addr"), amount(event, "size"),
                                           member_or<std::uint64_t>(event, "stream", 0), action != "alloc"});
  }

  void add_segment(const json& segment) {
    std::uint64_t address = member_as<std::uint64_t>(segment, "address");
    for (const json& block : elements(segment, "blocks")) {
      if (member_as<std::string>(block, "state") == "active_allocated") {
        devices_[member_or<int>(segment, "device", 0)].live_at_end.push_back(
            {0, address, amount(block, block.contains("requested_size") ? "requested_size" : "size"),
             member_or<std::uint64_t>(segment, "stream", 0)});
      }
      address += amount(block, "size");
    }
  }

  allocation_trace trace_of(device& chosen) {
    std::ranges::stable_sort(chosen.events, {}, &memory_event::time);
    allocation_trace trace;
    std::vector<trace_step> earlier;
    std::size_t earlier_bytes = 0;
    std::unordered_map<std::uint64_t, trace_step> live;
    std::unordered_map<std::uint64_t, std::uint32_t> streams;
    const auto allocation = [&](const memory_event& event) {
      const std::uint32_t stream =
          streams.try_emplace(event.stream, static_cast<std::uint32_t>(streams.size())).first->second;
      return trace_step{event.bytes, static_cast<std::uint32_t>(trace.blocks++), stream, false, torch_alignment};
    };
    const auto from_before = [&](const memory_event& event) {
      earlier_bytes += event.bytes;
      return earlier.emplace_back(allocation(event));
    };
    for (const memory_event& event : chosen.events) {
      // The profiler misses what other threads free, so an address may come twice.
      const auto known = live.extract(event.address);
      if (known || event.frees) trace.steps.emplace_back(known ? known.mapped() : from_before(event)).frees = true;
      if (!event.frees) trace.steps.push_back(live[event.address] = allocation(event));
    }
    for (const memory_event& block : chosen.live_at_end) {
      if (!live.contains(block.address)) from_before(block);
    }
    const memory_event& first = chosen.events.front();
    const std::size_t total =
        first.frees ? first.live_bytes + first.bytes : first.live_bytes - std::min(first.live_bytes, first.bytes);
    if (total > earlier_bytes) {
      from_before({.bytes = total - earlier_bytes, .stream = first.stream});
      std::swap(earlier.front(), earlier.back());
    }
    trace.steps.insert(trace.steps.begin(), earlier.begin(), earlier.end());
    trace.streams = streams.size();
    return trace;
  }

  std::string list_;  // the member of the top object that is being read
  std::size_t element_ = 0;
  int lists_ = 0;  // within it
  std::map<int, device> devices_;
  passed_over unused_;
};

}  // namespace warptune::detail
