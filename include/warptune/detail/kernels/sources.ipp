// The functions of problem/sources.hpp.
#pragma once

#include <bit>

#include <warptune/detail/formats/npy.hpp>
#include <warptune/detail/kernels/problem_list.hpp>

namespace warptune::detail {

/// Halton's points, after the lowest and the highest corner. Real sizes are often round, and kernels are faster there,
/// so every other point is rounded to three binary digits.
std::int64_t value_in(const range_spec& range, std::size_t point, std::size_t dimension) {
  const std::int64_t step = std::max<std::int64_t>(range.step, 1);
  const std::int64_t least = range.low / step + (range.low % step > 0 ? 1 : 0);
  const std::int64_t most = range.high / step;
  if (range.low > range.high) refuse("the range from {} to {} ends before it starts", range.low, range.high);
  if (range.low < 1 || range.step < 1 || least > most || range.high > std::int64_t{1} << 53)
    refuse("the range from {} to {} must start at 1 or more, end by 2^53, and hold a multiple of {}", range.low,
           range.high, range.step);
  if (point < 2) return step * (point == 0 ? least : most);
  constexpr std::size_t bases[] = {3, 5, 7, 11, 13, 17, 19, 23};
  const std::size_t base = bases[dimension % std::size(bases)];
  double way = 0;
  double digit = 1;
  for (std::size_t rest = point; rest > 0; rest /= base)
    way += static_cast<double>(rest % base) * (digit /= static_cast<double>(base));
  const auto low = static_cast<double>(least);
  const auto high = static_cast<double>(most + 1);
  auto steps =
      static_cast<std::int64_t>(range.logarithmic ? low * std::pow(high / low, way) : std::lerp(low, high, way));
  const auto unit =
      static_cast<std::int64_t>(std::max<std::uint64_t>(std::bit_floor(static_cast<std::uint64_t>(steps)) / 4, 1));
  const std::int64_t round = (steps + unit / 2) / unit * unit;
  return step * std::clamp(point % 2 == 0 && round >= least && round <= most ? round : steps, least, most);
}

inline std::string path_of(const data_file& file) {
  return (fs::path(file.named_in).parent_path() / file.path).string();
}

const std::vector<listed_sizes>& sizes_in(const data_file& file, const kernel_id& kernel, const char* const* names,
                                          std::size_t count) {
  static std::map<std::tuple<std::string, kernel_id, std::vector<std::string>>, std::vector<listed_sizes>> files;
  const std::vector<std::string> wanted(names, names + count);
  std::vector<listed_sizes>& rows = files[{path_of(file), kernel, wanted}];
  if (!rows.empty()) return rows;
  sizes_csv reader(path_of(file), kernel, wanted);
  rows = reader.read();
  if (rows.empty() && !reader.other_members().empty())
    rows.push_back({.sizes = reader.other_members().begin()->second, .is_of_other_member = true});
  if (rows.empty())
    refuse("{} has no rows of {} under the titles {}", path_of(file), kernel.name(), joined(wanted, ", "));
  warn_of_unknown_members(path_of(file), reader);
  return rows;
}

inline const npy_reader& npy_reader_of(const data_file& file) {
  static std::map<std::string, npy_reader> files;
  const std::string path = path_of(file);
  if (const auto found = files.find(path); found != files.end()) return found->second;
  std::string content = read_file(path);
  try {
    return files.try_emplace(path, std::move(content)).first->second;
  } catch (const error& failure) {
    refuse("{}: {}", path, failure.what());
  }
}

const npy_array& npy_in(const data_file& file) { return npy_reader_of(file).array(); }

void check_npy_items(const data_file& file, const item_layout& item) {
  const npy_reader& reader = npy_reader_of(file);
  try {
    reader.check_items(item);
  } catch (const error& failure) {
    refuse("{}: {}", path_of(file), failure.what());
  }
}

}  // namespace warptune::detail
