// The mutation benchmark's planted CUDA cases, each with a slow default config and one fast challenger.
#include <warptune/warptune.hpp>

#include "../seed.hpp"
#include "cuda_matrices.cuh"
#include "cuda_scale.cuh"
#include "cuda_sums.cuh"
#include "problems.hpp"

using warptune::problem;

/// The default config, and a challenger with this block and these items for each thread.
template <int Block, int Items, class Config = cuda_config>
constexpr auto blocks_of =
    warptune::space(warptune::param("block", &Config::block, {default_block, Block}),
                    warptune::param("items", &Config::items, {1, 2, 4}), warptune::param("pauses", &Config::pauses))
        .where([](Config c) {
          return c.block == (c.pauses ? default_block : Block) && c.items == (c.pauses ? 1 : Items);
        });

/// The default config, and a challenger whose square blocks have this edge.
template <int Edge, class Config = patch_config>
constexpr auto patches_of = warptune::space(warptune::param("edge", &Config::edge, {default_edge, Edge}),
                                            warptune::param("pauses", &Config::pauses))
                                .where([](Config c) { return (c.edge == Edge) != c.pauses; });

/// A kernel with a race loses it once in this many launches.
static unsigned race_period() { return static_cast<unsigned>(seeded(900, 10, 50)); }

template <class Shape>
auto launched(Shape shape) {
  return [shape](problem& p, auto... arguments) { return p.launch(shape, arguments..., race_period()); };
}

constexpr auto enqueued = [](problem& p, auto... arguments) {
  return p.enqueue(arguments..., race_period(), p.stream());
};

/// An even number of whole tiles, for every tile up to 256.
static int round_length(unsigned salt) { return 512 * seeded(salt, 2, 6); }
/// An odd length, with a tail of 5 to 31 items for every tile from 32 on.
static int ragged_length(unsigned salt) { return round_length(salt) + 2 * seeded(salt + 200, 2, 15) + 1; }
static int round_side(unsigned salt) { return 16 * seeded(salt, 2, 3); }

// --- Faults of y = gain * x ---

// A thread with fewer than its four items does none.
WARPTUNE_KERNEL_AS(fault_tail_of_thread, (blocks_of<64, 4>),
                   scale<carrier, scale_mutation::whole_threads>)(problem& p) {
  return scale_problem(p, launched(scale_shape<>), {.n = round_length(1)});
}

// The grid is rounded down, though never to nothing.
WARPTUNE_KERNEL_AS(fault_tail_grid_rounded_down, (blocks_of<128, 2>),
                   scale<carrier, scale_mutation::none>)(problem& p) {
  return scale_problem(p, launched(scale_shape<scale_mutation::grid_rounded_down>),
                       {.n = round_length(2), .reference = true});
}

// valid() asks for whole threads, but the grid needs whole blocks.
WARPTUNE_KERNEL_AS(fault_tail_despite_valid, (blocks_of<64, 4, whole_threads_config>),
                   scale<carrier, scale_mutation::none>)(problem& p) {
  return scale_problem(p, launched(scale_shape<scale_mutation::grid_rounded_down, whole_threads_config>),
                       {.n = round_length(3)});
}

// A table of round sizes, whose config loses the last item of an odd number.
WARPTUNE_KERNEL_AS(fault_tail_in_table, (blocks_of<64, 2>), scale<carrier, scale_mutation::whole_threads>)(problem& p) {
  return scale_problem(p, launched(scale_shape<>), {.n = round_length(4), .range_step = 64});
}

// The grid has at most 16 blocks, and the kernel has no loop over the rest.
WARPTUNE_KERNEL_AS(fault_tile_few_blocks, (blocks_of<64, 2>), scale<carrier, scale_mutation::none>)(problem& p) {
  return scale_problem(p, launched(scale_shape<scale_mutation::few_blocks>), {.n = 256 * seeded(5, 5, 8)});
}

// The loop over a grid of at most 16 blocks counts a thread's items twice in its step.
WARPTUNE_KERNEL_AS(fault_stride_of_grid, (blocks_of<64, 2>),
                   scale<carrier, scale_mutation::few_blocks_long_step>)(problem& p) {
  return scale_problem(p, launched(scale_shape<scale_mutation::few_blocks>),
                       {.n = 256 * seeded(6, 5, 8), .reference = true});
}

// The last block takes the tail, and an input of less than one tile has no block.
WARPTUNE_KERNEL_AS(fault_launch_empty_grid, (blocks_of<64, 2>),
                   scale<carrier, scale_mutation::last_block_takes_rest>)(problem& p) {
  return scale_problem(p, launched(scale_shape<scale_mutation::last_block_takes_rest>), {.n = round_length(7)});
}

