// Asks the header of tune_members in every way, after fill<float, rows, 8> alone has been tuned.
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include "members_tuned.hpp"

namespace tuned = members_tuned;
using members::layout;

constexpr tuned::device gpu = {86, "NVIDIA A10"};

template <class T, layout Layout, int Width>
constexpr bool gives(int n, int haste, tuned::level matched) {
  const auto found = tuned::lookup<T, Layout, Width>({}, {n});
  return found.config.haste == haste && found.matched == matched;
}

static_assert(gives<float, layout::rows, 8>(256, 64, tuned::level::architecture));
static_assert(gives<int, layout::rows, 8>(256, 64, tuned::level::borrowed));
static_assert(gives<unsigned, layout::rows, 8>(256, 64, tuned::level::borrowed));
static_assert(gives<unsigned, layout::rows, 8>(50, 1, tuned::level::baseline), "valid() rejects the borrowed config");
static_assert(gives<members::fixed_point, layout::rows, 8>(256, 1, tuned::level::baseline), "so does the space");
static_assert(gives<double, layout::rows, 8>(256, 1, tuned::level::baseline), "a type of another size");
static_assert(gives<float, layout::rows, 16>(256, 1, tuned::level::baseline), "values match exactly");
static_assert(tuned::member<int, layout::rows, 8>::lookup(gpu, {256}).matched == tuned::level::baseline);

static_assert(tuned::lookup<int>({}, {layout::rows, 8}, {256}).matched == tuned::level::borrowed);
static_assert(tuned::lookup<int>({}, {layout::rows, 9}, {256}).matched == tuned::level::none);
static_assert(tuned::lookup({}, {"int", layout::rows, 8}, {256}).config.haste == 64);
static_assert(tuned::lookup({}, {"unsigned int", layout::rows, 8}, {50}).config.haste == 1);
static_assert(tuned::lookup({}, {"char", layout::rows, 8}, {256}).matched == tuned::level::none);
static_assert(tuned::has_member({"double", layout::columns, 16}) && !tuned::has_member({"double", layout::rows, 4}));

#if __cplusplus > 201703L
constexpr auto by_value = []<members::config C>(auto, auto width) { return C.haste + width; };
constexpr auto by_type = []<class C>(auto, auto width, members::config chosen) {
  return C::value.haste + chosen.haste + width;
};
static_assert(tuned::dispatch<int>({}, {layout::rows, 8}, {256}, by_value) == 72);
static_assert(tuned::dispatch<int>({}, {layout::rows, 8}, {256}, by_type) == 136);
#endif

constexpr bool is_built(tuned::keys keys) { return keys.layout == layout::rows; }

int main(int /*count*/, char** arguments) {
  const int width = std::atoi(arguments[1]);
  constexpr int n = 256;
  int out[n] = {};

  tuned::dispatch<members::fixed_point, layout::rows, 8>({}, {n}, [&](auto c) {
    static_assert(decltype(c)::value.haste == 1, "only this member's configs are instantiated");
    members::fill<members::fixed_point, layout::rows, 8, decltype(c)>(out, n);
  });

  const auto report = [](auto c, auto, auto columns) { return 100 * decltype(c)::value.haste + columns; };
  try {
    std::printf("%d\n", tuned::dispatch<int>({}, {layout::rows, width}, {n}, report));
    tuned::dispatch_among<is_built, float>({}, {layout::rows, width}, {n}, [&](auto c, auto order, auto columns) {
      static_assert(decltype(order)::value == layout::rows, "the filter leaves the other members out");
      members::fill<float, decltype(order)::value, decltype(columns)::value, decltype(c)>(out, n);
    });
    std::printf("%d\n", out[0]);
    tuned::dispatch_among<is_built, float>({}, {layout::columns, width}, {n}, report);
  } catch (const std::invalid_argument& failure) {
    std::puts(failure.what());
  }
}
