// Digests of the machine code that configs run. They are equal for equal code, whatever it is called and wherever it
// was compiled, and making them needs no device.
#pragma once

#include <set>
#include <span>

#include <warptune/detail/binary/resources.hpp>
#include <warptune/detail/compile/recipe.hpp>

namespace warptune::detail {

struct wanted_variant {
  const recipe* how;  // with the target to compile for
  row values;
};

/// Exactly one of the three texts is not empty.
struct variant_digest {
  std::string digest = {};
  std::string compile_error = {};
  std::string doubt = {};           // why nothing can be said of it here
  kernel_resources resources = {};  // of a kernel that is launched by its shape
  std::uint64_t data_hash = 0;      // what `batch` mixes into the `code_hash` of such a kernel
};

struct digest_report {
  std::vector<variant_digest> variants;  // in the order in which they were wanted
  std::set<std::string> files;           // that the compiler read for them, and that the tuner's build does not
};

/// Compiles those that the cache does not know, as many together as can be.
digest_report digest_variants(std::span<const wanted_variant> wanted, std::size_t jobs);

/// Of functions of this program, or of one of its libraries of members, with all that they reach. Each is empty if its
/// code cannot be found.
std::vector<std::string> digest_own_functions(const build_info& build, std::span<const entry_point> functions);

}  // namespace warptune::detail