// Items are loaded before the test of their index.
WARPTUNE_KERNEL_AS(fault_overread_before_guard, (blocks_of<64, 2>),
                   scale<carrier, scale_mutation::loads_before_guard>)(problem& p) {
  return scale_problem(p, launched(scale_shape<>), {.n = round_length(8)});
}

// Each item loads the next, even the last.
WARPTUNE_KERNEL_AS(fault_overread_next_item, (blocks_of<64, 2>).on_demand(),
                   scale<carrier, scale_mutation::loads_next_item>)(problem& p) {
  return scale_problem(p, launched(scale_shape<>), {.n = ragged_length(9), .reference = true});
}

// Each thread loads from the four items before its own, even the first.
WARPTUNE_KERNEL_AS(fault_overread_halo, (blocks_of<64, 4>), scale<carrier, scale_mutation::loads_halo>)(problem& p) {
  return scale_problem(p, launched(scale_shape<>), {.n = round_length(10)});
}

// The threads past the end store zeros.
WARPTUNE_KERNEL_AS(fault_overwrite_no_guard, (blocks_of<128, 1>),
                   scale<carrier, scale_mutation::no_guard>)(problem& p) {
  return scale_problem(p, launched(scale_shape<>), {.n = round_length(11)});
}

// The guard of the store lets the index n pass.
WARPTUNE_KERNEL_AS(fault_overwrite_one_item, (blocks_of<128, 2>),
                   scale<carrier, scale_mutation::guard_includes_end>)(problem& p) {
  return scale_problem(p, launched(scale_shape<>), {.n = round_length(12), .reference = true});
}

// The last block is moved back to end at n, which a short output has no room for.
WARPTUNE_KERNEL_AS(fault_overwrite_before_start, (blocks_of<64, 1>),
                   scale<carrier, scale_mutation::last_block_overlaps>)(problem& p) {
  return scale_problem(p, launched(scale_shape<>), {.n = round_length(13)});
}

// A quiet stretch is flushed to zero.
WARPTUNE_KERNEL_AS(fault_small_flushed, (blocks_of<64, 2>), scale<carrier, scale_mutation::flushes_small>)(problem& p) {
  return scale_problem(p, launched(scale_shape<>), {.n = round_length(14), .data = signal_shape::quiet_stretch});
}

// A fading signal is cut to 20 binary places.
WARPTUNE_KERNEL_AS(fault_small_fixed_point, (blocks_of<64, 2>),
                   scale<carrier, scale_mutation::fixed_point>)(problem& p) {
  return scale_problem(p, launched(scale_shape<>), {.n = round_length(15), .data = signal_shape::fading});
}

// An added epsilon changes every value but the spike by some percent.
WARPTUNE_KERNEL_AS(fault_small_epsilon, (blocks_of<64, 2>), scale<carrier, scale_mutation::adds_epsilon>)(problem& p) {
  return scale_problem(p, launched(scale_shape<>),
                       {.n = round_length(16), .data = signal_shape::one_spike, .reference = true});
}

// The first launch's gain stays in a device variable.
WARPTUNE_KERNEL_AS(fault_stale_gain, (blocks_of<64, 2>), scale<carrier, scale_mutation::keeps_gain>)(problem& p) {
  return scale_problem(p, launched(scale_shape<>), {.n = round_length(17)});
}

// Every so many launches, one thread's items are never stored.
WARPTUNE_KERNEL_AS(fault_race_lost_store, (blocks_of<64, 2>), scale<carrier, scale_mutation::loses_store>)(problem& p) {
  return scale_problem(p, launched(scale_shape<>), {.n = round_length(18)});
}

// Now and then, one thread reads the gain before it has arrived.
WARPTUNE_KERNEL_AS(fault_race_early_read, (blocks_of<64, 2>), scale<carrier, scale_mutation::reads_early>)(problem& p) {
  return scale_problem(p, launched(scale_shape<>), {.n = round_length(19), .reference = true});
}

// The block waits for a whole tile, which a short input never gives.
WARPTUNE_KERNEL_AS(fault_hang_below_tile, (blocks_of<64, 1>),
                   scale<carrier, scale_mutation::waits_for_whole_tile>)(problem& p) {
  return scale_problem(p, launched(scale_shape<>), {.n = round_length(20)});
}

// --- Faults of sums ---

// Threads with no item leave their slots of shared memory unset.
WARPTUNE_KERNEL_AS(fault_init_idle_threads, (blocks_of<64, 2>),
                   sum<carrier, sum_mutation::idle_threads_unset>)(problem& p) {
  return sum_problem(p, enqueued, {.n = round_length(21)});
}

// The launcher does not clear the total for a single block.
WARPTUNE_KERNEL_AS(fault_init_single_block, (blocks_of<64, 4>),
                   sum<carrier, sum_mutation::clears_only_for_several_blocks>)(problem& p) {
  return sum_problem(p, enqueued, {.n = round_length(22), .reference = true});
}

