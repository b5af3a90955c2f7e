#include <warptune/detail/occupancy/pictures.hpp>
#include <warptune/detail/occupancy/targets.hpp>
#include <warptune/detail/support/random.hpp>
#include <warptune/detail/support/units.hpp>
#include <warptune/occupancy.hpp>

#if __has_include(<cuda_occupancy.h>)
#include <cuda.h>
#include <cuda_occupancy.h>
#endif

#include "../support/scratch.hpp"

using warptune::architecture;
using warptune::kernel_needs;
using warptune::occupancy_of;

static_assert(occupancy_of(86, {.block = 256, .registers = 64}).blocks_per_sm == 4);
static_assert(occupancy_of(120, {.block = 32, .registers = 16, .barriers = 2}).blocks_per_sm == 12);
static_assert(warptune::is_register_cliff(86, 128, 56) && !warptune::is_register_cliff(86, 256, 56));

namespace {

/// Half of the values lie on or beside an edge of a limit or of an allocation unit.
kernel_needs random_needs(random_source& random, const architecture& arch) {
  const auto value = [&](std::int64_t most, std::int64_t unit) {
    const auto any = static_cast<std::int64_t>(random.below(static_cast<std::uint64_t>(most + 1)));
    return random.below(2) == 0
               ? any
               : std::max<std::int64_t>(0, any / unit * unit + static_cast<std::int64_t>(random.below(3)) - 1);
  };
  const std::int64_t shared_edges[] = {0,
                                       0,
                                       1024,
                                       49152,
                                       arch.shared_bytes_per_block(),
                                       arch.shared_bytes_per_sm / (1 + value(31, 1)) - arch.reserved_shared_bytes};
  kernel_needs needs{static_cast<int>(std::max<std::int64_t>(1, value(random.below(2) == 0 ? 1100 : 256, 32))),
                     static_cast<int>(value(random.below(2) == 0 ? 270 : 72, 8))};
  const std::int64_t shared = std::max<std::int64_t>(
      0, random.below(3) == 0 ? value(arch.shared_bytes_per_sm, 128) : shared_edges[random.below(6)] + value(2, 1) - 1);
  needs.static_shared_bytes = random.below(2) == 0 ? 0 : value(shared, 128) % (shared + 1);
  needs.dynamic_shared_bytes = shared - needs.static_shared_bytes;
  needs.barriers = static_cast<int>(random.below(3) == 0 ? random.below(17) : random.below(2));
  needs.carveout_percent = random.below(4) == 0 ? static_cast<int>(random.below(101)) : 100;
  return needs;
}

std::string needs_text(const architecture& arch, const kernel_needs& needs) {
  return fmt::format("sm_{} {} {} {} {} {} {}", arch.number, needs.block, needs.registers, needs.static_shared_bytes,
                     needs.dynamic_shared_bytes, needs.barriers, needs.carveout_percent);
}

std::string advice_text(const kernel_needs& needs, double target) {
  std::vector<std::string> texts;
  for (const change& each : advise(known_architecture(86), needs, target)) texts.push_back(each.text);
  return joined(texts, "; ");
}

}  // namespace

