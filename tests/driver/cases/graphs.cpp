// Calls on a stream that is being captured. The stand-in aborts at whatever would spoil the graph.
#include "tests/driver/cases/machine.h"
#include "tests/support/waiting.h"

namespace kltest::driver::graphs {
namespace {

TEST_CASE("during a capture each call joins the graph or is refused, and the graph holds its buffers", "[graphs]") {
  on_machine({}, [] {
    const Device on = gpu();
    const Setting profile("profile", "1");
    const auto used = [&] {
      return result_of<kl_memory_stats>(kl_memory_get_stats, on.handle, KL_MEMORY_DEVICE).used_bytes;
    };
    CUcontext context = push_context();
    const Handle queue = new_queue(on);
    auto* stream = reinterpret_cast<CUstream>(result_of<kl_queue_info>(kl_queue_get_info, queue).stream);
    Handle used_before = new_buffer(on, kSlowBytes);
    queue_slow_work(queue, used_before);
    must(kl_queue_wait, queue);
    Handle input = upload(on, Bytes(4096));
    Handle output = new_buffer(on, 4);
    const kl_view x = buffer_view(input, KL_F32, {1024});

    DRIVER(cuStreamBeginCapture)(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    used_before.release();
    must(kl_add, queue, x, x, x, nullptr);
    must(kl_dot, queue, x, x, buffer_view(output, KL_F32, {}), nullptr);
    must(kl_queue_wait_event, queue, handle_of(kl_event_record, on.queue));
    float on_host = 0;
    int32_t done = 0;
    kl_event event = 0;
    const Fails spoils(KL_UNSUPPORTED, {"graph"});
    REQUIRE_THAT(attempt(kl_dot, queue, x, x, host_view(&on_host, KL_F32, {}), nullptr), spoils);
    REQUIRE_THAT(attempt(kl_queue_wait, queue), spoils);
    REQUIRE_THAT(attempt(kl_queue_poll, queue, &done), spoils);
    REQUIRE_THAT(attempt(kl_queue_flush, queue), spoils);
    REQUIRE_THAT(attempt(kl_event_record, queue, &event), spoils);
    REQUIRE_THAT(attempt(kl_queue_notify, queue, +[](void*, kl_status) {}, nullptr, nullptr), spoils);
    REQUIRE_THAT(attempt(kl_buffer_reserve, input, 1 << 20), Fails(KL_LEASED));
    input.release();
    output.release();
    CUgraph graph = nullptr;
    DRIVER(cuStreamEndCapture)(stream, &graph);

    must(kl_queue_wait, queue);
    REQUIRE(used() > 4096);
    DRIVER(cuGraphDestroy)(graph);
    REQUIRE(eventually([&] { return used() == 0; }));
    DRIVER(cuCtxPopCurrent)(&context);
  });
}

TEST_CASE("a product and a sort join a graph, and the calls that check their data are refused", "[graphs]") {
  on_machine({}, [] {
    constexpr int64_t kLength = 5000;
    const Device on = gpu();
    CUcontext context = push_context();
    const Handle queue = new_queue(on);
    auto* stream = reinterpret_cast<CUstream>(result_of<kl_queue_info>(kl_queue_get_info, queue).stream);
    const Handle input = upload(on, Bytes(8 * kLength));
    const Handle output = new_buffer(on, 8 * kLength);
    const kl_view x = buffer_view(input, KL_I64, {kLength});
    const kl_view out = buffer_view(output, KL_I64, {kLength});
    const kl_view floats = buffer_view(input, KL_F64, {kLength});
    const std::vector<double> edges(kLength + 1);

    DRIVER(cuStreamBeginCapture)(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    auto product = sized(kl_product{.flags = KL_PRODUCT_FAST});
    must(kl_matmul, queue, floats, floats, buffer_view(output, KL_F64, {}), &product, nullptr);
    REQUIRE(product.by_cublas == 0);
    must(kl_sort, queue, sized<kl_sort_desc>(), x, nullptr, out, nullptr);
    const Fails spoils(KL_UNSUPPORTED, {"graph"});
    REQUIRE_THAT(attempt(kl_take, queue, x, x, 0, out, nullptr), spoils);
    REQUIRE_THAT(attempt(kl_compress, queue, x, x, 0, out, nullptr, nullptr), spoils);
    REQUIRE_THAT(attempt(kl_nonzero, queue, buffer_view(input, KL_BOOL, {9}), buffer_view(output, KL_I64, {1, 9}),
                         nullptr, nullptr),
                 spoils);
    REQUIRE_THAT(attempt(kl_scatter_add, queue, out, x, x, nullptr), spoils);
    REQUIRE_THAT(attempt(kl_bincount, queue, x, out, nullptr), spoils);
    must(kl_histogram, queue, x, edges.data(), buffer_view(output, KL_I64, {600}), nullptr);
    CUgraph graph = nullptr;
    DRIVER(cuStreamEndCapture)(stream, &graph);
    DRIVER(cuGraphDestroy)(graph);
    DRIVER(cuCtxPopCurrent)(&context);
  });
}

}  // namespace
}  // namespace kltest::driver::graphs
