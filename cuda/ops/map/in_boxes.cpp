// A map's kernel for layouts that have no wide accesses: rows that are short or misaligned, and inputs in another
// order.
//
// It is fast because a thread works out its place once, and then reaches many elements by adding a stride. All its
// loads come before it waits for one. See box.h for how the turned inputs are read along their own runs.
#include <algorithm>

#include "core/base/portable.h"
#include "cuda/kernel/warp.h"
#include "cuda/ops/map/box.h"
#include "cuda/ops/map/map_kernels.h"
#include "cuda/ptx/element_code.h"
#include "cuda/ptx/generated_program.h"

namespace kl::cuda::mapping {
namespace {

// A thread's elements. More take registers that other threads would use as well.
constexpr int kSteps = 8;
// What every card gives a block unasked.
constexpr int64_t kMostSharedBytes = 48 << 10;

// The scalars that the plan adds for each axis. A divisor takes two.
enum AxisScalar : uint8_t { kBoxes = 0, kInputPlane = 2, kOutputPlane = 4, kBoxExtent = 6, kSlotStride, kAxisScalars };

struct BoxPlan {
  Box box;
  Addressing addressing;
  // For each array, whether the first pass loads it. With `computes_first` it loads all, and the results cross to the
  // second. Otherwise those inputs do.
  std::vector<bool> early{};
  bool computes_first = false;
  size_t first_scalar = 0;  // Of those for the axes. The number of slots follows them.
  int64_t blocks = 1;
  int64_t shared_bytes = 0;

  [[nodiscard]] int place_of(int axis, int scalar) const {
    return addressing.scalar_word(first_scalar + (static_cast<size_t>(axis) * kAxisScalars) + scalar);
  }
  [[nodiscard]] std::string form() const {
    std::string form{'b', static_cast<char>(box.as_input.step_axis), static_cast<char>(box.as_output.step_axis)};
    for (int place = 0; place < box.axes; ++place) form += static_cast<char>(box.as_input.order[place]);
    for (const bool is_early : early) form += is_early ? '1' : '2';
    form += computes_first ? '1' : '2';
    return form + addressing.form();
  }
};

int slot_bytes(const Addressing::Array& array) { return std::max(array.bytes, 4); }

// Decides which values cross between the passes. A turned input that finds no room is read in the output's order.
void assign_passes(BoxPlan& plan, const MapOp& op, int64_t slots) {
  const auto inputs = std::span(op.views).first(op.inputs());
  const auto bytes_of = [&](size_t array) { return slots * slot_bytes(plan.addressing.arrays[array]); };
  // A cache holds what repeats, in any order.
  const auto needs_second = [&](const View& view) {
    return !is_index(view) && !is_turned(view) && distinct_part(view).count() > op.count() / 4;
  };
  int64_t of_results = 0;
  for (size_t a = inputs.size(); a < op.views.size(); ++a) of_results += bytes_of(a);
  plan.computes_first = of_results <= kMostSharedBytes && std::ranges::any_of(inputs, is_turned) &&
                        std::ranges::none_of(inputs, needs_second);
  plan.shared_bytes = plan.computes_first ? of_results : 0;
  plan.early.resize(op.views.size());
  for (size_t a = 0; a < inputs.size(); ++a) {
    const bool crosses =
        !plan.computes_first && is_turned(inputs[a]) && plan.shared_bytes + bytes_of(a) <= kMostSharedBytes;
    plan.early[a] = plan.computes_first || crosses;
    if (crosses) plan.shared_bytes += bytes_of(a);
  }
}

std::optional<BoxPlan> box_plan_of(const MapOp& op, int most_steps) {
  const auto inputs = std::span(op.views).first(op.inputs());
  const View* lead = &op.views.back();
  for (const View& view : inputs) {
    if (is_turned(view) && (lead == &op.views.back() || distinct_part(view).bytes() > distinct_part(*lead).bytes()))
      lead = &view;
  }
  const auto box = Box::around(*lead, std::min(kSteps, most_steps));
  if (!box) return std::nullopt;

  BoxPlan plan{.box = *box, .addressing = {op, box->as_output.step_axis, box->steps}};
  Addressing& addressing = plan.addressing;
  const int64_t slots = round_up(box->slots, 2);
  assign_passes(plan, op, slots);
  for (size_t a = 0; a < addressing.arrays.size(); ++a) {
    Addressing::Array& array = addressing.arrays[a];
    const BoxPass& pass = plan.early[a] ? box->as_input : box->as_output;
    array.step = array.strides[pass.step_axis] * pass.plane[pass.step_axis];
    if (array.access != PackAccess::kCounted)
      array.access = array.step == 0 && a < inputs.size() ? PackAccess::kRepeated : PackAccess::kApart;
  }
  plan.first_scalar = addressing.scalars.size();
  for (int axis = 0; axis < box->axes; ++axis) {
    const int64_t boxes = ceil_div(addressing.extents[axis], box->extents[axis]);
    plan.blocks *= boxes;
    for (const int64_t divisor : {boxes, box->as_input.plane[axis], box->as_output.plane[axis]})
      addressing.add_divisor(divisor);
    addressing.scalars.push_back(box->extents[axis]);
    addressing.scalars.push_back(box->slot_strides[axis]);
  }
  addressing.scalars.push_back(slots);
  if (plan.blocks > kMaxBlocks || !addressing.fits()) return std::nullopt;
  return plan;
}

class BoxKernel {
 public:
  BoxKernel(const Formula& formula, const BoxPlan& plan)
      : plan_(plan),
        box_(plan.box),
        inputs_(formula.layout().reads.size()),
        bits_(plan.addressing.index_bits),
        code_(ptx_, formula, plan.addressing) {}

