// Draws occupancy curves with the kernel's point marked, for a terminal and as SVG.
#pragma once

#include <utility>

#include <warptune/detail/occupancy/curves.hpp>

namespace warptune::detail {

inline std::string terminal_picture(const curve& shown) {
  constexpr int width = 64;
  constexpr int height = 8;
  constexpr const char* eighths[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const std::int64_t own =
      std::clamp<std::int64_t>(tiles(std::min(shown.own, shown.last()) * width, shown.last()) - 1, 0, width - 1);
  const int own_row = std::max(0, static_cast<int>(std::ceil(shown.own_percent * height / 100)) - 1);
  std::string text =
      fmt::format("{} (● {}: {})\n", shown.title, shown.label(shown.own), percent_text(shown.own_percent));
  for (int level = height - 1; level >= 0; --level) {
    text += level % 2 == 1 ? fmt::format("{:>4}% ┤", (level + 1) * 100 / height) : "      │";
    for (int column = 0; column < width; ++column) {
      const double percent = column == own ? shown.own_percent : shown.at(shown.last() * (column + 1) / width);
      const auto filled = std::clamp<long>(std::lround(percent * height * 8 / 100) - 8L * level, 0, 8);
      text += column == own && level == own_row ? "●" : eighths[filled];
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  text += "      └";
  for (int column = 1; column <= width; ++column) text += column % (width / 4) == 0 ? "┬" : "─";
  text += "\n      0";
  for (int quarter = 1; quarter <= 4; ++quarter)
    text += fmt::format("{:>{}}", shown.label(tiles(shown.last() * quarter, 4)), width / 4);
  return text + '\n';
}

inline std::string svg_panel(const curve& shown, double left, std::optional<double> target) {
  constexpr double width = 270;
  const auto x = [&](std::int64_t value) {
    return left + width * static_cast<double>(std::min(value, shown.last())) / static_cast<double>(shown.last());
  };
  const auto y = [](double percent) { return 230 - 1.7 * percent; };
  std::string text;
  for (int percent = 0; percent <= 100; percent += 25) {
    text += fmt::format(R"(<path class="grid" d="M{0} {1}h{2}"/><text x="{3}" y="{4}" text-anchor="end">{5}%</text>)",
                        left, y(percent), width, left - 6, y(percent) + 4, percent);
  }
  std::int64_t tick = 1;
  while (tick * 8 < shown.last()) tick *= 2;
  for (std::int64_t value = 0; value <= shown.last(); value += tick) {
    text += fmt::format(R"(<text x="{:.1f}" y="247" text-anchor="middle">{}</text>)", x(value), shown.label(value));
  }
  std::string steps;
  for (const auto& [value, percent] : shown.steps) steps += fmt::format("V{:.1f}H{:.1f}", y(percent), x(value));
  text += fmt::format(R"(<path class="area" d="M{0} {1}{2}V{1}Z"/><path class="line" d="M{0} {3:.1f}{2}"/>)", left,
                      y(0), steps, y(shown.steps.front().second));
  if (target) text += fmt::format(R"(<path class="target" d="M{} {:.1f}h{}"/>)", left, y(*target), width);
  text += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="5"/>)", x(shown.own), y(shown.own_percent));
  return text +
         fmt::format(R"(<text x="{}" y="268" text-anchor="middle">{}<tspan class="own" dx="8">● {}</tspan></text>)",
                     left + width / 2, shown.title, shown.label(shown.own)) +
         '\n';
}

inline std::string svg_picture(const architecture& arch, const kernel_needs& needs, std::optional<double> target) {
  std::string text = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1000 282" font-family="sans-serif" font-size="12" role="img">
<title>{0}</title>
<style>text{{fill:#444}} .grid{{stroke:#ddd}} .area{{fill:#dbe9f6;opacity:.7}} .line{{fill:none;stroke:#2166ac;stroke-width:2}}
.target{{stroke:#444;stroke-dasharray:5 4}} circle{{fill:#c0392b;stroke:#fff;stroke-width:1.5}} .own{{fill:#c0392b;font-weight:bold}}</style>
<rect width="1000" height="282" fill="#fff"/><text x="16" y="26" font-size="16" font-weight="bold">{0}</text>
)",
      fmt::format("Occupancy on sm_{}: {}{}", arch.number, percent_text(occupancy_of(arch, needs).percent),
                  target ? ", for a target of " + percent_text(*target) + " (dashed)" : ""));
  double left = 52;
  for (const curve& each : curves_of(arch, needs)) text += svg_panel(each, std::exchange(left, left + 330), target);
  return text + "</svg>\n";
}

}  // namespace warptune::detail
