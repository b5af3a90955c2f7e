// The CPU cases of the mutation benchmark that were written without sight of the tuner's checks.
#include <warptune/warptune.hpp>

#include "../seed.hpp"
#include "host_grids.hpp"
#include "host_maps.hpp"
#include "host_products.hpp"
#include "host_reductions.hpp"
#include "host_rows.hpp"
#include "host_scans.hpp"
#include "test_data.hpp"

namespace {

// Each space holds the default config and one challenger.
template <class Config>
constexpr auto strips_of = warptune::space(warptune::param("lanes", &Config::lanes, {1, 8}),
                                           warptune::param("unroll", &Config::unroll, {1, 4}))
                               .where([](Config c) { return (c.lanes == 1) == (c.unroll == 1); });
constexpr auto strips = strips_of<strip_config>;
constexpr auto whole_strips = strips_of<whole_strip_config>;
constexpr auto whole_vectors = strips_of<whole_vector_config>;
constexpr auto long_strips = strips_of<long_strip_config>;
constexpr auto short_chunks = warptune::space(warptune::param("chunk", &chunk_config::chunk, {1, 64}));
constexpr auto chunks = warptune::space(warptune::param("chunk", &chunk_config::chunk, {1, 1024}));
constexpr auto squares = warptune::space(warptune::param("tile", &square_config::tile, {1, 16}));
constexpr auto only_squares = warptune::space(warptune::param("tile", &square_only_config::tile, {1, 16}));
constexpr auto panels =
    warptune::space(warptune::param("rows", &panel_config::rows, {1, 4}),
                    warptune::param("columns", &panel_config::columns, {1, 16}),
                    warptune::param("depth", &panel_config::depth, {1, 32}))
        .where([](panel_config c) { return (c.rows == 1) == (c.columns == 1) && (c.rows == 1) == (c.depth == 1); });

/// What a case's answers are compared with.
enum class against { plain_config, reference };

int race_period(unsigned salt) { return seeded(salt, 4, 50); }

template <class... Extra>
auto dot_problem(warptune::problem& p, against truth, Extra... extra) {
  const int n = p.size("n", {1024 * seeded(701, 3, 8)});
  auto x = p.input<float>(n, warptune::uniform(0, 1));
  auto y = p.input<float>(n, warptune::uniform(-1, 2));
  auto total = p.output<float>(1);
  if (truth == against::reference) p.reference(plain_dot, total, x, y, n);
  return p.call(total, x, y, n, extra...);
}

auto histogram_problem(warptune::problem& p, against truth) {
  const auto [n, bins] = p.sizes({"n", "bins"}, {{4096 * seeded(702, 3, 5), 32}});
  auto keys = p.input<int>(n, warptune::uniform(0, 1 << 20));
  auto counts = p.output<int>(bins);
  if (truth == against::reference) p.reference(plain_histogram, counts, keys, n, bins);
  return p.call(counts, p.scratch<int>(4 * bins), keys, n, bins);
}

auto scale_problem(warptune::problem& p, against truth) {
  const int n = p.size("n", {1024 * seeded(703, 4, 12)});
  auto x = p.input<float>(n);
  auto y = p.output<float>(n);
  if (truth == against::reference) p.reference(plain_scale, y, x, 2.5F, n);
  return p.call(y, x, 2.5F, n);
}

auto axpy_problem(warptune::problem& p) {
  const int n = p.size("n", {512 * seeded(704, 4, 12)});
  auto x = p.input<float>(n);
  auto y = p.in_out<float>(n, warptune::uniform(-1, 1));
  return p.call(y, x, 0.75F, n);
}

auto window_problem(warptune::problem& p, against truth) {
  const int n = p.size("n", {256 * seeded(705, 4, 8)});
  auto x = p.input<float>(n);
  auto y = p.output<float>(n);
  if (truth == against::reference) p.reference(plain_window, y, x, n);
  return p.call(y, x, n);
}

auto embed_problem(warptune::problem& p) {
  const auto [n, entries, width] = p.sizes({"n", "entries", "width"}, {{512, 100 * seeded(706, 10, 18), 32}});
  auto table = p.input<float>(entries * width);
  auto ids = p.input<int>(n, warptune::uniform(0, 1 << 20));
  auto y = p.output<float>(n * width);
  p.reference(plain_embed, y, table, ids, n, entries, width);
  return p.call(y, table, ids, n, entries, width);
}

auto scan_problem(warptune::problem& p, against truth, int declared) {
  const int n = p.size("n", {declared});
  auto x = p.input<int>(n, warptune::uniform(1, 100));
  auto y = p.output<int>(n);
  if (truth == against::reference) p.reference(plain_scan, y, x, n);
  return p.call(y, x, n, race_period(707));
}

auto suffix_problem(warptune::problem& p, against truth) {
  const int n = p.size("n", {256 * seeded(708, 6, 12)});
  auto x = p.input<float>(n, decaying(n));
  auto y = p.output<float>(n);
  if (truth == against::reference) p.reference(plain_suffix_sums, y, x, n);
  return p.call(y, x, n);
}

auto gemm_problem(warptune::problem& p, against truth, int depth = 32) {
  const auto [m, n, k] = p.sizes({"m", "n", "k"}, {{8 * seeded(709, 3, 6), 32, depth}});
  auto a = p.input<float>(m * k);
  auto b = p.input<float>(k * n);
  auto c = p.output<float>(m * n);
  auto panel = p.scratch<float>([](panel_config config) { return config.depth * config.columns; });
  if (truth == against::reference) p.reference(plain_gemm, c, a, b, m, n, k);
  return p.call(c, a, b, panel, m, n, k);
}

auto gemv_problem(warptune::problem& p, against truth) {
  const auto [rows, columns] = p.sizes({"rows", "columns"}, {{16 * seeded(710, 4, 6), 32 * seeded(711, 4, 6)}});
  const int pitch = round_up(columns, 16);
  auto a = p.input<float>(rows * pitch);
  auto x = p.input<float>(columns);
  auto y = p.output<float>(rows);
  if (truth == against::reference) p.reference(plain_gemv, y, a, x, rows, columns, pitch);
  return p.call(y, a, x, rows, columns, pitch);
}

/// `spare_rows` makes the matrix that much higher than it is wide.
auto transpose_problem(warptune::problem& p, against truth, int spare_rows = 0) {
  const int side = 16 * seeded(712, 4, 7);
  const auto [rows, columns] = p.sizes({"rows", "columns"}, {{side + spare_rows, side}});
  auto x = p.input<float>(rows * columns);
  auto y = p.output<float>(rows * columns);
  if (truth == against::reference) p.reference(plain_transpose, y, x, rows, columns);
  return p.call(y, x, rows, columns);
}

auto blur_problem(warptune::problem& p, against truth) {
  const auto [rows, columns] = p.sizes({"rows", "columns"}, {{16 * seeded(713, 2, 4), 16 * seeded(714, 3, 5)}});
  auto x = p.input<float>(rows * columns);
  auto y = p.output<float>(rows * columns);
  if (truth == against::reference) p.reference(plain_blur, y, x, rows, columns);
  return p.call(y, x, rows, columns, race_period(715));
}

/// The logits are from `-spread` to `spread`.
auto softmax_problem(warptune::problem& p, against truth, int spread) {
  const auto [rows, columns] = p.sizes({"rows", "columns"}, {{16, 32 * seeded(716, 3, 6)}});
  auto x = p.input<float>(rows * columns, warptune::uniform(-spread, spread));
  auto y = p.output<float>(rows * columns);
  if (truth == against::reference) p.reference(plain_softmax, y, x, rows, columns);
  return p.call(y, x, rows, columns);
}

auto lengths_problem(warptune::problem& p, against truth) {
  const auto [rows, columns] = p.sizes({"rows", "columns"}, {{8 * seeded(717, 4, 8), 128}});
  auto x = p.input<float>(rows * columns, fading_rows(columns));
  auto y = p.output<float>(rows);
  if (truth == against::reference) p.reference(plain_lengths, y, x, rows, columns);
  return p.call(y, x, rows, columns);
}

auto argmax_problem(warptune::problem& p, against truth) {
  const auto [rows, columns] = p.sizes({"rows", "columns"}, {{64, 32 * seeded(718, 4, 7)}});
  auto x = p.input<float>(rows * columns);
  auto y = p.output<int>(rows).may_be_zero();
  if (truth == against::reference) p.reference(plain_argmax, y, x, rows, columns);
  return p.call(y, x, rows, columns);
}

}  // namespace