#if __has_include(<cuda_occupancy.h>)
TEST_CASE("the calculator agrees with cuda_occupancy.h on 100,000 cases for each architecture") {
  random_source random(1);
  int launchable = 0;
  int known = 0;
  for (const architecture& arch : warptune::architectures) {
    if (CUDA_VERSION < 13000 && arch.number > 90) continue;  // that toolkit's header may not know it
    if (CUDA_VERSION < 13050 && arch.number == 107) continue;
    ++known;
    cudaOccDeviceProp device;
    std::tie(device.computeMajor, device.computeMinor, device.numSms, device.warpSize) =
        std::tuple(arch.number / 10, arch.number % 10, 1, 32);
    std::tie(device.maxThreadsPerBlock, device.maxThreadsPerMultiprocessor) = std::tuple(1024, arch.threads_per_sm);
    device.regsPerBlock = device.regsPerMultiprocessor = 65536;
    device.sharedMemPerBlock = 49152;
    device.sharedMemPerMultiprocessor = static_cast<std::size_t>(arch.shared_bytes_per_sm);
    device.sharedMemPerBlockOptin = static_cast<std::size_t>(arch.shared_bytes_per_block());
    device.reservedSharedMemPerBlock = static_cast<std::size_t>(arch.reserved_shared_bytes);
    for (int trial = 0; trial < 100'000; ++trial) {
      const kernel_needs needs = random_needs(random, arch);
      cudaOccFuncAttributes function;
      function.maxThreadsPerBlock = 1024;
      function.numRegs = needs.registers;
      function.sharedSizeBytes = static_cast<std::size_t>(needs.static_shared_bytes);
      function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
      function.maxDynamicSharedSizeBytes = static_cast<std::size_t>(needs.dynamic_shared_bytes);
      function.numBlockBarriers = needs.barriers;
      cudaOccDeviceState state;
      state.carveoutConfig = needs.carveout_percent;
      cudaOccResult theirs{};
      const cudaOccError code = cudaOccMaxActiveBlocksPerMultiprocessor(
          &theirs, &device, &function, &state, needs.block, function.maxDynamicSharedSizeBytes);
      const warptune::occupancy ours = occupancy_of(arch, needs);
      const warptune::block_limits& all = ours.limits;
      const bool barriers = arch.number < 90 || needs.barriers == 0 || all.barriers == theirs.blockLimitBarriers;
      if (code != CUDA_OCC_SUCCESS || !barriers ||
          std::tie(ours.blocks_per_sm, all.warps, all.registers, all.shared_memory, all.blocks) !=
              std::tie(theirs.activeBlocksPerMultiprocessor, theirs.blockLimitWarps, theirs.blockLimitRegs,
                       theirs.blockLimitSharedMem, theirs.blockLimitBlocks)) {
        FAIL(needs_text(arch, needs) << ": " << ours.blocks_per_sm << " against "
                                     << theirs.activeBlocksPerMultiprocessor);
      }
      launchable += ours.blocks_per_sm > 0 ? 1 : 0;
    }
  }
  CHECK((launchable > 50'000 * known && launchable < 92'000 * known));
}
#endif

