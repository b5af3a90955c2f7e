#include <warptune/tune.hpp>

#include "flaky.hpp"

constexpr auto ids = warptune::space(warptune::param("id", &flaky_config::id, warptune::range(0, 11))).on_demand();

WARPTUNE_KERNEL(flaky, ids)(warptune::problem& p) {
  p.constant<flaky_gain>(2.5F);
  return p.call(p.output<float>(1));
}

struct sum_config {
  int repeats = 30;
};

constexpr auto repeats = warptune::space(warptune::param("REPEATS", &sum_config::repeats, {1, 9, 30}));

WARPTUNE_MACRO_KERNEL(repeated_sum, repeats, "macro_kernel.inc",
                      void(float*, const float*, int))(warptune::problem& p) {
  return p.call(p.output<float>(1), p.input<float>(500), 500);
}

#ifndef WARPTUNE_VARIANTS_ONLY
class last_first : public warptune::strategy {
 public:
  explicit last_first(const warptune::search_context& context) : space_(context.space), slot_(space_->slots()) {}

  std::optional<warptune::point> ask() override {
    while (slot_ > 0) {
      if (const auto config = space_->at(--slot_)) return config;
    }
    return std::nullopt;
  }

  void tell(warptune::point /*config*/, std::optional<double> /*time_ms*/) override {}

 private:
  const warptune::search_space* space_;
  std::uint64_t slot_;
};

int main(int argc, char** argv) {
  const auto make = [](const warptune::search_context& context) { return std::make_unique<last_first>(context); };
  return warptune::run(argc, argv, {{"last-first", make}});
}
#endif