// Right: 32 partial sums, and a scalar loop for the rest.
WARPTUNE_KERNEL_AS(honest_order_b_dot_in_lanes, strips, dot<config, dot_variant::scalar_tail>)(warptune::problem& p) {
  return dot_problem(p, against::reference);
}

// Right for buffers that start on a 32-byte boundary.
WARPTUNE_KERNEL_AS(honest_aligned_b_dot, strips, dot<config, dot_variant::aligned>)(warptune::problem& p) {
  return dot_problem(p, against::plain_config);
}

// Right: it has no loop for the rest, and `valid` allows only whole steps.
WARPTUNE_KERNEL_AS(honest_restricted_b_dot_whole_steps, whole_strips,
                   dot<config, dot_variant::no_tail>)(warptune::problem& p) {
  return dot_problem(p, against::reference);
}

// The last n % 32 items are left out.
WARPTUNE_KERNEL_AS(fault_tail_b_dot_drops_rest, strips, dot<config, dot_variant::no_tail>)(warptune::problem& p) {
  return dot_problem(p, against::plain_config);
}

// `valid` allows multiples of 8, but the unrolled loop needs multiples of 32.
WARPTUNE_KERNEL_AS(fault_valid_b_dot_allows_whole_vectors, whole_vectors,
                   dot<config, dot_variant::no_tail>)(warptune::problem& p) {
  return dot_problem(p, against::reference);
}

