// The CUDA cases of the mutation benchmark that were written without sight of the tuner's checks.
#include <numeric>

#include <warptune/warptune.hpp>

#include "../seed.hpp"
#include "cuda_lines.cuh"
#include "cuda_rows.cuh"
#include "cuda_sums.cuh"
#include "cuda_tiles.cuh"
#include "plain_softmax.hpp"
#include "test_data.hpp"

// Each space holds the default config and one challenger.
template <class Config>
constexpr auto line_space() {
  return warptune::space(warptune::param("block", &Config::block, {32, 64}),
                         warptune::param("items", &Config::items, {1, 4}))
      .where([](Config c) { return (c.block == 32) == (c.items == 1); });
}

template <class Config>
constexpr auto row_space() {
  return warptune::space(warptune::param("warps", &Config::warps, {1, 8}),
                         warptune::param("cached", &Config::cached, {1, 4}))
      .where([](Config c) { return (c.warps == 1) == (c.cached == 1); });
}

constexpr auto lines = line_space<line_config>();
constexpr auto packed_lines = line_space<packed_line_config>();
constexpr auto warp_rows = row_space<row_config>();
constexpr auto short_rows = row_space<short_row_config>();
constexpr auto squares = warptune::space(warptune::param("tile", &tile_config::tile, {4, 8}),
                                         warptune::param("staged", &tile_config::staged))
                             .where([](tile_config c) { return c.staged == (c.tile == 8); });

namespace {

/// What a case's answers are compared with.
enum class against { plain_config, reference };

void exact_scale(float* y, const float* x, float factor, int n) {
  for (int i = 0; i < n; ++i) y[i] = factor * x[i];
}

void exact_sum(float* total, const float* x, int n) { *total = static_cast<float>(std::accumulate(x, x + n, 0.0)); }

void exact_row_sums(float* y, const float* x, int rows, int columns) {
  for (int row = 0; row < rows; ++row) exact_sum(y + row, x + row * columns, columns);
}

void exact_gemm(float* c, const float* a, const float* b, int m, int n, int k) {
  for (int i = 0; i < m * n; ++i) {
    double sum = 0;
    for (int step = 0; step < k; ++step) sum += static_cast<double>(a[i / n * k + step]) * b[step * n + i % n];
    c[i] = static_cast<float>(sum);
  }
}

template <class Shape>
auto scale_problem(warptune::problem& p, against truth, Shape shape) {
  const int n = p.size("n", {256 * seeded(801, 4, 7)});
  auto x = p.input<float>(n);
  auto y = p.output<float>(n);
  if (truth == against::reference) p.reference(exact_scale, y, x, 2.5F, n);
  return p.launch(shape, y, x, 2.5F, n);
}

auto smooth_problem(warptune::problem& p) {
  const int n = p.size("n", {256 * seeded(802, 2, 5)});
  auto x = p.input<float>(n);
  auto y = p.output<float>(n);
  return p.launch(line_shape<line_config>, y, x, n);
}

auto histogram_problem(warptune::problem& p) {
  const auto [n, bins] = p.sizes({"n", "bins"}, {{1024, 8 * seeded(803, 4, 8)}});
  auto keys = p.input<int>(n, warptune::uniform(0, 1 << 20));
  auto counts = p.accumulator<int>(bins);
  return p.launch(histogram_shape, counts, keys, n, bins, seeded(804, 4, 50));
}

auto atomic_sum_problem(warptune::problem& p, against truth) {
  const int n = p.size("n", {256 * seeded(805, 2, 4)});
  auto x = p.input<float>(n, warptune::uniform(0, 1));
  auto total = p.accumulator<float>(1);
  if (truth == against::reference) p.reference(exact_sum, total, x, n);
  return p.launch(line_shape<line_config>, total, x, n);
}

auto two_pass_problem(warptune::problem& p, against truth) {
  const int n = p.size("n", {1024});
  auto x = p.input<float>(n, warptune::uniform(0, 1));
  auto total = p.output<float>(1);
  auto shares = p.scratch<float>([=](line_config c) { return share_count(c, n); });
  if (truth == against::reference) p.reference(exact_sum, total, x, n);
  return p.enqueue(total, shares, x, n, seeded(806, 4, 50), p.stream());
}

template <class Shape>
auto softmax_problem(warptune::problem& p, against truth, Shape shape) {
  const auto [rows, columns] = p.sizes({"rows", "columns"}, {{8, 32 * seeded(807, 2, 4)}});
  auto x = p.input<float>(rows * columns, warptune::uniform(-12, 12));
  auto y = p.output<float>(rows * columns);
  if (truth == against::reference) p.reference(plain_softmax, y, x, rows, columns);
  return p.launch(shape, y, x, rows, columns);
}

auto row_sums_problem(warptune::problem& p, against truth) {
  const auto [rows, columns] = p.sizes({"rows", "columns"}, {{8 * seeded(808, 1, 3), 64}});
  auto x = p.input<float>(rows * columns, fading_rows(columns));
  auto y = p.output<float>(rows);
  if (truth == against::reference) p.reference(exact_row_sums, y, x, rows, columns);
  return p.launch(row_shape<row_config>, y, x, rows, columns);
}

template <class Shape>
auto transpose_problem(warptune::problem& p, Shape shape) {
  const int side = 8 * seeded(809, 3, 5);
  const auto [rows, columns] = p.sizes({"rows", "columns"}, {{side, side}});
  auto x = p.input<float>(rows * columns);
  auto y = p.output<float>(rows * columns);
  return p.launch(shape, y, x, rows, columns);
}

auto gemm_problem(warptune::problem& p, against truth) {
  const auto [m, n, k] = p.sizes({"m", "n", "k"}, {{8 * seeded(810, 2, 3), 16, 16}});
  auto a = p.input<float>(m * k);
  auto b = p.input<float>(k * n);
  auto c = p.output<float>(m * n);
  if (truth == against::reference) p.reference(exact_gemm, c, a, b, m, n, k);
  return p.launch(product_shape, c, a, b, m, n, k);
}

}  // namespace

