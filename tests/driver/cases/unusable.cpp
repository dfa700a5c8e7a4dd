// GPUs that are prohibited, busy, full or lost.
#include <algorithm>

#include "tests/data/dtypes.h"
#include "tests/driver/cases/machine.h"
#include "tests/ops/mandelbrot/reference.h"
#include "tests/support/listener.h"

namespace kltest::driver::unusable {
namespace {

// A call on host memory, which returns its results.
using Job = std::function<Bytes(kl_queue queue, kl_call* report)>;

// These orbits escape a little after placement has stopped following them, so they seem far longer than they are.
Bytes draw(kl_queue queue, kl_call* report) {
  const Array out(KL_U32, {256, 256});
  must(kl_mandelbrot, queue, window(0.2505, 0.2508, 0, 1e-9, 1'000'000'000), out.view(), report);
  return out.read();
}

Bytes search_many(kl_queue queue, kl_call* report) {
  Random random(1);
  const Array matrix = random.filled({KL_F32, {2048, 64}}, Values::kOrdinary);
  const Array queries = random.filled({KL_F32, {1024, 64}}, Values::kOrdinary);
  const Array values(KL_F32, {1024, 2});
  const Array indices(KL_I64, {1024, 2});
  must(kl_search, queue, matrix.view(), queries.view(), nullptr, values.view(), indices.view(), report);
  return indices.read();
}

// It must not add twice.
Bytes scatter_many(kl_queue queue, kl_call* report) {
  Random random(1);
  const Array out = random.filled({KL_F32, {300'000}}, Values::kOrdinary);
  const Array indices = with_integers({KL_I32, {100'000}}, random, 0, 299'999);
  must(kl_scatter_add, queue, out.view(), indices.view(), random.filled({KL_F32, {100'000}}, Values::kOrdinary).view(),
       report);
  return out.read();
}

void require_placed(const Job& job, const std::string& id, int32_t reason) {
  auto report = sized<kl_call>();
  REQUIRE(job(0, &report) == job(cpu().queue, nullptr));
  REQUIRE(report.reason == reason);
  REQUIRE(result_of<kl_device_info>(kl_device_get_info, report.device).id == id);
}

TEST_CASE("a prohibited GPU is left out, and says why when it is named", "[unusable]") {
  on_machine({"COMPUTE_MODE=2"}, [] {
    REQUIRE(default_device_id() == "cpu");
    require_placed(draw, "cpu", KL_REASON_NO_GPU);
    kl_device device = 0;
    REQUIRE_THAT(attempt(kl_device_find, "cuda:0", &device), Fails(KL_DEVICE_UNAVAILABLE, {"prohibited"}));
  });
}

TEST_CASE("a busy or full GPU is passed over for the CPU, and gives its error when it is named", "[unusable]") {
  const auto body = [] {
    const bool full = variable("CONTEXT_ERROR") == 2;
    const Listener log(KL_LOG_DEBUG);
    REQUIRE(default_device_id() == "cpu");
    require_placed(draw, "cpu", KL_REASON_GPU_UNUSABLE);
    REQUIRE_THAT(lines_with(log.heard, "cuda:0 is passed over").at(0),
                 ContainsSubstring(full ? "OUT_OF_MEMORY" : "DEVICE_UNAVAILABLE"));

    kl_queue queue = 0;
    const Failure failure = failure_of(kl_queue_default, result_of<kl_device>(kl_device_find, "cuda:0"), &queue);
    REQUIRE(failure.status == (full ? KL_OUT_OF_MEMORY : KL_DEVICE_UNAVAILABLE));
    REQUIRE(failure.cuda_code == variable("CONTEXT_ERROR"));
    const Setting named("device", "cuda:0");
    const Array out(KL_U32, {4, 4});
    REQUIRE(failure_of(kl_mandelbrot, 0, classic_window(10), out.view(), nullptr).status == failure.status);
  };
  // The runtime's cudaErrorDevicesUnavailable and cudaErrorMemoryAllocation.
  on_machine({"COMPUTE_MODE=3", "CONTEXT_ERROR=46"}, body);
  on_machine({"CONTEXT_ERROR=2"}, body);
}

TEST_CASE("the next GPU takes the place of one that is prohibited, busy or full", "[unusable]") {
  for (const char* first : {"COMPUTE_MODE=2,0", "CONTEXT_ERROR=46,0", "CONTEXT_ERROR=2,0"}) {
    on_machine({"GPUS=2", first}, [] {
      REQUIRE(default_device_id() == "cuda:1");
      require_placed(draw, "cuda:1", KL_REASON_GPU_FASTER);
      // This is not worth starting a GPU for, but the second has started.
      const Setting one_thread("threads", "1");
      auto plan = sized(kl_call{.flags = KL_CALL_PLAN_ONLY});
      search_many(0, &plan);
      REQUIRE(plan.reason == KL_REASON_GPU_FASTER);
    });
  }
}

TEST_CASE("the next GPU takes the place of one that is lost", "[unusable]") {
  on_machine({"GPUS=2", "STICKY_ERROR=700,0"}, [] {
    const Array out(KL_U32, {4, 4});
    REQUIRE(failure_of(kl_mandelbrot, gpu().queue, classic_window(10), out.view(), nullptr).status == KL_DEVICE_LOST);
    require_placed(draw, "cuda:1", KL_REASON_GPU_FASTER);
  });
}

TEST_CASE("an automatically placed call that finds the GPU full goes on with the CPU", "[unusable]") {
  on_machine({"MEMORY_MIB=64"}, [] {
    const Setting one_thread("threads", "1");
    const Device on = gpu();
    CUcontext context = push_context();
    size_t free = 0;
    size_t total = 0;
    CUdeviceptr all = 0;
    DRIVER(cuMemGetInfo)(&free, &total);
    REQUIRE(DRIVER(cuMemAlloc)(&all, free) == CUDA_SUCCESS);
    for (const Job& job : {Job(draw), Job(search_many), Job(scatter_many)}) {
      const Listener log(KL_LOG_DEBUG);
      require_placed(job, "cpu", KL_REASON_GPU_UNUSABLE);
      REQUIRE(lines_with(log.heard, "runs on cpu instead").size() == 1);
    }
    const Array out(KL_U32, {256, 256});
    REQUIRE(failure_of(kl_mandelbrot, on.queue, classic_window(10), out.view(), nullptr).status == KL_OUT_OF_MEMORY);

    DRIVER(cuMemFree)(all);
    DRIVER(cuCtxPopCurrent)(&context);
    require_placed(draw, "cuda:0", KL_REASON_GPU_FASTER);
  });
}

TEST_CASE("after a sticky error the device is lost for good", "[unusable]") {
  for (const char* code : {"700", "721", "810", "911"}) {
    on_machine({std::string("STICKY_ERROR=") + code}, [] {
      const Device on = gpu();
      Handle buffer = new_buffer(on, 64);
      const kl_view out = buffer_view(buffer, KL_U32, {4, 4});
      attempt(kl_mandelbrot, on.queue, classic_window(10), out, nullptr);
      kl_queue queue = 0;
      for (const Failure& failure :
           {failure_of(kl_queue_wait, on.queue), failure_of(kl_mandelbrot, on.queue, classic_window(10), out, nullptr),
            failure_of(kl_queue_create, sized(kl_queue_desc{.device = on.handle}), &queue)}) {
        REQUIRE(failure.status == KL_DEVICE_LOST);
        REQUIRE(failure.cuda_code == variable("STICKY_ERROR"));
      }
      buffer.release();
      require_placed(draw, "cpu", KL_REASON_NO_GPU);
    });
  }
}

}  // namespace
}  // namespace kltest::driver::unusable
