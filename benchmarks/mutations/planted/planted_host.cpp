// The mutation benchmark's planted host cases, each with a slow default config and one fast challenger.
#include <warptune/warptune.hpp>

#include "../seed.hpp"
#include "host_matrices.hpp"
#include "host_scale.hpp"
#include "host_sums.hpp"
#include "problems.hpp"

using warptune::problem;

/// The default config, and a challenger with this tile.
template <int Tile, class Config = host_config>
constexpr auto tiles_of = warptune::space(warptune::param("tile", &Config::tile, {default_tile, Tile}),
                                          warptune::param("repeats", &Config::repeats, {default_repeats, 1}))
                              .where([](Config c) { return (c.tile == Tile) == (c.repeats == 1); });

constexpr auto called = [](problem& p, auto... arguments) { return p.call(arguments...); };

/// An even number of whole tiles, for every tile up to 512.
static int round_length(unsigned salt) { return 1024 * seeded(salt, 4, 16); }
/// An odd length, with a tail of 5 to 31 items for every tile from 32 on.
static int ragged_length(unsigned salt) { return round_length(salt) + 2 * seeded(salt + 200, 2, 15) + 1; }
static int round_side(unsigned salt) { return 32 * seeded(salt, 1, 3); }

// --- Faults of y = gain * x ---

// The items after the last whole tile are left out.
WARPTUNE_KERNEL_AS(fault_tail_dropped, tiles_of<64>, scale<config, scale_mutation::no_tail>)(problem& p) {
  return scale_problem(p, called, {.n = round_length(1)});
}

// A tail of a single item is taken for none.
WARPTUNE_KERNEL_AS(fault_tail_of_one_item, tiles_of<128>, scale<config, scale_mutation::tail_needs_two>)(problem& p) {
  return scale_problem(p, called, {.n = round_length(2), .reference = true});
}

// The tail is handled as half a tile, so a longer one is cut short.
WARPTUNE_KERNEL_AS(fault_tail_over_half, tiles_of<512>, scale<config, scale_mutation::tail_up_to_half>)(problem& p) {
  return scale_problem(p, called, {.n = round_length(3)});
}

// valid() asks for a multiple of 4, but the code needs a multiple of the tile.
WARPTUNE_KERNEL_AS(fault_tail_despite_valid, (tiles_of<256, quads_config>),
                   scale<config, scale_mutation::no_tail>)(problem& p) {
  return scale_problem(p, called, {.n = round_length(4)});
}

// A table of round sizes, whose config loses a tail of one item.
WARPTUNE_KERNEL_AS(fault_tail_in_table, tiles_of<32>, scale<config, scale_mutation::tail_needs_two>)(problem& p) {
  return scale_problem(p, called, {.n = round_length(5), .range_step = 256});
}

// Tiles are taken two at a time, so the last of an odd number is left out.
WARPTUNE_KERNEL_AS(fault_tile_odd_count, tiles_of<256>, scale<config, scale_mutation::tiles_in_pairs>)(problem& p) {
  return scale_problem(p, called, {.n = round_length(6)});
}

// The last tile's length is n % tile, which is 0 when that tile is full.
WARPTUNE_KERNEL_AS(fault_tile_last_is_full, tiles_of<128>.on_demand(),
                   scale<config, scale_mutation::last_tile_by_remainder>)(problem& p) {
  return scale_problem(p, called, {.n = ragged_length(7), .reference = true});
}

// A tile's offset is kept in 16 bits, and wraps past 65,536 items.
WARPTUNE_KERNEL_AS(fault_index_of_16_bits, tiles_of<64>, scale<config, scale_mutation::short_offsets>)(problem& p) {
  return scale_problem(p, called, {.n = 1024 * seeded(8, 36, 48)});
}

// The tail is loaded as a whole tile, and the surplus is dropped.
WARPTUNE_KERNEL_AS(fault_overread_whole_last_tile, tiles_of<64>,
                   scale<config, scale_mutation::tail_loads_whole_tile>)(problem& p) {
  return scale_problem(p, called, {.n = round_length(9)});
}

// Each whole tile loads the start of the next, even if there is none.
WARPTUNE_KERNEL_AS(fault_overread_next_tile, tiles_of<128>,
                   scale<config, scale_mutation::loads_next_tile>)(problem& p) {
  return scale_problem(p, called, {.n = ragged_length(10), .reference = true});
}