  std::string write() {
    find_box();
    // Each array's elements.
    std::vector<Registers> values(plan_.early.size(), Registers(box_.steps));
    const bool turns = plan_.shared_bytes != 0;
    const Share first = turns ? share_of(box_.as_input, kInputPlane) : Share{};
    load(first, true, values);
    if (plan_.computes_first) compute(first, values);
    const Share second = share_of(box_.as_output, kOutputPlane);
    load(second, false, values);
    if (turns) {
      through_slots(false, first, values);
      ptx_.put("bar.sync", "0");
      through_slots(true, second, values);
    }
    if (!plan_.computes_first) compute(second, values);
    for (size_t a = inputs_; a < values.size(); ++a) code_.store_array(a, second.offsets[a], values[a], second.guards);
    // With fewer registers than two such blocks leave, the loads of one input would wait for those of another.
    return module_of(ptx_, plan_.addressing, text(kMostBoxThreads, ", 1, 1\n.minnctapersm 2"),
                     turns ? ".extern .shared .align 8 .b8 kl_slots[];\n" : "");
  }

 private:
  using Registers = ElementCode::Registers;

  // A thread's elements in one pass.
  struct Share {
    Registers offsets;
    ElementCode::Guards guards;
    Register slot, slot_step;
  };

  Register scalar(int axis, int which) { return code_.word(plan_.place_of(axis, which), 32); }
  Register widened(const Register& narrow) { return bits_ == 32 ? narrow : ptx_.make(64, "cvt.u64.u32", narrow); }

  // Neighbouring blocks write neighbouring memory.
  void find_box() {
    Register rest = ptx_.make(32, "mov.u32", "%ctaid.x");
    corner_.resize(plan_.addressing.arrays.size(), "0");
    room_.resize(box_.axes);
    for (int axis = box_.axes - 1; axis >= 0; --axis) {
      const Register number = axis == 0 ? rest : code_.peel(rest, plan_.place_of(axis, kBoxes), 32);
      const Register extent = code_.word(plan_.place_of(axis, kBoxExtent), bits_);
      const Register start = ptx_.make(bits_, text("mul.lo.s", bits_), widened(number), extent);
      code_.advance(corner_, axis, start);
      const Register left =
          ptx_.make(bits_, text("sub.s", bits_), code_.word(Addressing::axis_word(axis), bits_), start);
      room_[axis] = ptx_.make(bits_, text("min.s", bits_), left, extent);
      if (bits_ == 64) room_[axis] = ptx_.make(32, "cvt.u32.u64", room_[axis]);
    }
  }