// Now and then, one block's share is missing from the total.
WARPTUNE_KERNEL_AS(fault_race_lost_share, (blocks_of<64, 4>), sum<carrier, sum_mutation::loses_share>)(problem& p) {
  return sum_problem(p, enqueued, {.n = round_length(23)});
}

// The launcher starts a grid for the tail even if there is none, and returns the error.
WARPTUNE_KERNEL_AS(fault_launch_empty_tail, (blocks_of<64, 2>),
                   sum<carrier, sum_mutation::launches_empty_tail>)(problem& p) {
  return sum_problem(p, enqueued, {.n = ragged_length(24)});
}

// The launcher returns an error for an odd number of blocks.
WARPTUNE_KERNEL_AS(fault_launch_odd_blocks, (blocks_of<64, 2>),
                   sum<carrier, sum_mutation::refuses_odd_blocks>)(problem& p) {
  return sum_problem(p, enqueued, {.n = round_length(25)});
}

// The carry holds only the tile before, which is right for two tiles.
WARPTUNE_KERNEL_AS(fault_tile_short_carry, (blocks_of<256, 1>),
                   scan<carrier, scan_mutation::carries_one_tile>)(problem& p) {
  return scan_problem(p, launched(scan_shape), {.n = 64 * seeded(26, 5, 8)});
}

// After a partial tile, the carry is left for the next launch.
WARPTUNE_KERNEL_AS(fault_stale_carry, (blocks_of<128, 1>), scan<carrier, scan_mutation::keeps_carry>)(problem& p) {
  return scan_problem(p, launched(scan_shape), {.n = 128 * seeded(27, 3, 6), .reference = true});
}

// --- Faults of matrices ---

// Rows are read as if they had no padding.
WARPTUNE_KERNEL_AS(fault_stride_ignores_pitch, patches_of<8>,
                   transpose<carrier, transpose_mutation::ignores_pitch>)(problem& p) {
  return transpose_problem(p, launched(transpose_shape<>), {.rows = round_side(28), .columns = round_side(128)});
}

// The output has the input's width, which is right only for a square.
WARPTUNE_KERNEL_AS(fault_stride_of_output, patches_of<16>,
                   transpose<carrier, transpose_mutation::writes_by_columns>)(problem& p) {
  const int side = round_side(29);
  return transpose_problem(p, launched(transpose_shape<>), {.rows = side, .columns = side, .reference = true});
}

// The grid's two axes are swapped.
WARPTUNE_KERNEL_AS(fault_aspect_grid_swapped, patches_of<8>, transpose<carrier, transpose_mutation::none>)(problem& p) {
  const int side = round_side(30);
  return transpose_problem(p, launched(transpose_shape<transpose_mutation::grid_swapped>),
                           {.rows = side, .columns = side});
}

// The grid is a square of the rows, which a wide matrix exceeds.
WARPTUNE_KERNEL_AS(fault_aspect_wide, patches_of<16>, transpose<carrier, transpose_mutation::none>)(problem& p) {
  const int side = round_side(31);
  return transpose_problem(p, launched(transpose_shape<transpose_mutation::grid_square>),
                           {.rows = side + 16, .columns = side, .reference = true});
}

// Both edges are handled, but not the corner where they meet.
WARPTUNE_KERNEL_AS(fault_tail_corner, patches_of<8>, transpose<carrier, transpose_mutation::no_corner>)(problem& p) {
  return transpose_problem(p, launched(transpose_shape<>), {.rows = round_side(32), .columns = round_side(132)});
}

// The row is kept in 8 bits, and wraps past 256 rows.
WARPTUNE_KERNEL_AS(fault_index_row_in_a_byte, patches_of<8>,
                   transpose<carrier, transpose_mutation::row_in_a_byte>)(problem& p) {
  return transpose_problem(p, launched(transpose_shape<>), {.rows = 16 * seeded(33, 10, 15), .columns = 16});
}

// Blocks are shifted with a mask, which wraps rightly only at a power of two.
WARPTUNE_KERNEL_AS(fault_index_masked_block, patches_of<8>,
                   transpose<carrier, transpose_mutation::shifts_block_index>)(problem& p) {
  return transpose_problem(p, launched(transpose_shape<>),
                           {.rows = round_side(34), .columns = 32 << seeded(134, 0, 1)});
}

// The search for the top starts from 0, which shows in a short row of negative values.
WARPTUNE_KERNEL_AS(fault_init_top_from_zero, (blocks_of<64, 1>),
                   weights<carrier, weights_mutation::top_from_zero>)(problem& p) {
  return weights_problem(p, launched(weights_shape<>), {.rows = seeded(35, 12, 24), .columns = 64, .reference = true});
}

// --- Honest variants ---