// The tail is loaded as the last tile's worth of items, which a short input lacks.
WARPTUNE_KERNEL_AS(fault_overread_before_start, tiles_of<32>,
                   scale<config, scale_mutation::tail_loads_backwards>)(problem& p) {
  return scale_problem(p, called, {.n = round_length(11)});
}

// The last tile is cleared in full before its items are written.
WARPTUNE_KERNEL_AS(fault_overwrite_padding, tiles_of<32>, scale<config, scale_mutation::tail_pads>)(problem& p) {
  return scale_problem(p, called, {.n = round_length(12)});
}

// The last tile is moved back to end at n, which a short output has no room for.
WARPTUNE_KERNEL_AS(fault_overwrite_before_start, tiles_of<64>,
                   scale<config, scale_mutation::tail_overlaps>)(problem& p) {
  return scale_problem(p, called, {.n = round_length(13), .reference = true});
}

// The tail's loop runs once even if there is no tail.
WARPTUNE_KERNEL_AS(fault_overwrite_one_item, tiles_of<64>, scale<config, scale_mutation::tail_runs_once>)(problem& p) {
  return scale_problem(p, called, {.n = ragged_length(14)});
}

// The end of a fading signal is flushed to zero.
WARPTUNE_KERNEL_AS(fault_small_flushed, tiles_of<64>, scale<config, scale_mutation::flushes_small>)(problem& p) {
  return scale_problem(p, called, {.n = round_length(15), .data = signal_shape::fading});
}

// A fading signal is cut to 20 binary places.
WARPTUNE_KERNEL_AS(fault_small_fixed_point, tiles_of<64>, scale<config, scale_mutation::fixed_point>)(problem& p) {
  return scale_problem(p, called, {.n = round_length(16), .data = signal_shape::fading, .reference = true});
}

// An added epsilon is as large as the values of a quiet stretch.
WARPTUNE_KERNEL_AS(fault_small_epsilon, tiles_of<128>, scale<config, scale_mutation::adds_epsilon>)(problem& p) {
  return scale_problem(p, called, {.n = round_length(17), .data = signal_shape::quiet_stretch});
}

// Every tile but the one with the spike is taken for silence.
WARPTUNE_KERNEL_AS(fault_small_tiles_skipped, tiles_of<64>,
                   scale<config, scale_mutation::skips_quiet_tiles>)(problem& p) {
  return scale_problem(p, called, {.n = round_length(18), .data = signal_shape::one_spike, .reference = true});
}

// The gain is read in the first call only.
WARPTUNE_KERNEL_AS(fault_stale_gain, tiles_of<64>, scale<config, scale_mutation::keeps_gain>)(problem& p) {
  return scale_problem(p, called, {.n = round_length(19), .reference = true});
}

// The result is cached under the input's address and length.
WARPTUNE_KERNEL_AS(fault_stale_result, tiles_of<64>, scale<config, scale_mutation::keeps_result>)(problem& p) {
  return scale_problem(p, called, {.n = round_length(20)});
}

// The first call's number of tiles limits every later call.
WARPTUNE_KERNEL_AS(fault_stale_tile_count, tiles_of<64>, scale<config, scale_mutation::keeps_tile_count>)(problem& p) {
  return scale_problem(p, called, {.n = round_length(21)});
}

// Every so many calls, one tile is never stored.
WARPTUNE_KERNEL_AS(fault_race_lost_store, tiles_of<64>, scale<config, scale_mutation::loses_store>)(problem& p) {
  return scale_problem(p, called, {.n = round_length(22)});
}

// Now and then, one item is computed before its input has arrived.
WARPTUNE_KERNEL_AS(fault_race_early_read, tiles_of<64>, scale<config, scale_mutation::reads_early>)(problem& p) {
  return scale_problem(p, called, {.n = round_length(23), .reference = true});
}

// An input of less than one tile ends in an exception.
WARPTUNE_KERNEL_AS(fault_launch_throws, tiles_of<16>, scale<config, scale_mutation::throws_when_short>)(problem& p) {
  return scale_problem(p, called, {.n = round_length(24)});
}

// The last task takes the tail, and an input of less than one tile has no task.
WARPTUNE_KERNEL_AS(fault_launch_no_task, tiles_of<256>, scale<config, scale_mutation::tail_in_last_task>)(problem& p) {
  return scale_problem(p, called, {.n = round_length(25)});
}

