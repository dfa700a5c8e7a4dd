// A map's kernel for arrays whose rows lie alike.
//
// Like add, it is as fast as its accesses are wide and many: a thread takes whole packs of up to sixteen bytes, and
// loads all of its packs before it computes any. A neighbour that is not a run, such as one channel of a picture, is
// loaded singly, and then warps take turns across the axis along which it is a run, so that each line is fetched once.
#include <algorithm>
#include <cstdlib>

#include "core/base/portable.h"
#include "cuda/kernel/packs.h"
#include "cuda/kernel/warp.h"
#include "cuda/ops/map/map_kernels.h"
#include "cuda/ptx/element_code.h"
#include "cuda/ptx/generated_program.h"

namespace kl::cuda::mapping {
namespace {

constexpr int kThreads = 256;
// What a thread must have in flight to keep the memory busy.
constexpr int64_t kBytesInFlight = 32;

// The last array is no real one: its offset is the place in the row of a pack's first element.
struct Plan {
  Addressing addressing;
  int packs_a_thread = 1;
  bool ragged = false;  // Some packs lie partly or wholly past the end of their row.
  int64_t packs = 1;
};

// An axis along which some input is closer together than along the rows, or -1.
int denser_axis(const MapOp& op) {
  for (const View& view : std::span(op.views).first(op.inputs())) {
    int best = view.ndim - 1;
    for (int axis = 0; axis < view.ndim - 1; ++axis) {
      if (view.strides[axis] != 0 && std::abs(view.strides[axis]) < std::abs(view.strides[best])) best = axis;
    }
    if (best != view.ndim - 1 && !is_index(view)) return best;
  }
  return -1;
}

// Makes the axes (others..., warps of a row, `dense`, packs of a warp).
void interleave(Addressing& addressing, int dense) {
  const int last = addressing.axes++ - 1;
  const auto reorder = [&](auto& list, int64_t of_warps, int64_t of_packs) {
    list[last] = of_warps;
    list[last + 1] = of_packs;
    std::rotate(list.begin() + dense, list.begin() + dense + 1, list.begin() + last + 1);
  };
  reorder(addressing.extents, ceil_div(addressing.extents[last], kWarp), kWarp);
  for (auto& array : addressing.arrays) reorder(array.strides, array.strides[last] * kWarp, array.strides[last]);
}

Plan plan_of(const MapOp& op) {
  const int most = most_elements_a_thread(*op.formula);
  const int last = op.views.back().ndim - 1;
  const int64_t row = op.views.back().shape[last];
  Plan plan{.addressing = {op, last, pack_of(op)}};
  Addressing& addressing = plan.addressing;
  const int pack = addressing.pack;

  int64_t loaded = 0;
  for (const View& view : std::span(op.views).first(op.inputs()))
    loaded += view.stride(-1) == 0 || is_index(view) ? 0 : pack * view.dtype.bytes();
  while (plan.packs_a_thread < 4 && plan.packs_a_thread * loaded < kBytesInFlight &&
         2 * plan.packs_a_thread * pack <= most)
    plan.packs_a_thread *= 2;

  addressing.arrays.push_back({.address = 0, .bytes = 1, .access = PackAccess::kCounted, .step = 1, .strides = {}});
  addressing.arrays.back().strides[last] = 1;
  addressing.extents[last] = ceil_div(row, pack);
  for (auto& array : addressing.arrays) array.strides[last] *= pack;
  plan.ragged = row % pack != 0;
  if (const int dense = denser_axis(op); dense >= 0 && addressing.extents[last] >= int64_t{2} * kWarp) {
    plan.ragged = row % (int64_t{pack} * kWarp) != 0;
    interleave(addressing, dense);
  }
  for (int axis = 0; axis < addressing.axes; ++axis) plan.packs *= addressing.extents[axis];
  if (plan.packs > INT32_MAX / 2) addressing.index_bits = 64;
  addressing.scalars.insert(addressing.scalars.end(), {static_cast<uint64_t>(plan.packs), static_cast<uint64_t>(row)});
  return plan;
}

// The elements of a pack that its row's end cuts short, one at a time. Few threads have any, and the others skip this.
void put_cut_pack(PtxWriter& ptx, ElementCode& code, const Addressing& addressing,
                  const ElementCode::Registers& offsets, const Register& left, const Register& is_cut) {
  const int bits = addressing.index_bits;
  const std::string end = ptx.fresh_label();
  const std::string again = ptx.fresh_label();
  ptx.put(text("@!", is_cut, " bra"), end);
  const Register done = ptx.make(bits, text("mov.b", bits), 0);
  ptx.mark(again);
  ElementCode::Registers own;
  for (size_t a = 0; a < offsets.size(); ++a)
    own.push_back(ptx.make(bits, text("mad.lo.s", bits), done, code.word(addressing.step_word(a), bits), offsets[a]));
  code.store(own, code.compute(code.load(own, 1, {}), {}), {});
  ptx.put(text("add.s", bits), done, done, 1);
  ptx.put(text("@", ptx.make(PtxWriter::kPredicate, text("setp.lt.s", bits), done, left), " bra"), again);
  ptx.mark(end);
}

std::string kernel_of(const Formula& formula, const Plan& plan) {
  const Addressing& addressing = plan.addressing;
  const int bits = addressing.index_bits;
  PtxWriter ptx;
  ElementCode code(ptx, formula, addressing);
  const auto special = [&](const char* name) {
    return ptx.make(bits, text("cvt.u", bits, ".u32"), ptx.make(32, "mov.u32", name));
  };
  const Register block = special("%ctaid.x");
  const Register first =
      ptx.make(bits, text("mad.lo.u", bits), block, kThreads * plan.packs_a_thread, special("%tid.x"));
  const Register packs = code.word(addressing.scalar_word(addressing.scalars.size() - 2), bits);
  const Register row = code.word(addressing.scalar_word(addressing.scalars.size() - 1), bits);

  struct Pack {
    ElementCode::Registers offsets;
    ElementCode::Guards guards;
    std::vector<ElementCode::Registers> inputs;
    Register left, is_cut;
  };
  std::vector<Pack> own(plan.packs_a_thread);
  for (int p = 0; p < plan.packs_a_thread; ++p) {
    auto& [offsets, guards, inputs, left, is_cut] = own[p];
    const Register flat = ptx.make(bits, text("add.u", bits), first, p * kThreads);
    code.locate(flat, 0, addressing.axes, offsets);
    guards.all = ptx.make(PtxWriter::kPredicate, text("setp.lt.u", bits), flat, packs);
    if (plan.ragged) {
      left = ptx.make(bits, text("sub.s", bits), row, offsets.back());
      const Register has_any = ptx.make(PtxWriter::kPredicate, text("setp.gt.and.s", bits), left, 0, guards.all);
      is_cut = ptx.make(PtxWriter::kPredicate, text("setp.lt.and.s", bits), left, addressing.pack, has_any);
      guards.all = ptx.make(PtxWriter::kPredicate, text("setp.ge.and.s", bits), left, addressing.pack, has_any);
    }
    inputs = code.load(offsets, addressing.pack, guards);
  }
  for (const Pack& pack : own) code.store(pack.offsets, code.compute(pack.inputs, pack.guards), pack.guards);
  for (const Pack& pack : own) {
    if (plan.ragged && addressing.pack > 1) put_cut_pack(ptx, code, addressing, pack.offsets, pack.left, pack.is_cut);
  }
  return module_of(ptx, addressing, text(kThreads, ", 1, 1"));
}

}  // namespace

int pack_of(const MapOp& op) {
  int64_t widest = 1;
  for (const View& view : op.views) {
    if (view.stride(-1) != 0) widest = std::max(widest, view.dtype.bytes());
  }
  const int pack = std::min(static_cast<int>(kPackBytes / widest), most_elements_a_thread(*op.formula));
  const View& out = op.views.back();
  const bool is_whole = Addressing(op, out.ndim - 1, pack).arrays.back().access == PackAccess::kWhole;
  return is_whole && out.extent(-1) >= pack ? pack : 1;
}

void launch_in_packs(const MapOp& op, const Stream& stream) {
  const Plan plan = plan_of(op);
  const std::string form = text(plan.packs_a_thread, plan.ragged ? "r" : "w", plan.addressing.form());
  Program& program = generated_program(*op.formula, form, [&] { return kernel_of(*op.formula, plan); });
  const int64_t blocks = ceil_div(plan.packs, int64_t{kThreads} * plan.packs_a_thread);
  launch_generated(program, kKernelName, {blocks, kThreads}, {}, plan.addressing, stream);
}

}  // namespace kl::cuda::mapping
