#include "core/ops/scatter_add/scatter_add.h"

#include <algorithm>
#include <string_view>

#include "core/ops/scatter_add/gpu_plans.h"
#include "cuda/driver/stream.h"
#include "cuda/kernel/warp.h"
#include "cuda/ops/scatter_add/scatter_add_args.h"
#include "cuda/ops/take/index_check.h"

namespace kl::cuda {

KL_DECLARE_FATBIN(scatter_add);
KL_DECLARE_FATBIN(scatter_atomic);
KL_DECLARE_FATBIN(scatter_few);

namespace {

void scatter_atomically(const ScatterAddOp& op, const AtomicPlan& plan, Verdict verdict, const Stream& stream) {
  std::byte* memory = op.workspace.data;
  const View values = op.all_values();
  const Indexer<2> columns = op.columns();
  AtomicArgs job{.out = op.out.data,
                 .values = values.data,
                 .out_pitch = op.out.stride(0),
                 .value_pitch = values.stride(0),
                 .columns = columns,
                 .width = Divisor(static_cast<int>(columns.count)),
                 .indices = op.indices.data,
                 .index_dtype = op.indices.dtype.code,
                 .index_step = op.indices.stride(0),
                 .entries = static_cast<int32_t>(op.indices.count()),
                 .rows = static_cast<int32_t>(op.out.extent(0)),
                 .verdict = verdict,
                 .shares = Divisor(),
                 .any_unsettled = reinterpret_cast<uint32_t*>(memory),
                 .heads = reinterpret_cast<double*>(memory + plan.heads),
                 .tails = reinterpret_cast<double*>(memory + plan.tails),
                 .slacks = reinterpret_cast<double*>(memory + plan.slacks),
                 .last_of_row = reinterpret_cast<uint32_t*>(memory + plan.last_of_row),
                 .earlier = reinterpret_cast<uint32_t*>(memory + plan.earlier)};
  const char* type = op.summed_as().info()->name;
  if (plan.has_few_entries) {
    const KernelId kernel{scatter_few_fatbin, "columns", type};
    const int64_t resident = stream.resident_blocks(kernel, kScatterThreads, kWarp);
    const int64_t across = std::min(ceil_div(columns.count, kScatterThreads), resident);
    // Two waves of blocks even out shares that differ in size.
    job.shares = Divisor(static_cast<int>(std::min<int64_t>({2 * resident / across, job.entries, job.rows})));
    return stream.launch(kernel, {across * job.shares.value(), kScatterThreads}, job);
  }
  const auto launch = [&](const char* variant, const char* of_type, int64_t threads) {
    // Where lanes have different rows, more blocks only get in each other's way.
    const int most_each = columns.count < kWarp && std::string_view(variant) == "add" ? 2 : 4;
    const KernelId kernel{scatter_atomic_fatbin, variant, of_type};
    const int64_t resident = stream.resident_blocks(kernel, kAtomicThreads, most_each);
    stream.launch(kernel, {std::min(ceil_div(threads, kAtomicThreads), resident), kAtomicThreads}, job);
  };
  if (!op.sums_integers()) launch("clear", type, op.out.count());
  launch("add", type, ceil_div(values.count(), kAtomicsInFlight));
  if (op.sums_integers()) return;
  launch("settle", type, op.out.count());
  launch("link", "any", job.entries);
  launch("exact", type, op.out.count());
}

void scatter_sorted(const ScatterAddOp& op, Verdict verdict, const Stream& stream) {
  const ScatterPlan plan(op);
  std::byte* memory = op.workspace.data;
  const int64_t count = op.indices.count();
  SortOp grouping = op.grouping(memory, memory + plan.order, Space::kGpu);
  grouping.workspace = byte_view(memory + plan.sorting, plan.bytes - plan.sorting, Space::kGpu);
  const kl_dtype target_dtype = grouping.keys.dtype.code;
  stream.launch({scatter_add_fatbin, "targets", "any"}, {ceil_div(count, kScatterThreads), kScatterThreads},
                TargetsArgs{op.indices.data, op.indices.dtype.code, target_dtype, op.indices.stride(0), count,
                            op.out.extent(0), memory});
  dispatch(grouping, stream);

  const View values = op.all_values();
  ScatterArgs job{.out = op.out.data,
                  .values = values.data,
                  .out_pitch = op.out.stride(0),
                  .value_pitch = values.stride(0),
                  .columns = op.columns(),
                  .targets = memory,
                  .target_dtype = target_dtype,
                  .order = grouping.indices->as<const int64_t>(),
                  .count = count,
                  .entries = count,
                  .verdict = verdict};
  for (int level = 0; job.entries != 0; ++level) {
    job.chunk = plan.chunk(level);
    const int64_t next_entries = ScatterPlan::entries_after(job.entries, job.chunk);
    job.next_rows = next_entries == 0 ? nullptr : reinterpret_cast<int64_t*>(memory + plan.rows[level % 2]);
    job.next_sums = memory + plan.sums[level % 2];
    const int64_t threads = ceil_div(job.entries, job.chunk) * job.columns.count;
    stream.launch({scatter_add_fatbin, level == 0 ? "values" : "sums", op.summed_as().info()->name},
                  {ceil_div(threads, kScatterThreads), kScatterThreads}, job);
    job.entries = next_entries;
    job.rows = job.next_rows;
    job.sums = job.next_sums;
  }
}

}  // namespace

void execute(const ScatterAddOp& op, const Stream& stream) {
  const Verdict verdict = check_indices(op.indices, op.out.extent(0), op.first_outside, stream);
  const auto plan = AtomicPlan::within(op, op.workspace.bytes());
  plan ? scatter_atomically(op, *plan, verdict, stream) : scatter_sorted(op, verdict, stream);
}

}  // namespace kl::cuda