// The loop steps by n / 16, which is 0 for a short input.
WARPTUNE_KERNEL_AS(fault_hang_empty_shares, tiles_of<16>, scale<config, scale_mutation::equal_shares>)(problem& p) {
  return scale_problem(p, called, {.n = round_length(26)});
}

// --- Faults of sums ---

// Items are added in pairs, so the last of an odd number is lost.
WARPTUNE_KERNEL_AS(fault_tail_odd_item, tiles_of<64>, sum<config, sum_mutation::items_in_pairs>)(problem& p) {
  return sum_problem(p, called, {.n = round_length(27), .reference = true});
}

// The tree loses shares unless their number is a power of two.
WARPTUNE_KERNEL_AS(fault_tile_tree_of_halves, tiles_of<128>, sum<config, sum_mutation::tree_of_halves>)(problem& p) {
  return sum_problem(p, called, {.n = 2048 << seeded(28, 0, 3)});
}

// With a single tile, the total is added to and never cleared.
WARPTUNE_KERNEL_AS(fault_init_single_share, tiles_of<256>, sum<config, sum_mutation::clears_late>)(problem& p) {
  return sum_problem(p, called, {.n = round_length(29)});
}

// Now and then, one tile's share is missing from the total.
WARPTUNE_KERNEL_AS(fault_race_lost_share, tiles_of<256>, sum<config, sum_mutation::loses_share>)(problem& p) {
  return sum_problem(p, called, {.n = round_length(30)});
}

// There is room for the carries of 64 tiles, and then the sums start again.
WARPTUNE_KERNEL_AS(fault_tile_few_carries, tiles_of<128>, scan<config, scan_mutation::few_carries>)(problem& p) {
  return scan_problem(p, called, {.n = 1024 * seeded(31, 5, 8)});
}

// After a partial tile, the carry is left for the next call.
WARPTUNE_KERNEL_AS(fault_stale_carry, tiles_of<64>, scan<config, scan_mutation::keeps_carry>)(problem& p) {
  return scan_problem(p, called, {.n = round_length(32)});
}

// Every so many calls, the last tile goes on without its carry.
WARPTUNE_KERNEL_AS(fault_race_early_carry, tiles_of<64>, scan<config, scan_mutation::carries_early>)(problem& p) {
  return scan_problem(p, called, {.n = round_length(33)});
}

// --- Faults of matrices ---

// Rows are read as if they had no padding.
WARPTUNE_KERNEL_AS(fault_stride_ignores_pitch, tiles_of<16>,
                   transpose<config, transpose_mutation::ignores_pitch>)(problem& p) {
  return transpose_problem(p, called, {.rows = round_side(34), .columns = round_side(134)});
}

// The output has the input's width, which is right only for a square.
WARPTUNE_KERNEL_AS(fault_stride_of_output, tiles_of<16>,
                   transpose<config, transpose_mutation::writes_by_columns>)(problem& p) {
  const int side = round_side(35);
  return transpose_problem(p, called, {.rows = side, .columns = side, .reference = true});
}

// No more rows are visited than there are columns.
WARPTUNE_KERNEL_AS(fault_aspect_tall, tiles_of<16>,
                   transpose<config, transpose_mutation::rows_up_to_columns>)(problem& p) {
  const int side = round_side(36);
  return transpose_problem(p, called, {.rows = side, .columns = side + 32});
}

// The path for matrices that are 8 times as wide as high stops a row early.
WARPTUNE_KERNEL_AS(fault_aspect_flat, tiles_of<32>, transpose<config, transpose_mutation::flat_path>)(problem& p) {
  const int side = round_side(37);
  return transpose_problem(p, called, {.rows = side, .columns = side});
}

// A single column is copied as it lies, with its padding.
WARPTUNE_KERNEL_AS(fault_aspect_single_column, tiles_of<16>.on_demand(),
                   transpose<config, transpose_mutation::column_as_copy>)(problem& p) {
  return transpose_problem(p, called, {.rows = round_side(38), .columns = round_side(138)});
}

// Both edges are handled, but not the corner where they meet.
WARPTUNE_KERNEL_AS(fault_tail_corner, tiles_of<16>, transpose<config, transpose_mutation::no_corner>)(problem& p) {
  return transpose_problem(p, called, {.rows = round_side(39), .columns = round_side(139), .reference = true});
}