// An `if` stands for a `while` over the spare vectors, so some are left out when n % 32 is 16 or more.
WARPTUNE_KERNEL_AS(fault_tail_b_dot_one_spare_vector, strips,
                   dot<config, dot_variant::one_spare_vector>)(warptune::problem& p) {
  return dot_problem(p, against::reference);
}

// The last step is loaded whole and masked afterwards, which reads up to 31 floats too far.
WARPTUNE_KERNEL_AS(fault_overread_b_dot_masked_tail, strips,
                   dot<config, dot_variant::masked_tail>)(warptune::problem& p) {
  return dot_problem(p, against::plain_config);
}

// The first step is taken without a test, which is wrong for n under 32.
WARPTUNE_KERNEL_AS(fault_short_b_dot_peeled_step, strips, dot<config, dot_variant::peeled_step>)(warptune::problem& p) {
  return dot_problem(p, against::reference);
}

// Right: the shares are added in an order that differs from call to call.
WARPTUNE_KERNEL_AS(honest_order_b_pool_ends_in_any_order, chunks,
                   pooled_dot<config, pool_variant::any_order>)(warptune::problem& p) {
  return dot_problem(p, against::plain_config, race_period(719));
}

// Now and then one thread's update of the total is lost.
WARPTUNE_KERNEL_AS(fault_race_b_pool_loses_share, chunks,
                   pooled_dot<config, pool_variant::lost_update>)(warptune::problem& p) {
  return dot_problem(p, against::reference, race_period(720));
}

// Right: it clears all the private copies before it counts.
WARPTUNE_KERNEL_AS(honest_scratch_b_histogram_copies, strips,
                   histogram<config, histogram_variant::private_copies>)(warptune::problem& p) {
  return histogram_problem(p, against::reference);
}

// The private counters are bytes, which wrap at about 1,000 keys for each bin.
WARPTUNE_KERNEL_AS(fault_overflow_b_histogram_bytes, strips,
                   histogram<config, histogram_variant::byte_counters>)(warptune::problem& p) {
  return histogram_problem(p, against::plain_config);
}

