#include <warptune/detail/freshness/launch_digest.hpp>
#include <warptune/warptune.hpp>

#include "../support/scratch.hpp"

namespace digested {

struct config {
  int tile = 1;
  float untuned = 2;
};

struct extras {
  const int* pointer;
  std::int64_t number;
};

struct call_settings {
  double number = 2;
  int count = 100;
  std::int64_t in_struct = 1;
  std::vector<int> list = {1, 2};
  int pointed_at = 0;
  bool swapped = false;
  bool declared_the_other_way = false;
  int rejected_size = 0;
};

call_settings settings;  // NOLINT(cert-err58-cpp)
const int targets[2] = {};

bool valid(config /*unused*/, int n) { return n != settings.rejected_size; }

void work(float* /*y*/, const float* /*a*/, const float* /*b*/, float /*number*/, extras /*more*/,
          const std::vector<int>& /*list*/, int /*tile*/) {}

constexpr auto space = warptune::space(warptune::param("tile", &config::tile, {1, 2}));

WARPTUNE_KERNEL_AS(digested_work, space.at_run_time(), work)(warptune::problem& p) {
  p.size("n", {64});
  const int first = settings.declared_the_other_way ? 7 : settings.count;
  const int second = settings.declared_the_other_way ? settings.count : 7;
  auto a = p.input<float>(first);
  auto b = p.input<float>(second);
  if (settings.declared_the_other_way != settings.swapped) std::swap(a, b);
  return p.call(p.output<float>(4), a, b, static_cast<float>(settings.number),
                extras{&targets[settings.pointed_at], settings.in_struct}, settings.list, p.config(&config::tile));
}

std::vector<std::string> digests_with(const call_settings& changed) {
  settings = changed;
  const catalogue kernels(
      {*std::ranges::find(registered_kernels(), std::string_view("digested_work"), &registered_kernel::name)}, {},
      catalogue_use::measuring);
  return launch_digests(kernels.kernels().front(), kernels.build(), {{64}}, {{1}, {2}});
}

TEST_CASE("a launch's digest follows its arguments, its buffers and valid(), and no address or order of declarations") {
  const std::vector<std::string> usual = digests_with({});
  CHECK(usual[0] != usual[1]);
  CHECK(digests_with({.pointed_at = 1}) == usual);
  CHECK(digests_with({.declared_the_other_way = true}) == usual);

  CHECK(digests_with({.number = 2.5}) != usual);
  CHECK(digests_with({.count = 101}) != usual);
  CHECK(digests_with({.in_struct = std::int64_t{1} << 40}) != usual);
  CHECK(digests_with({.list = {1, 3}}) != usual);
  CHECK(digests_with({.swapped = true}) != usual);
  CHECK(digests_with({.rejected_size = 1024}) != usual);
}

TEST_CASE("a shape's digest names a dependent launch only if there is one") {
  const warptune::shape plain{4, 32};
  CHECK(shape_text(plain) == "4 1 1 32 1 1 0 1 1 1 false 0 0");
  CHECK(shape_text(plain.as_dependent_launch()) != shape_text(plain));
}

}  // namespace digested