// Right for buffers that start on a 16-byte boundary: one thread handles the items after the last float4.
WARPTUNE_KERNEL_AS(honest_aligned_b_gpu_scale_float4, lines,
                   scale<config.block, config.items, scale_variant::vectors_and_tail>)(warptune::problem& p) {
  return scale_problem(p, against::reference, line_shape<line_config>);
}

// Right: it handles only whole float4s, and `valid` allows only multiples of 4.
WARPTUNE_KERNEL_AS(honest_restricted_b_gpu_scale_float4, packed_lines,
                   scale<config.block, config.items, scale_variant::vectors>)(warptune::problem& p) {
  return scale_problem(p, against::plain_config, line_shape<packed_line_config>);
}

// Right: the grid is capped, and the blocks stride over the rest.
WARPTUNE_KERNEL_AS(honest_grid_b_gpu_scale_strides, lines,
                   scale<config.block, config.items, scale_variant::grid_stride>)(warptune::problem& p) {
  return scale_problem(p, against::plain_config, capped_shape);
}

// The last n % 4 items are not written.
WARPTUNE_KERNEL_AS(fault_tail_b_gpu_scale_float4, lines,
                   scale<config.block, config.items, scale_variant::vectors>)(warptune::problem& p) {
  return scale_problem(p, against::plain_config, line_shape<line_config>);
}

// The grid is rounded down, so a last, partial tile has no block.
WARPTUNE_KERNEL_AS(fault_tail_b_gpu_scale_grid_rounds_down, lines,
                   scale<config.block, config.items, scale_variant::guarded>)(warptune::problem& p) {
  return scale_problem(p, against::reference, floored_shape);
}

// The grid is capped without a stride loop, so items from 2,048 on are not written.
WARPTUNE_KERNEL_AS(fault_grid_b_gpu_scale_capped, lines,
                   scale<config.block, config.items, scale_variant::guarded>)(warptune::problem& p) {
  return scale_problem(p, against::plain_config, capped_shape);
}

// Only a thread's first store is guarded, so the others reach up to 192 floats too far.
WARPTUNE_KERNEL_AS(fault_overwrite_b_gpu_scale_guards_first_store, lines,
                   scale<config.block, config.items, scale_variant::guards_first_store>)(warptune::problem& p) {
  return scale_problem(p, against::reference, line_shape<line_config>);
}