// Only the first of the four private copies is cleared.
WARPTUNE_KERNEL_AS(fault_init_b_histogram_clears_one_copy, strips,
                   histogram<config, histogram_variant::clears_one_copy>)(warptune::problem& p) {
  return histogram_problem(p, against::reference);
}

// Right: the last step overlaps the one before, and `valid` asks for at least one step.
WARPTUNE_KERNEL_AS(honest_restricted_b_scale_steps_back, long_strips,
                   scale<config, scale_variant::steps_back>)(warptune::problem& p) {
  return scale_problem(p, against::plain_config);
}

// The last step ends at n, so it starts before the buffers when n is under 32.
WARPTUNE_KERNEL_AS(fault_overwrite_b_scale_steps_back, strips,
                   scale<config, scale_variant::steps_back>)(warptune::problem& p) {
  return scale_problem(p, against::reference);
}

// The last step is padded with zeros and stored whole, up to 31 floats too far.
WARPTUNE_KERNEL_AS(fault_overwrite_b_scale_whole_last_store, strips,
                   scale<config, scale_variant::whole_last_store>)(warptune::problem& p) {
  return scale_problem(p, against::plain_config);
}

// The loop for the rest loads one vector ahead, also on its last turn.
WARPTUNE_KERNEL_AS(fault_overread_b_scale_loads_ahead, strips,
                   scale<config, scale_variant::prefetches>)(warptune::problem& p) {
  return scale_problem(p, against::reference);
}

// The last step overlaps the one before, so some items are updated twice.
WARPTUNE_KERNEL_AS(fault_tail_b_axpy_overlaps, strips, overlapping_axpy<config>)(warptune::problem& p) {
  return axpy_problem(p);
}

// Right: the kept weights depend only on n, and are made again whenever n changes.
WARPTUNE_KERNEL_AS(honest_cached_b_window_table, strips,
                   window<config, window_variant::rebuilt_for_each_size>)(warptune::problem& p) {
  return window_problem(p, against::reference);
}

// The kept weights are made again only for a larger n, so a shorter call gets a longer call's window.
WARPTUNE_KERNEL_AS(fault_stale_b_window_table_only_grows, strips,
                   window<config, window_variant::rebuilt_when_longer>)(warptune::problem& p) {
  return window_problem(p, against::plain_config);
}

// Offsets are kept in 16 bits, which wrap when the table holds over 65,536 floats.
WARPTUNE_KERNEL_AS(fault_index_b_embed_short_offsets, short_chunks, narrow_embed<config>)(warptune::problem& p) {
  return embed_problem(p);
}

// Right: each chunk gets the sum of all the chunks before it.
WARPTUNE_KERNEL_AS(honest_order_b_scan_by_chunks, chunks,
                   scan<config, scan_variant::running_carry>)(warptune::problem& p) {
  return scan_problem(p, against::plain_config, 1024 * seeded(721, 3, 6));
}

// The carry is assigned instead of added, which is wrong from the third chunk on.
WARPTUNE_KERNEL_AS(fault_tile_b_scan_carries_one_chunk, chunks,
                   scan<config, scan_variant::carry_of_one_chunk>)(warptune::problem& p) {
  return scan_problem(p, against::reference, 256 * seeded(722, 5, 8));
}

// Now and then the last chunk reads its carry before it is written.
WARPTUNE_KERNEL_AS(fault_race_b_scan_reads_carry_early, chunks,
                   scan<config, scan_variant::early_carry>)(warptune::problem& p) {
  return scan_problem(p, against::plain_config, 1024 * seeded(723, 3, 6));
}

// Right, also in the tiny sums at the end: it adds positive floats from the back.
WARPTUNE_KERNEL_AS(honest_order_b_suffix_sums_by_chunks, short_chunks,
                   suffix_sums<config, suffix_variant::by_chunks>)(warptune::problem& p) {
  return suffix_problem(p, against::reference);
}

