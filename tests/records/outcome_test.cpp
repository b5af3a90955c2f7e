#include <warptune/detail/records/outcome.hpp>

#include "../support/catch.hpp"

TEST_CASE("a failure has no time, and asking for one is reported as a fault in warptune") {
  const warptune::detail::outcome crashed = warptune::detail::failed(warptune::detail::status::crash, "");
  CHECK_FALSE(crashed.timed());
  CHECK_THROWS_WITH(crashed.time_ms(), mentions("outcome.hpp:") && mentions("only a timed outcome") &&
                                           mentions("a fault in warptune") && !mentions("/"));
}

TEST_CASE("a timer's reading of zero is no time") {
  CHECK_FALSE(warptune::detail::time_if_positive(0).has_value());
  CHECK(warptune::detail::time_if_positive(1.5) == 1.5);
}