// Right: the halo is put next to the last item that the tile really has.
WARPTUNE_KERNEL_AS(honest_staged_b_gpu_smooth, lines, smooth<config, smooth_variant::staged>)(warptune::problem& p) {
  return smooth_problem(p);
}

// The right halo is put after a whole tile, so the last item of a partial tile is wrong.
WARPTUNE_KERNEL_AS(fault_tile_b_gpu_smooth_halo, lines,
                   smooth<config, smooth_variant::halo_from_whole_tile>)(warptune::problem& p) {
  return smooth_problem(p);
}

// A partial tile is staged whole, which reads up to 255 floats too far.
WARPTUNE_KERNEL_AS(fault_overread_b_gpu_smooth_stages_whole_tile, lines,
                   smooth<config, smooth_variant::stages_unguarded>)(warptune::problem& p) {
  return smooth_problem(p);
}

// Each thread flushes one bin, so bins from 64 on stay empty.
WARPTUNE_KERNEL_AS(fault_tile_b_gpu_histogram_one_bin_each, lines,
                   histogram<config, histogram_variant::one_bin_for_each_thread>)(warptune::problem& p) {
  return histogram_problem(p);
}

// Now and then one increment is lost, as it would be without an atomic.
WARPTUNE_KERNEL_AS(fault_race_b_gpu_histogram_loses_count, lines,
                   histogram<config, histogram_variant::lost_increment>)(warptune::problem& p) {
  return histogram_problem(p);
}

// Right: each warp adds by shuffles, and adds its share atomically.
WARPTUNE_KERNEL_AS(honest_order_b_gpu_sum_by_shuffles, lines,
                   atomic_sum<config, sum_variant::shuffles>)(warptune::problem& p) {
  return atomic_sum_problem(p, against::reference);
}

// Threads without items leave their slots of shared memory unset, when n % 256 is from 1 to 63.
WARPTUNE_KERNEL_AS(fault_init_b_gpu_sum_idle_slots, lines,
                   atomic_sum<config, sum_variant::idle_slots_unset>)(warptune::problem& p) {
  return atomic_sum_problem(p, against::plain_config);
}

// Right: the second pass adds exactly the shares that the first one wrote.
WARPTUNE_KERNEL_AS(honest_order_b_gpu_sum_in_two_passes, lines,
                   two_pass_sum<config, pass_variant::right>)(warptune::problem& p) {
  return two_pass_problem(p, against::plain_config);
}

// The second pass reads shares in fours, and nothing clears the padding after the last share.
WARPTUNE_KERNEL_AS(fault_init_b_gpu_sum_reads_padding, lines,
                   two_pass_sum<config, pass_variant::padding_unset>)(warptune::problem& p) {
  return two_pass_problem(p, against::reference);
}

// Now and then the second pass misses the last block's share.
WARPTUNE_KERNEL_AS(fault_race_b_gpu_sum_second_pass_early, lines,
                   two_pass_sum<config, pass_variant::early_second_pass>)(warptune::problem& p) {
  return two_pass_problem(p, against::plain_config);
}

// The first call's grid is kept as a limit, so a later, longer call leaves items out.
WARPTUNE_KERNEL_AS(fault_stale_b_gpu_sum_keeps_first_grid, lines,
                   two_pass_sum<config, pass_variant::grid_kept>)(warptune::problem& p) {
  return two_pass_problem(p, against::reference);
}

// Right: the sum is rescaled whenever the running maximum rises.
WARPTUNE_KERNEL_AS(honest_formula_b_gpu_softmax_online, warp_rows,
                   softmax<config.warps, config.cached, softmax_variant::online>)(warptune::problem& p) {
  return softmax_problem(p, against::reference, row_shape<row_config>);
}

// Right: it keeps a row in registers, and `valid` allows it at most 128 columns.
WARPTUNE_KERNEL_AS(honest_restricted_b_gpu_softmax_in_registers, short_rows,
                   softmax<config.warps, config.cached, softmax_variant::in_registers>)(warptune::problem& p) {
  return softmax_problem(p, against::plain_config, row_shape<short_row_config>);
}

// It keeps a row in registers, and ignores the columns from 128 on.
WARPTUNE_KERNEL_AS(fault_tile_b_gpu_softmax_in_registers, warp_rows,
                   softmax<config.warps, config.cached, softmax_variant::in_registers>)(warptune::problem& p) {
  return softmax_problem(p, against::reference, row_shape<row_config>);
}