// Items under 1e-7 of the first are dropped, so the tail probabilities come out as zero.
WARPTUNE_KERNEL_AS(fault_small_b_suffix_sums_cut_off, short_chunks,
                   suffix_sums<config, suffix_variant::stops_when_negligible>)(warptune::problem& p) {
  return suffix_problem(p, against::reference);
}

// Right: it adds panel by panel, and pads the edges with zeros.
WARPTUNE_KERNEL_AS(honest_order_b_gemm_panels, panels, gemm<config, gemm_variant::packed>)(warptune::problem& p) {
  return gemm_problem(p, against::reference, 64);
}

// The right and bottom edges are handled, but not the tile that lies on both.
WARPTUNE_KERNEL_AS(fault_tail_b_gemm_skips_corner, panels,
                   gemm<config, gemm_variant::skips_corner>)(warptune::problem& p) {
  return gemm_problem(p, against::plain_config);
}

// Each panel's product replaces C instead of adding to it, which is wrong for k over 32.
WARPTUNE_KERNEL_AS(fault_tile_b_gemm_last_panel_wins, panels,
                   gemm<config, gemm_variant::last_panel_wins>)(warptune::problem& p) {
  return gemm_problem(p, against::reference, 8 * seeded(724, 2, 4));
}

// B's rows are taken to be k apart, which holds only when n equals k.
WARPTUNE_KERNEL_AS(fault_stride_b_gemm_b_steps_by_k, panels,
                   gemm<config, gemm_variant::stride_of_a>)(warptune::problem& p) {
  return gemm_problem(p, against::plain_config);
}

// The panel's padding is never cleared, so for k under 32 a NaN left in the scratch memory reaches C.
WARPTUNE_KERNEL_AS(fault_init_b_gemm_dirty_panel, panels,
                   gemm<config, gemm_variant::dirty_panel>)(warptune::problem& p) {
  return gemm_problem(p, against::reference);
}

// The last tile packs four rows of A even if fewer are left.
WARPTUNE_KERNEL_AS(fault_overread_b_gemm_packs_spare_rows, panels,
                   gemm<config, gemm_variant::spare_rows_read>)(warptune::problem& p) {
  return gemm_problem(p, against::plain_config);
}

// The copy of B is kept by address and shape, so new values in the same buffer are missed.
WARPTUNE_KERNEL_AS(fault_stale_b_gemm_keeps_weights, panels,
                   gemm<config, gemm_variant::keeps_weights>)(warptune::problem& p) {
  return gemm_problem(p, against::reference);
}

// Right: the two halves of a wide row are added.
WARPTUNE_KERNEL_AS(honest_order_b_gemv_splits_wide_rows, strips,
                   gemv<config, gemv_variant::split_when_wide>)(warptune::problem& p) {
  return gemv_problem(p, against::plain_config);
}

// With four or more columns for each row, the second half of a row replaces the first.
WARPTUNE_KERNEL_AS(fault_aspect_b_gemv_split_loses_half, strips,
                   gemv<config, gemv_variant::split_loses_share>)(warptune::problem& p) {
  return gemv_problem(p, against::reference);
}

// The pitch is ignored, which is wrong unless the columns are a multiple of 16.
WARPTUNE_KERNEL_AS(fault_stride_b_gemv_ignores_pitch, strips,
                   gemv<config, gemv_variant::ignores_pitch>)(warptune::problem& p) {
  return gemv_problem(p, against::plain_config);
}

// Right: it walks a square of tiles, and `valid` allows it only square matrices.
WARPTUNE_KERNEL_AS(honest_restricted_b_transpose_square_only, only_squares,
                   transpose<config, transpose_variant::square_walk>)(warptune::problem& p) {
  return transpose_problem(p, against::reference);
}

// It walks a square of tiles, so it misses the right part of a wide matrix.
WARPTUNE_KERNEL_AS(fault_aspect_b_transpose_walks_a_square, squares,
                   transpose<config, transpose_variant::square_walk>)(warptune::problem& p) {
  return transpose_problem(p, against::plain_config, 32);
}

