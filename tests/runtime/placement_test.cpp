// Where a call runs, and its report.
#include <dlfcn.h>

#include <functional>
#include <set>
#include <string>

#include "tests/ops/mandelbrot/reference.h"
#include "tests/support/check_op.h"
#include "tests/support/process.h"

namespace kltest::placement_test {
namespace {

// Minutes of work for a CPU, and few bytes to move. It is only ever planned.
kl_call plan_heavy_work() {
  const Mapping out(int64_t{4} * 4096 * 4096);
  auto call = sized(kl_call{.flags = KL_CALL_PLAN_ONLY});
  const kl_mandelbrot_desc zoom = window(-0.7485, -0.7385, 0.1265, 0.1365, 1'000'000);
  must(kl_mandelbrot, 0, zoom, host_view(out.begin(), KL_U32, {4096, 4096}), &call);
  return call;
}

// Doubles `view`, after checking that a plan gives the same report and leaves `contents` as they were.
kl_call doubled(kl_queue queue, const kl_view& view, const std::function<Bytes()>& contents) {
  auto plan = sized(kl_call{.flags = KL_CALL_PLAN_ONLY});
  must(kl_add, queue, view, view, view, &plan);
  CHECK(contents() == encode(KL_F32, {1, 2}));
  auto call = sized<kl_call>();
  must(kl_add, queue, view, view, view, &call);
  CHECK(contents() == encode(KL_F32, {2, 4}));
  CHECK(plan.device == call.device);
  CHECK(plan.reason == call.reason);
  return call;
}

kl_call small_host_call(kl_queue queue = 0) {
  const Array x = vector_of(KL_F32, {1, 2});
  return doubled(queue, x.view(), [&] { return x.read(); });
}

DEVICE_TEST("a call runs on its queue, else where its buffers are, else on the setting's device", "[placement]") {
  const auto check = [&](const kl_call& call, int32_t reason) {
    CHECK(call.device == on.handle);
    CHECK(call.reason == reason);
  };
  const Setting elsewhere("device", on.gpu || !has_gpu() ? "cpu" : "cuda");
  check(small_host_call(on.queue), KL_REASON_QUEUE);
  const Handle buffer = upload(on, encode(KL_F32, {1, 2}));
  check(doubled(0, buffer_view(buffer, KL_F32, {2}), [&] { return download(buffer); }), KL_REASON_DATA);
  const Setting here("device", on.id);
  check(small_host_call(), KL_REASON_SETTING);
}

TEST_CASE("small work on host memory stays on the CPU", "[placement]") {
  const Setting automatic("device", "auto");
  const kl_call call = small_host_call();
  CHECK(call.device == cpu().handle);
  CHECK(std::set<int32_t>{KL_REASON_CPU_FASTER, KL_REASON_GPU_COLD, KL_REASON_NO_GPU}.contains(call.reason));
}

TEST_CASE("heavy work on host memory goes to a GPU if there is one", "[placement]") {
  const Setting automatic("device", "auto");
  const kl_call call = plan_heavy_work();
  CHECK(call.device == result_of<kl_device>(kl_device_find, "auto"));
  CHECK(call.reason == (has_gpu() ? KL_REASON_GPU_FASTER : KL_REASON_NO_GPU));
}

TEST_CASE("a search goes to a GPU for many queries, and stays on the CPU for one", "[placement][search]") {
  const Setting automatic("device", "auto");
  const Setting threads("threads", "2");
  constexpr int64_t kRows = 1'000'000;
  const Mapping matrix(kRows * 384 * 4);
  const auto plan = [&](int64_t queries) {
    const Array wanted(KL_F32, {queries, 384});
    const Array values(KL_F32, {queries, 10});
    const Array indices(KL_I64, {queries, 10});
    auto call = sized(kl_call{.flags = KL_CALL_PLAN_ONLY});
    must(kl_search, 0, host_view(matrix.begin(), KL_F32, {kRows, 384}), wanted.view(), nullptr, values.view(),
         indices.view(), &call);
    return call.reason;
  };
  CHECK(plan(1) == KL_REASON_CPU_FASTER);
  CHECK(plan(1024) == (has_gpu() ? KL_REASON_GPU_FASTER : KL_REASON_NO_GPU));
}

TEST_CASE("a long sort or a large product goes to a GPU, and a short one stays on the CPU", "[placement]") {
  const Setting automatic("device", "auto");
  const Setting threads("threads", "2");
  constexpr int64_t kLongest = 1 << 13;
  const Mapping in(kLongest * kLongest * 4);
  const Mapping out(kLongest * kLongest * 4);
  for (const int64_t side : {int64_t{8}, kLongest}) {
    const kl_view x = host_view(in.begin(), KL_F32, {side, side});
    const kl_view y = host_view(out.begin(), KL_F32, {side, side});
    const int32_t reason = side == 8 ? KL_REASON_CPU_FASTER : has_gpu() ? KL_REASON_GPU_FASTER : KL_REASON_NO_GPU;
    auto call = sized(kl_call{.flags = KL_CALL_PLAN_ONLY});
    must(kl_sort, 0, sized<kl_sort_desc>(), x, y, nullptr, &call);
    CHECK(call.reason == reason);
    must(kl_matmul, 0, x, x, y, nullptr, &call);
    CHECK(call.reason == reason);
  }
}

TEST_CASE("work that the CPU finishes sooner does not load the driver", "[placement][process]") {
  in_new_process({}, [] {
    std::vector<float> x(1 << 20, 1);
    float sum = 0;
    must(kl_add_f32, x.data(), x.data(), x.data(), std::ssize(x));
    must(kl_dot_f32, x.data(), x.data(), std::ssize(x), &sum);
    CHECK(sum == 4 << 20);
    CHECK(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD) == nullptr);
  });
}

TEST_CASE("a plan checks its arguments, and a refused call reports nothing", "[placement][refusal]") {
  const Array two(KL_F32, {2});
  const Array three(KL_F32, {3});
  auto call = sized(kl_call{.flags = KL_CALL_PLAN_ONLY});
  CHECK_THAT(attempt(kl_add, 0, two.view(), three.view(), two.view(), &call), refuses("b"));
  call.flags = 1U << 9;
  CHECK_THAT(attempt(kl_add, 0, two.view(), two.view(), two.view(), &call), refuses("flags"));
  CHECK(call.device == 0);
  CHECK(call.reason == 0);
}

DEVICE_TEST("no op writes under a plan", "[placement]") {
  const auto check = [&](const Array& out, const auto& op) {
    const Op planned = [&](kl_queue queue, const std::vector<kl_view>& v) {
      auto call = sized(kl_call{.flags = KL_CALL_PLAN_ONLY});
      Outcome outcome = op(queue, v[0], v[1], &call);
      CHECK(call.device == on.handle);
      return outcome;
    };
    check_op(on, planned, {seeded().filled({KL_F32, {4, 4}})}, {{out, out.read()}});
  };
  const Array square(KL_F32, {4, 4});
  check(square, [](auto queue, auto in, auto out, auto call) { return attempt(kl_copy, queue, in, out, call); });
  check(square, [](auto queue, auto in, auto out, auto call) { return attempt(kl_dot, queue, in, in, out, call); });
  check(square, [](auto queue, auto in, auto out, auto call) { return attempt(kl_transpose, queue, in, out, call); });
  check({KL_U32, {4, 4}}, [](auto queue, auto, auto out, auto call) {
    return attempt(kl_mandelbrot, queue, classic_window(9), out, call);
  });
  check(square,
        [](auto queue, auto in, auto out, auto call) { return attempt(kl_matmul, queue, in, in, out, nullptr, call); });
  check(square, [](auto queue, auto in, auto out, auto call) {
    return attempt(kl_sort, queue, sized<kl_sort_desc>(), in, out, nullptr, call);
  });
  // A plan reads no data, so it does not see that these indices are out of range.
  const Array indices = vector_of(KL_I64, {9, 9, 9, 9});
  const kl_view list = indices.view();
  const std::vector<double> edges{0, 1};
  check(square,
        [&](auto queue, auto in, auto out, auto call) { return attempt(kl_take, queue, in, list, 0, out, call); });
  check(square,
        [&](auto queue, auto in, auto out, auto call) { return attempt(kl_scatter_add, queue, out, list, in, call); });
  check(square, [&](auto queue, auto in, auto out, auto call) {
    return attempt(kl_compress, queue, list, in, 0, out, nullptr, call);
  });
  check({KL_I64, {2, 16}},
        [](auto queue, auto in, auto out, auto call) { return attempt(kl_nonzero, queue, in, out, nullptr, call); });
  check({KL_I64, {4}},
        [&](auto queue, auto, auto out, auto call) { return attempt(kl_bincount, queue, list, out, call); });
  check({KL_I64, {1}}, [&](auto queue, auto in, auto out, auto call) {
    return attempt(kl_histogram, queue, in, edges.data(), out, call);
  });
}

TEST_CASE("each reason has its own sentence", "[placement]") {
  std::set<std::string> sentences;
  for (int32_t reason = 0; reason <= KL_REASON_GPU_UNUSABLE; ++reason) sentences.insert(kl_reason_text(reason));
  CHECK(sentences.size() == KL_REASON_GPU_UNUSABLE + 1);
  CHECK(kl_reason_text(-1) != nullptr);
  CHECK(kl_reason_text(1000) != nullptr);
}

}  // namespace
}  // namespace kltest::placement_test
