// Runs each scenario with its first allocation, file access or CUDA call failing, then its second, and so on. Each time
// the scenario must end in a clear error or in right results, leave nothing behind, and work when it is run again.
//
// Catch2 allocates, so this is a plain program, and a scenario allocates nothing of its own.
#include <kernlet.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <sstream>
#include <stdexcept>
#include <string_view>
#include <thread>

#include "tests/faults/injector.h"
#include "tests/faults/scenarios.h"

namespace kltest::faults {
namespace {

struct Counts {
  long long reported = 0;
  long long absorbed = 0;  // The library found another way, such as trimming its pool or doing without a thread.
};

// With KERNLET_TEST_SHARD set to such as 0/4, every fourth scenario from the first.
class Shard {
 public:
  Shard() {
    const char* text = std::getenv("KERNLET_TEST_SHARD");
    if (text == nullptr) return;
    char slash = 0;
    if (!(std::istringstream(text) >> own_ >> slash >> count_) || slash != '/' || own_ < 0 || own_ >= count_)
      throw std::invalid_argument("KERNLET_TEST_SHARD must be such as 0/4");
  }
  bool takes_next() { return seen_++ % count_ == own_; }

 private:
  int own_ = 0, count_ = 1, seen_ = 0;
};

[[noreturn]] void give_up(const Scenario& scenario, int64_t fault, const char* why) {
  std::printf("FAILED: %s, fault %lld: %s\n", scenario.name.c_str(), static_cast<long long>(fault), why);
  std::exit(1);
}

// Returns the status that ended the scenario.
kl_status play(const Scenario& scenario, kl_device device, int64_t fault) {
  try {
    if (!scenario.run(device)) give_up(scenario, fault, "a result is wrong");
    return KL_OK;
  } catch (const Failed& failed) {
    const bool fitting =
        failed.status == KL_OUT_OF_MEMORY || failed.status == KL_CUDA_ERROR || failed.status == KL_FILE_ERROR;
    if (!fitting || *kl_error_message(failed.error) == '\0') give_up(scenario, fault, kl_error_message(failed.error));
    kl_error_free(failed.error);
    return failed.status;
  }
}

int64_t live_handles() {
  int64_t count = 0;
  must(kl_live_handles, &count);
  return count;
}

// Trimming also makes the next run allocate afresh.
bool nothing_is_held(kl_device device, int64_t handles_before) {
  int64_t held = 0;
  must(kl_memory_trim, device);
  for (const int32_t memory : {KL_MEMORY_DEVICE, KL_MEMORY_PINNED, KL_MEMORY_HOST}) {
    kl_memory_stats stats{.size = sizeof stats};
    must(kl_memory_get_stats, device, memory, &stats);
    held += stats.used_bytes;
  }
  return held == 0 && live_handles() == handles_before && callbacks_owed() == 0;
}

// Returns how many there were.
int64_t try_every_fault(const Scenario& scenario, kl_device device, Counts& counts) {
  const int64_t handles_before = live_handles();  // A sample may own a kernel.
  for (int64_t fault = 0;; ++fault) {
    arm(fault);
    const kl_status status = play(scenario, device, fault);
    const bool struck = disarm();
    if (!struck && status != KL_OK) give_up(scenario, fault, "it failed with no fault");
    if (!struck) return fault;
    ++(status == KL_OK ? counts.absorbed : counts.reported);

    // Queued work that failed says so at the next wait, which the scenario may not have reached.
    kl_queue queue = 0;
    must(kl_queue_default, device, &queue);
    kl_queue_wait(queue, nullptr);
    if (play(scenario, device, fault) != KL_OK) give_up(scenario, fault, "it does not work afterwards");
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(10);
    while (!nothing_is_held(device, handles_before)) {
      if (std::chrono::steady_clock::now() > deadline)
        give_up(scenario, fault, "a handle, memory or a callback has leaked");
      std::this_thread::yield();
    }
  }
}

}  // namespace
}  // namespace kltest::faults

// With arguments, only the scenarios whose names begin with one of them run.
int main(int argc, char** argv) try {
  using namespace kltest::faults;
  must(kl_setting_set, "threads", "3");
  for (const char* name : {"cpu", "cuda"}) {
    kl_device device = 0;
    kl_error* error = nullptr;
    if (kl_device_find(name, &device, &error) != KL_OK) {
      std::printf("skipped: %s\n", kl_error_message(error));
      kl_error_free(error);
      return kl_device_find(nullptr, &device, nullptr) == KL_OK ? 0 : 1;  // Unless KERNLET_DEVICE asks for it.
    }
    const bool on_gpu = std::string_view(name) == "cuda";
    if (const char* only = std::getenv("KERNLET_TEST_ON");
        !on_gpu && only != nullptr && only == std::string_view("cuda"))
      continue;
#ifdef KERNLET_HAS_CUDA
    if (on_gpu) reach_into_driver();
#endif
    Counts counts;
    Shard shard;
    const auto try_chosen = [&](const std::vector<Scenario>& scenarios) {
      for (const Scenario& scenario : scenarios) {
        const auto names_it = [&](const char* start) { return scenario.name.starts_with(start); };
        if (argc > 1 && std::none_of(argv + 1, argv + argc, names_it)) continue;
        if (!shard.takes_next()) continue;
        const auto start = std::chrono::steady_clock::now();
        const long long faults = try_every_fault(scenario, device, counts);
        std::printf("%s: %s, %lld faults in %.2f s\n", name, scenario.name.c_str(), faults,
                    std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
        std::fflush(stdout);  // A run that is stopped shows how far it came.
      }
    };
    for (const kltest::samples::OpUsages& op : kltest::samples::every_op()) try_chosen(op_scenarios(op, on_gpu));
    try_chosen(runtime_scenarios());
    try_chosen({index_scenario()});
    std::printf("%s: %lld faults gave an error, and %lld were absorbed\n", name, counts.reported, counts.absorbed);
    if (counts.reported == 0) return 1;
  }
#ifdef KERNLET_HAS_CUDA
  // Each idle workspace may keep the event of its last use.
  std::printf("%lld CUDA events are left\n", static_cast<long long>(cuda_events()));
  if (cuda_events() > 16) return 1;
#endif
  return 0;
} catch (const kltest::faults::Failed& failed) {
  std::printf("FAILED: %s\n", kl_error_message(failed.error));
  return 1;
} catch (const std::exception& failure) {
  std::printf("FAILED: %s\n", failure.what());
  return 1;
}