  Share share_of(const BoxPass& pass, int plane) {
    Share share{.offsets = corner_, .guards = {}, .slot = "0", .slot_step = {}};
    Register rest = ptx_.make(32, "mov.u32", "%tid.x");
    Registers indices(box_.axes);
    for (int place = 0; place < box_.axes; ++place) {
      const int axis = pass.order[place];
      indices[axis] = code_.peel(rest, plan_.place_of(axis, plane), 32);
      code_.advance(share.offsets, axis, widened(indices[axis]));
      share.slot = ptx_.make(32, "mad.lo.s32", indices[axis], scalar(axis, kSlotStride), share.slot);
    }
    Register inside = ptx_.make(PtxWriter::kPredicate, "setp.eq.u32", rest, 0);
    for (int axis = 0; axis < box_.axes; ++axis)
      inside = ptx_.make(PtxWriter::kPredicate, "setp.lt.and.s32", indices[axis], room_[axis], inside);
    const Register step = scalar(pass.step_axis, plane);
    const Register left =
        ptx_.make(32, "selp.b32", ptx_.make(32, "sub.s32", room_[pass.step_axis], indices[pass.step_axis]), 0, inside);
    for (int k = 0; k < box_.steps; ++k)
      share.guards.each.push_back(
          ptx_.make(PtxWriter::kPredicate, "setp.gt.s32", left, ptx_.make(32, "mul.lo.s32", step, k)));
    share.guards.all = share.guards.each.back();
    share.slot_step = ptx_.make(32, "mul.lo.s32", step, scalar(pass.step_axis, kSlotStride));
    return share;
  }

  void load(const Share& share, bool early, std::vector<Registers>& values) {
    for (size_t a = 0; a < inputs_; ++a) {
      if (plan_.early[a] == early) code_.load_array(a, share.offsets[a], values[a], share.guards);
    }
  }

  void compute(const Share& share, std::vector<Registers>& values) {
    std::vector<Registers> inputs(box_.steps);
    for (int k = 0; k < box_.steps; ++k) {
      for (size_t a = 0; a < inputs_; ++a) inputs[k].push_back(values[a][k]);
    }
    const std::vector<Registers> outputs = code_.compute(inputs, share.guards);
    for (int k = 0; k < box_.steps; ++k) {
      for (size_t a = inputs_; a < values.size(); ++a) values[a][k] = outputs[k][a - inputs_];
    }
  }

  // Moves the values that cross to or from shared memory, where each array has its own slots.
  void through_slots(bool loads, const Share& share, std::vector<Registers>& elements) {
    Register start = ptx_.make(32, "mov.u32", "kl_slots");
    for (size_t a = 0; a < elements.size(); ++a) {
      if (plan_.computes_first ? a < inputs_ : !plan_.early[a]) continue;
      const int bytes = slot_bytes(plan_.addressing.arrays[a]);
      const int bits = 8 * bytes;
      const Register first = ptx_.make(32, "mad.lo.s32", share.slot, bytes, start);
      for (int k = 0; k < box_.steps; ++k) {
        const std::string place = text("[", ptx_.make(32, "mad.lo.s32", share.slot_step, k * bytes, first), "]");
        Register& element = elements[a][k];
        if (loads) element = ptx_.make(bits, text("mov.b", bits), 0);
        ptx_.put(text("@", share.guards.each[k], loads ? " ld" : " st", ".shared.u", bits), loads ? element : place,
                 loads ? place : element);
      }
      start = ptx_.make(32, "mad.lo.s32", scalar(box_.axes, 0), bytes, start);
    }
  }

  const BoxPlan& plan_;
  const Box& box_;
  size_t inputs_;
  int bits_;
  PtxWriter ptx_;
  ElementCode code_;
  Registers corner_;  // Each array's offset of the box's first element.
  Registers room_;    // How much of the box lies within the arrays, along each axis.
};

}  // namespace

bool try_in_boxes(const MapOp& op, const Stream& stream) {
  // With fewer steps the formula is so long that the memory does not matter.
  constexpr int kLeastSteps = 4;
  const int most = most_elements_a_thread(*op.formula);
  const auto plan = most < kLeastSteps ? std::nullopt : box_plan_of(op, most);
  if (!plan) return false;
  Program& program =
      generated_program(*op.formula, plan->form(), [&] { return BoxKernel(*op.formula, *plan).write(); });
  const int64_t threads =
      std::max(plan->box.as_output.threads, plan->shared_bytes == 0 ? 0 : plan->box.as_input.threads);
  launch_generated(program, kKernelName,
                   {plan->blocks, static_cast<int>(round_up(threads, kWarp)), static_cast<int>(plan->shared_bytes)}, {},
                   plan->addressing, stream);
  return true;
}

}  // namespace kl::cuda::mapping