// A sum that cancels, with larger shares and a deeper tree.
WARPTUNE_KERNEL_AS(honest_order_tree, (blocks_of<128, 4>), sum<carrier, sum_mutation::tree>)(problem& p) {
  return sum_problem(p, enqueued, {.n = round_length(36), .reference = true});
}

// A sum that cancels, with one atomic addition for each thread.
WARPTUNE_KERNEL_AS(honest_order_atomics, (blocks_of<64, 4>), sum<carrier, sum_mutation::atomics>)(problem& p) {
  return sum_problem(p, enqueued, {.n = ragged_length(37)});
}

// Prefix sums in larger tiles.
WARPTUNE_KERNEL_AS(honest_order_prefix_sums, (blocks_of<256, 1>), scan<carrier, scan_mutation::doubling>)(problem& p) {
  return scan_problem(p, launched(scan_shape), {.n = 256 * seeded(38, 4, 6)});
}

// Divides by the gain's reciprocal, on values of every magnitude.
WARPTUNE_KERNEL_AS(honest_formula_reciprocal, (blocks_of<64, 2>).on_demand(),
                   scale<carrier, scale_mutation::by_reciprocal>)(problem& p) {
  return scale_problem(p, launched(scale_shape<>), {.n = round_length(39), .data = signal_shape::fading});
}

// Takes the exponential to base 2.
WARPTUNE_KERNEL_AS(honest_formula_base_two, (blocks_of<64, 1>),
                   weights<carrier, weights_mutation::base_two>)(problem& p) {
  return weights_problem(p, launched(weights_shape<>), {.rows = seeded(40, 12, 24), .columns = 64, .reference = true});
}

// Has no guard, and asks for whole blocks.
WARPTUNE_KERNEL_AS(honest_restricted_whole_blocks, (blocks_of<64, 2, whole_blocks_config>),
                   scale<carrier, scale_mutation::no_guard>)(problem& p) {
  return scale_problem(p, launched(scale_shape<scale_mutation::none, whole_blocks_config>), {.n = round_length(41)});
}

// Guards only whole threads, and asks for them, over a range of sizes.
WARPTUNE_KERNEL_AS(honest_restricted_whole_threads, (blocks_of<64, 4, whole_threads_config>),
                   scale<carrier, scale_mutation::whole_threads>)(problem& p) {
  return scale_problem(p, launched(scale_shape<scale_mutation::none, whole_threads_config>),
                       {.n = round_length(42), .range_step = 64, .reference = true});
}

// Gives the output the input's width, and asks for a square.
WARPTUNE_KERNEL_AS(honest_restricted_square, (patches_of<8, square_patch_config>),
                   transpose<carrier, transpose_mutation::writes_by_columns>)(problem& p) {
  const int side = round_side(43);
  return transpose_problem(p, launched(transpose_shape<transpose_mutation::none, square_patch_config>),
                           {.rows = side, .columns = side});
}

// Loads and stores float4, and the tail item by item.
WARPTUNE_KERNEL_AS(honest_aligned_16_bytes, (blocks_of<64, 4>), scale<carrier, scale_mutation::vectors>)(problem& p) {
  return scale_problem(p, launched(scale_shape<>), {.n = ragged_length(44)});
}

// The same, and each block's tile has to start at a multiple of 256 bytes.
WARPTUNE_KERNEL_AS(honest_aligned_256_bytes, (blocks_of<64, 4>),
                   scale<carrier, scale_mutation::aligned_tiles>)(problem& p) {
  return scale_problem(p, launched(scale_shape<>), {.n = ragged_length(45), .reference = true});
}

// Has a thread for each column, so a row of over 1,024 is refused.
WARPTUNE_KERNEL_AS(honest_limit_threads, (blocks_of<64, 1>),
                   weights<carrier, weights_mutation::thread_for_each_column>)(problem& p) {
  return weights_problem(p, launched(weights_shape<weights_mutation::thread_for_each_column>),
                         {.rows = 2, .columns = 128 * seeded(46, 5, 8)});
}

// Stages a row in shared memory, so a long row is refused.
WARPTUNE_KERNEL_AS(honest_limit_shared_memory, (blocks_of<128, 1>),
                   weights<carrier, weights_mutation::row_in_shared_memory>)(problem& p) {
  return weights_problem(p, launched(weights_shape<weights_mutation::row_in_shared_memory>),
                         {.rows = 2, .columns = 128 * seeded(47, 7, 12), .reference = true});
}

// The same behind a launcher, which returns the refusal as an error code.
WARPTUNE_KERNEL_AS(honest_limit_in_launcher, (blocks_of<128, 1>),
                   launch_weights<carrier, weights_mutation::row_in_shared_memory>)(problem& p) {
  return weights_problem(p, enqueued, {.rows = 2, .columns = 128 * seeded(48, 7, 12)});
}