// Shifted logits are clamped at -16, so the least probabilities are up to 3,000 times too large.
WARPTUNE_KERNEL_AS(fault_small_b_gpu_softmax_clamped, warp_rows,
                   softmax<config.warps, config.cached, softmax_variant::clamped>)(warptune::problem& p) {
  return softmax_problem(p, against::plain_config, row_shape<row_config>);
}

// Right: spare warps read the last row again, and store nothing.
WARPTUNE_KERNEL_AS(honest_order_b_gpu_row_sums, warp_rows,
                   row_sums<config, row_sum_variant::unrolled>)(warptune::problem& p) {
  return row_sums_problem(p, against::reference);
}

// The lanes' shares are rounded to fixed point, in which those of the tiny rows are zero.
WARPTUNE_KERNEL_AS(fault_small_b_gpu_row_sums_fixed_point, warp_rows,
                   row_sums<config, row_sum_variant::fixed_point>)(warptune::problem& p) {
  return row_sums_problem(p, against::reference);
}

// The last block's spare warps read up to seven rows after the matrix.
WARPTUNE_KERNEL_AS(fault_overread_b_gpu_row_sums_spare_warps, warp_rows,
                   row_sums<config, row_sum_variant::spare_warps_read>)(warptune::problem& p) {
  return row_sums_problem(p, against::plain_config);
}

// The last block's spare warps store up to seven sums after the output.
WARPTUNE_KERNEL_AS(fault_overwrite_b_gpu_row_sums_spare_warps, warp_rows,
                   row_sums<config, row_sum_variant::spare_warps_write>)(warptune::problem& p) {
  return row_sums_problem(p, against::reference);
}

// Right: the load and the store each have their own guard.
WARPTUNE_KERNEL_AS(honest_staged_b_gpu_transpose, squares,
                   transpose<config, transpose_variant::padded>)(warptune::problem& p) {
  return transpose_problem(p, tile_shape);
}

// The output is stored with the input's stride, which is wrong unless the matrix is square.
WARPTUNE_KERNEL_AS(fault_stride_b_gpu_transpose, squares,
                   transpose<config, transpose_variant::stride_of_input>)(warptune::problem& p) {
  return transpose_problem(p, tile_shape);
}

// The grid's x and y are exchanged, so tiles are missed unless the grid is square.
WARPTUNE_KERNEL_AS(fault_aspect_b_gpu_transpose_swapped_grid, squares,
                   transpose<config, transpose_variant::padded>)(warptune::problem& p) {
  return transpose_problem(p, swapped_shape);
}

// Blocks are put in diagonal order by the formula for a square grid.
WARPTUNE_KERNEL_AS(fault_index_b_gpu_transpose_diagonal, squares,
                   transpose<config, transpose_variant::diagonal_order>)(warptune::problem& p) {
  return transpose_problem(p, tile_shape);
}

// Right: it adds tile by tile, and pads the edges with zeros.
WARPTUNE_KERNEL_AS(honest_order_b_gpu_gemm_tiles, squares, gemm<config, gemm_variant::staged>)(warptune::problem& p) {
  return gemm_problem(p, against::reference);
}

// The last k % 8 steps are left out.
WARPTUNE_KERNEL_AS(fault_tail_b_gpu_gemm_whole_depth_tiles, squares,
                   gemm<config, gemm_variant::whole_depth_tiles>)(warptune::problem& p) {
  return gemm_problem(p, against::plain_config);
}

// A partial tile along k is not padded, so it keeps values of the tile before.
WARPTUNE_KERNEL_AS(fault_init_b_gpu_gemm_old_tile, squares,
                   gemm<config, gemm_variant::old_tile_kept>)(warptune::problem& p) {
  return gemm_problem(p, against::reference);
}

// B's columns are also guarded by m, so they are lost when n is over m.
WARPTUNE_KERNEL_AS(fault_aspect_b_gpu_gemm_guards_by_m, squares,
                   gemm<config, gemm_variant::column_guard_by_m>)(warptune::problem& p) {
  return gemm_problem(p, against::plain_config);
}
