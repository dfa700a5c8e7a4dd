// Old drivers, and what the library asks of any.
#include <array>
#include <cstring>

#include "tests/driver/cases/machine.h"
#include "tests/ops/add/check.h"
#include "tests/ops/copy/check.h"
#include "tests/ops/dot/check.h"
#include "tests/support/programs.h"

namespace kltest::driver::drivers {
namespace {

void require_no_gpu(const std::string& reason, int32_t cuda_code) {
  kl_device device = 0;
  const Failure failure = failure_of(kl_device_find, "cuda", &device);
  REQUIRE(failure.status == KL_DEVICE_UNAVAILABLE);
  REQUIRE_THAT(failure.message, ContainsSubstring(reason));
  REQUIRE(failure.cuda_code == cuda_code);
  REQUIRE(default_device_id() == "cpu");
}

constexpr int32_t kInsufficientDriver = 35;

TEST_CASE("a driver for CUDA 11.4 is named as too old", "[drivers]") {
  on_machine({"DRIVER_VERSION=11040"}, [] { require_no_gpu("serves CUDA 11.4", kInsufficientDriver); }, "incomplete");
}

TEST_CASE("a driver that lacks a function is refused, with its name", "[drivers]") {
  on_machine({}, [] { require_no_gpu("lacks cuLaunchKernel", kInsufficientDriver); }, "incomplete");
}

TEST_CASE("large adds and copies of any layout work with a driver that has no compiler", "[drivers]") {
  on_machine({"COMPILES=0", "MULTIPROCESSORS=1"}, [] {
    Random random = seeded();
    const Array turned = random.filled(Array(KL_F32, {101, 99}).last_axes_swapped());
    check_add(gpu(), turned, turned, {KL_F32, {99, 101}});
    check_copy(gpu(), random.filled({KL_U8, {3}}), {KL_U8, {5000, 3}});
  });
}

TEST_CASE("a driver with no GPU says so", "[drivers]") {
  on_machine({"GPUS=0"}, [] { require_no_gpu("sees no GPU", 100); });
}

TEST_CASE("a card that the build has no code for is refused, with its architecture", "[drivers]") {
  on_machine({"ARCHITECTURE=52"}, [] { require_no_gpu("is sm_52, and this build has code only for", 0); });
}

TEST_CASE("a driver for CUDA 12.0 serves a build of nvcc 12, and no later one", "[drivers]") {
  const auto body = [] {
    if (STAND_IN_OLDEST_DRIVER > 12000) return require_no_gpu("needs a newer NVIDIA driver", 0);
    const auto info = result_of<kl_device_info>(kl_device_get_info, gpu().handle);
    REQUIRE(info.driver_version == 12000);
    REQUIRE_THAT(info.name, ContainsSubstring("stand-in"));
    check_dot(gpu(), vector_of(KL_F32, {1, 2, 3}), vector_of(KL_F32, {4, 5, 6}));
  };
  on_machine({"DRIVER_VERSION=12000"}, body, "525");
}

// Returns the journal's line for a launch with parameters of 1, 8, 12 and 2 bytes.
std::string launch_with_mixed_parameters(kl_program program) {
  const Handle kernel = handle_of(kl_kernel_find, program, "mixed");
  const uint8_t byte = 0x11;
  const uint64_t word = 0x2827262524232221;
  const std::array<uint32_t, 3> triple = {0x34333231, 0x38373635, 0x3c3b3a39};
  const uint16_t half = 0x4241;
  require_ok(launch(gpu().queue, kernel, sized(kl_launch_desc{.grid = {3}, .block = {64}}),
                    {value_arg(byte), value_arg(word), value_arg(triple), value_arg(half)}));
  return lines_with(take_journal(), "cuLaunchKernel").at(0);
}
constexpr const char* kMixedLaunch =
    "cuLaunchKernel mixed blocks=3 threads=64 11 2122232425262728 3132333435363738393a3b3c 4142";

void with_and_without_parameter_info(const std::function<void()>& body) {
  on_machine({"DRIVER_VERSION=" + std::to_string(STAND_IN_OLDEST_DRIVER)}, body, "525");
  on_machine({}, body);
}

TEST_CASE("a kernel in PTX gets its argument bytes, on driver 525 too", "[drivers][launch]") {
  with_and_without_parameter_info([] {
    const std::string ptx = R"(.version 7.0
.target sm_60
.address_size 64
.visible .entry mixed(.param .u8 a, .param .f64 b, .param .align 4 .b8 c[12], .param .u16 d) { ret; }
)";
    REQUIRE(launch_with_mixed_parameters(handle_of(kl_program_load, ptx.data(), std::ssize(ptx))) == kMixedLaunch);
  });
}

TEST_CASE("a kernel in a cubin gets its argument bytes, on driver 525 too", "[drivers][launch]") {
  with_and_without_parameter_info([] {
    const std::string cubin = file_contents(STAND_IN_BUILDS "/mixed.cubin");
    REQUIRE(launch_with_mixed_parameters(handle_of(kl_program_load, cubin.data(), std::ssize(cubin))) == kMixedLaunch);
  });
}

TEST_CASE("only the fatbins that are used get loaded, once each", "[drivers]") {
  on_machine({}, [] {
    const Device on = gpu();
    REQUIRE(DRIVER(stand_in_tally)().modules == 0);
    for (const kl_dtype dtype : {KL_F32, KL_F64}) {
      check_add(on, vector_of(dtype, {1, 2}), vector_of(dtype, {3, 4}), Array(dtype, {2}));
    }
    REQUIRE(lines_with(take_journal(), "cuModuleLoad").size() == 1);
  });
}

TEST_CASE("queues, events and buffers that come and go leave nothing in the driver", "[drivers]") {
  on_machine({}, [] {
    const Device on = gpu();
    const auto held_after = [&](int rounds) {
      for (int round = 0; round < rounds; ++round) {
        const Handle queue = new_queue(on);
        const Handle buffer = upload(on, Bytes(1000 << (round % 8), 1));
        must(kl_event_wait, handle_of(kl_event_record, queue));
        REQUIRE(download(buffer, queue).back() == 1);
      }
      must(kl_memory_trim, on.handle);
      const StandInTally tally = DRIVER(stand_in_tally)();
      return tally.allocations + tally.streams + tally.events;
    };
    const int64_t settled = held_after(16);
    // An idle workspace or two may be added while earlier ones are still in use.
    REQUIRE(held_after(100) <= settled + 8);
  });
}

}  // namespace
}  // namespace kltest::driver::drivers
