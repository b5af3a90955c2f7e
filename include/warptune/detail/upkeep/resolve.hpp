// Makes a committed header and its stamp again after a merge, from the records alone.
#pragma once

#include <warptune/detail/formats/import.hpp>
#include <warptune/detail/table/emit.hpp>
#include <warptune/detail/upkeep/checksums.hpp>
#include <warptune/detail/upkeep/stamp.hpp>

namespace warptune::detail {

struct resolve_summary {
  std::string records = {};
  bool mended = false;  // the records had conflict markers
  emit_summary header = {};
};

/// It has no compiler, so it writes the stamp only for sources that a tuner has already judged.
class header_resolver {
 public:
  explicit header_resolver(const std::string& header)
      : header_(header), stamp_file_(header + ".sha256"), stamp_(read_stamp(stamp_file_)) {}

  const header_stamp& stamp() const { return stamp_; }

  /// A path that the stamp gives.
  std::string beside_header(const std::string& name) const { return (header_.parent_path() / name).string(); }

  /// `options` are those of the stamp. Where it has to give up, it has mended all that it could.
  resolve_summary run(const emit_options& options) const {
    const std::optional<std::string> records_name = stamp_.agreed("records");
    if (!records_name || stamp_.notes("tuning").empty()) give_up("it does not name one file of records");
    resolve_summary summary{.records = beside_header(*records_name)};
    summary.mended = mend_records(summary.records);
    if (!stamp_.agreed("options")) give_up("the two sides have different options");

    // The checksum comes first, so that the check fails if a tuner adds records meanwhile.
    const std::string records_sum = checksums_.of_text(read_between_writes(summary.records));
    const record_set records = load_records({summary.records}, {.for_header = true});
    const std::vector<kernel_schema> schemas = stamped_kernels(records);
    std::vector<emitted_kernel> kernels;
    kernels.reserve(schemas.size());
    for (const kernel_schema& each : schemas) kernels.push_back({each, {}});
    summary.header = emit_header(records, kernels, options);

    require_stamped_sources();
    const std::vector<kernel_schema> stamped = latest_of_each_name(schemas);
    require_stamped_code(stamped);
    const listed_file header{.sum = checksums_.of_file(header_), .name = header_.filename().string()};
    replace_file(stamp_file_, stamp_.text_for(header, {.sum = records_sum, .name = *records_name}, stamped));
    return summary;
  }

 private:
  static header_stamp read_stamp(const std::string& file) {
    if (!file_exists(file)) refuse("there is no {}; resolve needs the header of a tuning with MODE COMMITTED", file);
    return header_stamp(file);
  }

  [[noreturn]] void give_up(const std::string& cause) const {
    const std::string target = printable(stamp_.agreed("tuning").value_or("NAME")) + "_header";
    throw error(fmt::format("{} stays as it is, since {}. Build the target {}, which needs the compiler but no GPU",
                            stamp_file_, printable(cause), target),
                exit_status::check_failed);
  }

  /// The records may also hold kernels that the tuner no longer has, or those of another tuner.
  std::vector<kernel_schema> stamped_kernels(const record_set& records) const {
    std::set<std::string> names;
    for (const std::string& each : stamp_.notes("kernel")) names.insert(each.substr(0, each.find(' ')));
    if (names.empty()) give_up("it names no kernel");
    std::vector<kernel_schema> schemas = current_schemas(records);
    std::erase_if(schemas, [&](const kernel_schema& each) { return !names.contains(each.kernel.name()); });
    for (const kernel_schema& each : schemas) names.erase(each.kernel.name());
    if (!names.empty()) give_up("the records do not describe the kernel " + *names.begin());
    return schemas;
  }

  /// A stamp has one line for a whole family.
  static std::vector<kernel_schema> latest_of_each_name(const std::vector<kernel_schema>& schemas) {
    std::vector<kernel_schema> latest;
    for (const kernel_schema& each : schemas) {
      if (latest.empty() || latest.back().kernel.name() != each.kernel.name()) latest.push_back(each);
      if (each.at > latest.back().at) latest.back() = each;
    }
    return latest;
  }

  void require_stamped_sources() const {
    const std::vector<listed_file> sources = stamp_.sources(header_.filename().string());
    if (stamp_.agreed("sources") != checksums_.of_text(header_stamp::sum_lines(sources)))
      give_up("the two sides were made from different sources");
    for (const listed_file& each : sources) {
      if (!checksums_.file_has(beside_header(each.name), each.sum)) give_up(each.name + " has changed");
    }
  }

  /// Either side's code will do: with the same sources, they differ only in their compilers or flags.
  void require_stamped_code(const std::vector<kernel_schema>& schemas) const {
    const std::vector<std::string> stamped = stamp_.notes("kernel");
    for (const kernel_schema& each : schemas) {
      if (std::ranges::count(stamped, each.kernel.name() + " " + each.code_hash) == 0)
        give_up(fmt::format("the latest records of {} are of other code than it was made for", each.kernel.name()));
    }
  }

  fs::path header_;
  std::string stamp_file_;
  header_stamp stamp_;
  checksummer checksums_;
};

}  // namespace warptune::detail