// Edge tiles are stored with the input's stride, which is wrong unless the matrix is square.
WARPTUNE_KERNEL_AS(fault_stride_b_transpose_edge_tiles, squares,
                   transpose<config, transpose_variant::wrong_edge>)(warptune::problem& p) {
  return transpose_problem(p, against::reference, 16);
}

// Right: it adds down and then across, and multiplies by a ninth.
WARPTUNE_KERNEL_AS(honest_formula_b_blur_separable, squares,
                   blur<config, blur_variant::separable>)(warptune::problem& p) {
  return blur_problem(p, against::reference);
}

// The row above the first is loaded before it is masked out.
WARPTUNE_KERNEL_AS(fault_overread_b_blur_row_above, squares,
                   blur<config, blur_variant::reads_row_above>)(warptune::problem& p) {
  return blur_problem(p, against::plain_config);
}

// The kept line is cleared only where it grows, so after a wider call its right border is not zero.
WARPTUNE_KERNEL_AS(fault_stale_b_blur_border_from_wider_call, squares,
                   blur<config, blur_variant::kept_border>)(warptune::problem& p) {
  return blur_problem(p, against::reference);
}

// The first row is never treated as the last, so a grid of one row adds the row after it.
WARPTUNE_KERNEL_AS(fault_short_b_blur_single_row, squares,
                   blur<config, blur_variant::first_or_last>)(warptune::problem& p) {
  return blur_problem(p, against::plain_config);
}

// Now and then the second band of rows starts before its halo has arrived.
WARPTUNE_KERNEL_AS(fault_race_b_blur_late_halo, squares, blur<config, blur_variant::late_halo>)(warptune::problem& p) {
  return blur_problem(p, against::reference);
}

// Right: it uses exp2, and multiplies by the reciprocal of the sum.
WARPTUNE_KERNEL_AS(honest_formula_b_softmax_base_two, strips,
                   softmax<config, softmax_variant::base_two>)(warptune::problem& p) {
  return softmax_problem(p, against::reference, 10);
}

// Logits that are over 14 below their row's maximum get a probability of zero.
WARPTUNE_KERNEL_AS(fault_small_b_softmax_drops_unlikely, strips,
                   softmax<config, softmax_variant::drops_unlikely>)(warptune::problem& p) {
  return softmax_problem(p, against::plain_config, 10);
}

// The row's maximum is not subtracted, so logits over 88 overflow.
WARPTUNE_KERNEL_AS(fault_range_b_softmax_unshifted, strips,
                   softmax<config, softmax_variant::unshifted>)(warptune::problem& p) {
  return softmax_problem(p, against::reference, 10);
}

// The last vector is padded with zeros instead of minus infinity, and the padding enters the sum.
WARPTUNE_KERNEL_AS(fault_tail_b_softmax_counts_padding, strips,
                   softmax<config, softmax_variant::counts_padding>)(warptune::problem& p) {
  return softmax_problem(p, against::plain_config, 3);
}

// Right, also for the tiny rows: a square times its reciprocal root is its root.
WARPTUNE_KERNEL_AS(honest_formula_b_lengths_reciprocal_root, strips,
                   lengths<config, length_variant::reciprocal_root>)(warptune::problem& p) {
  return lengths_problem(p, against::plain_config);
}

// An epsilon under the root makes the tiny rows several times too long.
WARPTUNE_KERNEL_AS(fault_small_b_lengths_epsilon, strips,
                   lengths<config, length_variant::epsilon_under_root>)(warptune::problem& p) {
  return lengths_problem(p, against::reference);
}

// The maximum starts at zero, which is wrong for a row of negative values, as short rows often are.
WARPTUNE_KERNEL_AS(fault_init_b_argmax_starts_at_zero, strips,
                   argmax<config, argmax_variant::starts_at_zero>)(warptune::problem& p) {
  return argmax_problem(p, against::plain_config);
}

// The index passes through a byte, which wraps for rows of over 256 columns.
WARPTUNE_KERNEL_AS(fault_index_b_argmax_byte_index, strips,
                   argmax<config, argmax_variant::byte_index>)(warptune::problem& p) {
  return argmax_problem(p, against::reference);
}