TEST_CASE("every piece of advice reaches its target once applied, and asks no more than it must") {
  random_source random(2);
  for (int trial = 0; trial < 6000; ++trial) {
    const architecture& arch = warptune::architectures[random.below(std::size(warptune::architectures))];
    const kernel_needs needs = random_needs(random, arch);
    const double target = random.below(2) == 0 ? 25.0 * static_cast<double>(random.below(5)) : 100 * random.unit();
    const auto reaches = [&](const kernel_needs& each) { return meets(occupancy_of(arch, each).percent, target); };
    const std::vector<change> changes = advise(arch, needs, target);
    bool sound = changes.empty() == reaches(needs) &&
                 launch_refusal(arch, needs).empty() == (occupancy_of(arch, needs).blocks_per_sm > 0);
    for (const change& each : changes) {
      kernel_needs more_registers = each.after;
      kernel_needs more_memory = each.after;
      ++more_registers.registers;
      ++more_memory.dynamic_shared_bytes;
      sound = sound && reaches(each.after) &&
              (each.after.registers == std::min(needs.registers, 255) || !reaches(more_registers)) &&
              (each.after.shared_bytes() == needs.shared_bytes() || !reaches(more_memory));
    }
    if (!sound) FAIL(needs_text(arch, needs) << " for " << target);
  }
  CHECK_THAT(advice_text({128, 64}, 75), mentions("at most 56 registers (now 64) gives 75%"));
  CHECK_THAT(advice_text({256, 32, 21'504}, 75),
             mentions("2,048 fewer bytes of shared memory") && mentions("a block of 288 (now 256) gives 75%"));
  CHECK(advice_text({1024, 32}, 100) == "a block of 768 (now 1024) gives 100%");
  CHECK(advice_text({256, 64}, 66.7).empty());
}

TEST_CASE("the room before a cliff is exactly what keeps the blocks") {
  random_source random(3);
  for (int trial = 0; trial < 3000; ++trial) {
    const architecture& arch = warptune::architectures[random.below(std::size(warptune::architectures))];
    kernel_needs needs = random_needs(random, arch);
    needs.carveout_percent = 100;
    const int blocks = occupancy_of(arch, needs).blocks_per_sm;
    if (blocks == 0) continue;
    const allowance most = allowance_for(arch, needs, blocks);
    const auto with = [&](int registers, std::int64_t bytes) {
      return occupancy_of(arch, {needs.block, registers, 0, bytes, needs.barriers}).blocks_per_sm;
    };
    const bool tight = with(most.registers, most.shared_bytes) == blocks &&
                       with(most.registers, most.shared_bytes + 1) < blocks &&
                       (most.registers == 255 || with(most.registers + 1, most.shared_bytes) < blocks);
    if (!tight) FAIL(needs_text(arch, needs));
  }
  CHECK(launch_refusal(known_architecture(86), {1024, 72, 0, 200'000}) ==
        "needs 72 registers per thread, and the limit is 64 in a block of 1024; needs 200000 bytes of shared memory, "
        "and the limit is 101376");
}

TEST_CASE("register cliffs are all the caps at which some block size loses occupancy") {
  for (const architecture& arch : warptune::architectures) {
    const auto listed = warptune::register_cliffs(arch.number);
    std::vector<std::int64_t> expected;
    for (int cap = 1; cap <= 255; ++cap) {
      bool cliff = false;
      for (int block = 32; block <= 1024; block += 32)
        cliff = cliff || warptune::is_register_cliff(arch.number, block, cap);
      if (cliff) expected.push_back(cap);
    }
    CHECK(std::vector<std::int64_t>(listed.values, listed.values + listed.size()) == expected);
  }
}

TEST_CASE("waves, the tail, the opt-in and the carve-out") {
  const warptune::occupancy four = occupancy_of(86, {256, 64, 4096});
  const warptune::waves all = warptune::waves_of(four, 10, 100);
  CHECK(all.count == 2.5);
  CHECK(all.tail_blocks == 20);
  CHECK(all.efficiency_percent == Approx(250.0 / 3));
  CHECK(four.carveout_bytes == 32 * 1024);
  CHECK_FALSE(occupancy_of(86, {256, 64, 1024, 48'128}).needs_opt_in);
  CHECK(occupancy_of(86, {256, 64, 1024, 48'129}).needs_opt_in);
  CHECK(occupancy_of(86, {256, 64, INT64_MAX, INT64_MAX}).blocks_per_sm == 0);
}

TEST_CASE("architectures and sizes read as people type them") {
  for (const char* each : {"sm_86", "SM86", "86", "8.6", " compute_86 ", "RTX 3090", "3090", "NVIDIA RTX A6000", "a10"})
    CHECK(parse_target(each).name() == "sm_86");
  CHECK(parse_target("sm_90a").name() == "sm_90a");
  CHECK(parse_target("12.0").name() == "sm_120");
  CHECK(parse_target("NVIDIA A100-PCIE-40GB").sms == 108);
  CHECK(parse_target("h100 pcie").sms == 114);
  CHECK(parse_target("rtx2080ti").sms == 68);
  CHECK(parse_target("RTX 3080 Ti").sms == 0);
  for (const char* each : {"", "sm_", "sm_61", "sm_86a", "-86", "860", "A1000", "banana"})
    CHECK_THROWS_WITH(parse_target(each), mentions("choose from sm_70"));
  for (const char* each : {"4GB", "4 gb", "4G", "4GiB"}) CHECK(parse_bytes(each, "") == std::int64_t{4} << 30U);
  for (const char* each : {"-1", "lots", "1.5", "1e30", "nan"}) CHECK_THROWS(parse_bytes(each, ""));
}

TEST_CASE("a picture marks the kernel's point on each curve") {
  const std::vector<curve> curves = curves_of(known_architecture(86), {256, 64, 20'480});
  CHECK(curves[1].at(64) == Approx(200.0 / 3));
  CHECK(curves[1].at(65) == 50);
  CHECK(curves[2].at(24'577) == 50);
  CHECK_THAT(terminal_picture(curves[1]), mentions("  75% ┤▃▃▃▃▃▃▃▃▃▃▃▃▃▃▃▃●\n"));
  CHECK_THAT(svg_picture(known_architecture(86), {256, 64, 20'480}, 75),
             mentions("<circle cx=\"119.5\" cy=\"116.7\"") && mentions("class=\"target\""));
}
