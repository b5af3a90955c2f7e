// Stands in for NVML, and for a profiler that listens to NVTX when NVTX_INJECTION64_PATH names this library.
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <bit>

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

int print_range(const char* name) { return std::fprintf(stderr, "NVTX range: %s\n", name); }

}  // namespace

extern "C" {

int nvmlInit_v2() { return 0; }

/// Knows only the first modelled device, whose UUID spells "model 1".
int nvmlDeviceGetHandleByUUID(const char* uuid, void** /*device*/) {
  return std::strcmp(uuid, "GPU-6d6f6465-6c20-3100-0000-000000000000") == 0 ? 0 : 6;
}

/// WARPTUNE_STAND_IN_CLOCKS holds the bits. The default is that of an idle GPU.
int nvmlDeviceGetCurrentClocksEventReasons(void* /*device*/, unsigned long long* reasons) {
  const char* bits = std::getenv("WARPTUNE_STAND_IN_CLOCKS");
  *reasons = bits != nullptr ? std::strtoull(bits, nullptr, 0) : 1;
  return 0;
}

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t export_table) {
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS))
      ->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size);
  *table[NVTX_CBID_CORE_RangePushA] = std::bit_cast<NvtxFunctionPointer>(&print_range);
  return 1;
}

}  // extern "C"