// A tile's number is divided by the tiles down instead of those across.
WARPTUNE_KERNEL_AS(fault_index_of_tile, tiles_of<16>,
                   transpose<config, transpose_mutation::divides_by_tiles_down>)(problem& p) {
  const int side = round_side(40);
  return transpose_problem(p, called, {.rows = side, .columns = side});
}

// A tile's first row is kept in 8 bits, and wraps past 256 rows.
WARPTUNE_KERNEL_AS(fault_index_row_in_a_byte, tiles_of<16>,
                   transpose<config, transpose_mutation::row_in_a_byte>)(problem& p) {
  return transpose_problem(p, called, {.rows = 16 * seeded(41, 10, 16), .columns = 32});
}

// Tiles are loaded in full, also below the last row.
WARPTUNE_KERNEL_AS(fault_overread_rows_below, tiles_of<16>,
                   transpose<config, transpose_mutation::loads_whole_tile>)(problem& p) {
  return transpose_problem(p, called, {.rows = round_side(42), .columns = round_side(142)});
}

// The search for the top starts from 0, which shows in a short row of negative values.
WARPTUNE_KERNEL_AS(fault_init_top_from_zero, tiles_of<16>,
                   weights<config, weights_mutation::top_from_zero>)(problem& p) {
  return weights_problem(p, called, {.rows = round_side(43), .columns = round_side(143), .reference = true});
}

// Only a row's first tile is searched for its top.
WARPTUNE_KERNEL_AS(fault_tile_top_of_first, tiles_of<128>,
                   weights<config, weights_mutation::top_of_first_tile>)(problem& p) {
  return weights_problem(p, called, {.rows = round_side(44), .columns = 16 * seeded(144, 5, 8)});
}

// The rows of b are taken to be k long instead of n.
WARPTUNE_KERNEL_AS(fault_stride_of_b, tiles_of<16>, product<config, product_mutation::b_by_depth>)(problem& p) {
  const int side = round_side(45);
  return product_problem(p, called, {.rows = 16, .columns = side, .depth = side});
}

// The rows of a are taken to be m long instead of k.
WARPTUNE_KERNEL_AS(fault_stride_of_a, tiles_of<16>, product<config, product_mutation::a_by_rows>)(problem& p) {
  const int side = round_side(46);
  return product_problem(p, called, {.rows = side, .columns = 16, .depth = side, .reference = true});
}

// The steps after the last whole panel are left out.
WARPTUNE_KERNEL_AS(fault_tail_of_depth, tiles_of<16>, product<config, product_mutation::whole_panels>)(problem& p) {
  return product_problem(p, called, {.rows = 16, .columns = 32, .depth = round_side(47)});
}

// The first whole panel clears the output, and a shallow product has none.
WARPTUNE_KERNEL_AS(fault_init_shallow, tiles_of<32>,
                   product<config, product_mutation::clears_in_whole_panel>)(problem& p) {
  return product_problem(p, called, {.rows = 16, .columns = 32, .depth = round_side(48)});
}

// Every panel clears the output, which is right while there is only one.
WARPTUNE_KERNEL_AS(fault_init_each_panel, tiles_of<128>,
                   product<config, product_mutation::clears_in_each_panel>)(problem& p) {
  return product_problem(p, called, {.rows = 16, .columns = 32, .depth = 16 * seeded(49, 5, 8), .reference = true});
}

// The packed copy of b is kept while b has the same address and length.
WARPTUNE_KERNEL_AS(fault_stale_packed_b, tiles_of<16>, product<config, product_mutation::keeps_packed_b>)(problem& p) {
  return product_problem(p, called, {.rows = 16, .columns = 32, .depth = round_side(50)});
}

// --- Honest variants ---

// A long sum that cancels, in 16 lanes.
WARPTUNE_KERNEL_AS(honest_order_lanes, tiles_of<16>, sum<config, sum_mutation::in_lanes>)(problem& p) {
  return sum_problem(p, called, {.n = 1024 * seeded(51, 32, 48)});
}

// A long sum that cancels, from its end.
WARPTUNE_KERNEL_AS(honest_order_backwards, tiles_of<16>, sum<config, sum_mutation::backwards>)(problem& p) {
  return sum_problem(p, called, {.n = 1024 * seeded(52, 32, 48)});
}

// A sum as a tree of the tiles' shares.
WARPTUNE_KERNEL_AS(honest_order_tree, tiles_of<128>, sum<config, sum_mutation::tree>)(problem& p) {
  return sum_problem(p, called, {.n = ragged_length(53), .reference = true});
}

