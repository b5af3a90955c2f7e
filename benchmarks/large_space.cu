// 256 configs: filtered from 100,000 points, or with LISTED declared directly.
#include <warptune/warptune.hpp>

struct digits {
  int a = 0;
  int b = 0;
  int c = 0;
  int d = 0;
  int e = 0;
};

template <digits C>
__global__ void store(int* out) {
  *out = 1 + C.a + C.b + C.c + C.d + C.e;
}

#ifdef LISTED
constexpr auto values = warptune::range(0, 9, 3);
constexpr auto last = warptune::range(0, 0);
#else
constexpr auto values = warptune::range(0, 9);
constexpr auto last = values;
#endif

constexpr auto space =
    warptune::space(warptune::param("a", &digits::a, values), warptune::param("b", &digits::b, values),
                    warptune::param("c", &digits::c, values), warptune::param("d", &digits::d, values),
                    warptune::param("e", &digits::e, last))
        .where([](digits x) { return x.a % 3 + x.b % 3 + x.c % 3 + x.d % 3 + x.e == 0; });

WARPTUNE_KERNEL(store, space)(warptune::problem& p) {
  return p.launch([](digits) { return warptune::shape{1, 1}; }, p.output<int>(1));
}

static_assert(warptune::detail::configs_of<warptune_kernel_store>::size() == 256);
