#include "tests/driver/model/config.h"

#include <cuda.h>

#include <cstdlib>
#include <string>

#include "tests/driver/model/misuse.h"

namespace stand_in {
namespace {

// The value is a number for each GPU, with commas between them. The last one serves the remaining GPUs.
int number(const std::string& name, int otherwise, int gpu = 0) {
  const char* text = std::getenv(("STAND_IN_" + name).c_str());
  if (text == nullptr) return otherwise;
  for (;; --gpu) {
    char* end = nullptr;
    const auto value = static_cast<int>(std::strtol(text, &end, 10));
    expect(end != text && (*end == ',' || *end == '\0'), "STAND_IN_", name, " is not a list of numbers");
    if (gpu == 0 || *end == '\0') return value;
    text = end + 1;
  }
}

Card read_card(int gpu) {
  return {.architecture = number("ARCHITECTURE", STAND_IN_BUILT_ARCHITECTURE, gpu),
          .multiprocessors = number("MULTIPROCESSORS", 132, gpu),
          .resident_blocks = number("RESIDENT_BLOCKS", 32, gpu),
          .most_shared_bytes = number("SHARED_KIB", 227, gpu) << 10,
          .clock_khz = number("CLOCK_KHZ", 1'500'000, gpu),
          .f64_ratio = number("F64_RATIO", 2, gpu),
          .watchdog = number("WATCHDOG", 0, gpu) != 0,
          .concurrent_managed = number("CONCURRENT_MANAGED", 1, gpu) != 0,
          .compute_mode = number("COMPUTE_MODE", CU_COMPUTEMODE_DEFAULT, gpu),
          .context_error = number("CONTEXT_ERROR", CUDA_SUCCESS, gpu),
          .sticky_error = number("STICKY_ERROR", CUDA_SUCCESS, gpu),
          .memory_bytes = int64_t{number("MEMORY_MIB", 4096, gpu)} << 20};
}

Config read_config() {
  Config read{.driver_version = number("DRIVER_VERSION", 13'000),
              .peer_access = number("PEER_ACCESS", 1) != 0,
              .batched = number("BATCHED", 0) != 0,
              .journal = number("JOURNAL", 0) != 0,
              .compiles = number("COMPILES", 1) != 0,
              .most_left = number("MOST_LEFT", 100)};
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  const bool hidden = visible != nullptr && (*visible == '\0' || *visible == '-');
  for (int gpu = 0; !hidden && gpu < number("GPUS", 1); ++gpu) read.cards.push_back(read_card(gpu));
  return read;
}

}  // namespace

const Config& config() {
  static const auto* const once = new Config(read_config());
  return *once;
}

}  // namespace stand_in