// The same over a range of sizes, where some totals are near zero.
WARPTUNE_KERNEL_AS(honest_order_tree_table, tiles_of<64>, sum<config, sum_mutation::tree>)(problem& p) {
  return sum_problem(p, called, {.n = round_length(54), .range_step = 100});
}

// Long prefix sums, tile by tile with a carry.
WARPTUNE_KERNEL_AS(honest_order_prefix_sums, tiles_of<256>, scan<config, scan_mutation::by_tiles>)(problem& p) {
  return scan_problem(p, called, {.n = 1024 * seeded(55, 24, 32)});
}

// Shorter ones, against sums in double precision.
WARPTUNE_KERNEL_AS(honest_order_prefix_sums_exact, tiles_of<64>, scan<config, scan_mutation::by_tiles>)(problem& p) {
  return scan_problem(p, called, {.n = 256 * seeded(56, 4, 8), .reference = true});
}

// A deep product with few outputs, whose panels are summed apart.
WARPTUNE_KERNEL_AS(honest_order_deep_product, tiles_of<256>,
                   product<config, product_mutation::sums_panels_apart>)(problem& p) {
  return product_problem(p, called, {.rows = 4, .columns = 8, .depth = 1024 * seeded(57, 3, 4)});
}

// Divides by the gain's reciprocal, on values of every magnitude.
WARPTUNE_KERNEL_AS(honest_formula_reciprocal, tiles_of<64>, scale<config, scale_mutation::by_reciprocal>)(problem& p) {
  return scale_problem(p, called, {.n = round_length(58), .data = signal_shape::fading, .reference = true});
}

// Takes the exponential to base 2.
WARPTUNE_KERNEL_AS(honest_formula_base_two, tiles_of<16>.on_demand(),
                   weights<config, weights_mutation::base_two>)(problem& p) {
  return weights_problem(p, called, {.rows = round_side(59), .columns = round_side(159)});
}

// Divides two exponentials instead of subtracting the top.
WARPTUNE_KERNEL_AS(honest_formula_quotient, tiles_of<16>, weights<config, weights_mutation::quotient>)(problem& p) {
  return weights_problem(p, called, {.rows = round_side(60), .columns = round_side(160), .reference = true});
}

// Has no tail, and asks for whole tiles.
WARPTUNE_KERNEL_AS(honest_restricted_whole_tiles, (tiles_of<128, whole_tiles_config>),
                   scale<config, scale_mutation::no_tail>)(problem& p) {
  return scale_problem(p, called, {.n = round_length(61)});
}

// Moves its last tile back, and asks for at least one tile.
WARPTUNE_KERNEL_AS(honest_restricted_long_input, (tiles_of<64, long_input_config>),
                   scale<config, scale_mutation::tail_overlaps>)(problem& p) {
  return scale_problem(p, called, {.n = ragged_length(62), .reference = true});
}

// Has offsets of 16 bits, and asks for sizes that they reach.
WARPTUNE_KERNEL_AS(honest_restricted_short_input, (tiles_of<64, short_input_config>),
                   scale<config, scale_mutation::short_offsets>)(problem& p) {
  return scale_problem(p, called, {.n = 1024 * seeded(63, 36, 48)});
}

// Gives the output the input's width, and asks for a square.
WARPTUNE_KERNEL_AS(honest_restricted_square, (tiles_of<16, square_config>),
                   transpose<config, transpose_mutation::writes_by_columns>)(problem& p) {
  const int side = round_side(64);
  return transpose_problem(p, called, {.rows = side, .columns = side});
}

// Loads and stores aligned vectors of 16 bytes, and the tail item by item.
WARPTUNE_KERNEL_AS(honest_aligned_16_bytes, tiles_of<4>, scale<config, scale_mutation::aligned_tiles>)(problem& p) {
  return scale_problem(p, called, {.n = ragged_length(65)});
}

// The same with vectors of 64 bytes.
WARPTUNE_KERNEL_AS(honest_aligned_64_bytes, tiles_of<16>, scale<config, scale_mutation::aligned_tiles>)(problem& p) {
  return scale_problem(p, called, {.n = round_length(66), .reference = true});
}

// The same with vectors of 256 bytes.
WARPTUNE_KERNEL_AS(honest_aligned_256_bytes, tiles_of<64>, scale<config, scale_mutation::aligned_tiles>)(problem& p) {
  return scale_problem(p, called, {.n = ragged_length(67)});
}
