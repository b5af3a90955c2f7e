// Draws live and reserved bytes over a trace, for a terminal and as SVG.
#pragma once

#include <warptune/detail/traces/replay.hpp>

namespace warptune::detail {

inline std::string terminal_timeline(const pool_outcome& shown) {
  constexpr std::size_t height = 8;
  const std::size_t width = std::min<std::size_t>(shown.timeline.size(), 72);
  const std::size_t top = std::max<std::size_t>(shown.end.peak_reserved_bytes, 1);
  std::string text = fmt::format("{} over the trace (█ live, ░ reserved)\n", name_of(shown.chosen.strategy));
  for (std::size_t level = height; level > 0; --level) {
    text += level % 4 == 0 ? fmt::format("{:>9} ┤", memory::detail::size_text(top * level / height)) : "          │";
    for (std::size_t column = 0; column < width; ++column) {
      std::size_t shade = 0;
      for (std::size_t at = shown.timeline.size() * column / width; at < shown.timeline.size() * (column + 1) / width;
           ++at) {
        const auto reaches = [&](std::size_t bytes) { return 2 * height * bytes >= (2 * level - 1) * top; };
        shade = std::max<std::size_t>(shade, reaches(shown.timeline[at].live_bytes)       ? 2
                                             : reaches(shown.timeline[at].reserved_bytes) ? 1
                                                                                          : 0);
      }
      text += std::array{" ", "░", "█"}[shade];
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

inline std::string svg_timeline(const std::vector<pool_outcome>& all, std::size_t steps) {
  constexpr const char* colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#a87900"};
  constexpr double left = 76;
  constexpr double width = 670;
  std::size_t top = 1024;
  for (const pool_outcome& each : all) top = std::max(top, each.end.peak_reserved_bytes);
  const std::size_t tick = std::bit_ceil(top / 8 + 1);
  top = memory::detail::round_up(top, tick);
  const auto y = [&](std::size_t bytes) { return 300 - 250 * static_cast<double>(bytes) / static_cast<double>(top); };
  const auto path = [&](const pool_outcome& shown, std::size_t timeline_point::* value) {
    std::string moves = fmt::format("M{} 300", left);
    double done = 0;
    for (const timeline_point& point : shown.timeline) {
      moves += fmt::format("V{:.1f}H{:.1f}", y(point.*value),
                           left + width * ++done / static_cast<double>(shown.timeline.size()));
    }
    return moves;
  };
  std::string text =
      R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1000 346" font-family="sans-serif" font-size="12" role="img">
<title>Live and reserved bytes over the trace</title><rect width="1000" height="346" fill="#fff"/>
<text x="16" y="26" font-size="16" font-weight="bold">Live and reserved bytes over the trace, replayed without a device</text>
)";
  for (std::size_t bytes = 0; bytes <= top; bytes += tick) {
    text += fmt::format(R"(<path stroke="#ddd" d="M{} {:.1f}h{}"/><text x="{}" y="{:.1f}" text-anchor="end">{}</text>)",
                        left, y(bytes), width, left - 6, y(bytes) + 4, memory::detail::size_text(bytes));
  }
  for (std::size_t quarter = 0; quarter <= 4; ++quarter) {
    text += fmt::format(R"(<text x="{}" y="317" text-anchor="middle">{}</text>)",
                        left + width * static_cast<double>(quarter) / 4,
                        grouped(static_cast<std::int64_t>(steps * quarter / 4)));
  }
  text += fmt::format(R"(<text x="{}" y="336" text-anchor="middle">allocations and frees</text>
<path fill="#c9d3dc" d="{}V300Z"/><path stroke="#c9d3dc" stroke-width="12" d="M766 56h22"/><text x="796" y="60">live</text>
)",
                      left + width / 2, path(all.front(), &timeline_point::live_bytes));
  int line = 56;
  for (const pool_outcome& each : all) {
    line += 22;
    text +=
        fmt::format(
            R"(<path fill="none" stroke="{}" stroke-width="2" d="{}M766 {}h22"/><text x="796" y="{}">{}, {:.3f} × live</text>)",
            colours[static_cast<std::size_t>(each.chosen.strategy)], path(each, &timeline_point::reserved_bytes), line,
            line + 4, name_of(each.chosen.strategy), each.overhead()) +
        '\n';
  }
  return text + "</svg>\n";
}

}  // namespace warptune::detail
