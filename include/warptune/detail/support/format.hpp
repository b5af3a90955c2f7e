// Formats numbers, messages and tables for people.
#pragma once

#ifndef FMT_HEADER_ONLY
#define FMT_HEADER_ONLY 1
#endif
#if defined(__NVCC__) && !defined(FMT_USE_CONSTEXPR)
#define FMT_USE_CONSTEXPR 1  // fmt 9 does not compile under nvcc without it
#endif
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdio>
#include <filesystem>

#include <warptune/detail/support/strings.hpp>
#include <warptune/error.hpp>

namespace warptune::detail {

template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  throw error(fmt::format(message, std::forward<Arguments>(arguments)...));
}

/// Writes to standard error. If that cannot be written, the work goes on without it.
inline void tell(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

inline void warn(std::string_view message) { tell(fmt::format("warning: {}\n", message)); }

/// What went wrong, as a sentence. The standard library's own words do not make one.
inline std::string cause_of(const std::exception& failure) {
  if (dynamic_cast<const error*>(&failure) != nullptr) return failure.what();
  if (dynamic_cast<const std::bad_alloc*>(&failure) != nullptr)
    return "there is not enough memory; free some, or raise this process's limit";
  if (const auto* file = dynamic_cast<const std::filesystem::filesystem_error*>(&failure)) {
    const std::string name = file->path1().empty() ? "a file or the working folder" : file->path1().string();
    return fmt::format("cannot use {}: {}", name, file->code().message());
  }
  return fmt::format("warptune or the tuner's own code threw an unexpected exception: {}", failure.what());
}

/// 49152 as "49,152".
inline std::string grouped(std::int64_t value) {
  std::string digits = std::to_string(value);
  const std::size_t sign = value < 0 ? 1 : 0;
  for (std::size_t at = digits.size(); at > 3 + sign; at -= 3) digits.insert(at - 3, 1, ',');
  return digits;
}

inline std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : "s");
}

/// Three significant digits, in the unit that suits.
inline std::string time_text(double milliseconds) {
  const auto shown = [](double value, const char* unit) {
    return fmt::format("{:.{}f} {}", value, value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2, unit);
  };
  if (milliseconds >= 999.5) return shown(milliseconds / 1e3, "s");
  if (milliseconds >= 0.9995) return shown(milliseconds, "ms");
  if (milliseconds >= 0.0009995) return shown(milliseconds * 1e3, "us");
  return shown(milliseconds * 1e6, "ns");
}

/// 1.5e9 and "B/s" as "1.50 GB/s". Prefixes are decimal, as in data sheets.
inline std::string rate_text(double value, std::string_view unit) {
  std::size_t step = 0;
  for (; value >= 999.5 && step < 5; ++step) value /= 1000;
  constexpr std::string_view prefixes[] = {"", "k", "M", "G", "T", "P"};
  return fmt::format("{:.{}f} {}{}", value, value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2, prefixes[step], unit);
}

/// Rows of cells as aligned columns.
inline std::string columns(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths;
  for (const auto& cells : rows) {
    widths.resize(std::max(widths.size(), cells.size()));
    for (std::size_t i = 0; i < cells.size(); ++i) widths[i] = std::max(widths[i], cells[i].size());
  }
  std::string text;
  for (const auto& cells : rows) {
    std::string line;
    for (std::size_t i = 0; i < cells.size(); ++i) line += fmt::format("{:<{}}  ", printable(cells[i]), widths[i]);
    line.erase(line.find_last_not_of(' ') + 1);
    text += line + '\n';
  }
  return text;
}

}  // namespace warptune::detail
