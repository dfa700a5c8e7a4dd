// A map's kernel is generated for its formula and the form of its layout. This chooses which kind.
#include "cuda/ops/map/map.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>

#include "core/base/errors.h"
#include "core/ops/map/map_plan.h"
#include "cuda/kernel/packs.h"
#include "cuda/ops/map/map_kernels.h"

namespace kl::cuda {
namespace mapping {

int most_elements_a_thread(const Formula& formula) {
  // The driver's compile takes time in proportion.
  constexpr size_t kMostInstructions = 1024;
  const size_t fitting = std::max<size_t>(kMostInstructions / formula.code().instructions.size(), 1);
  // Where elements loop for different times, a thread that has several only waits longer.
  return formula.code().has_loops && fitting > 4 ? 4 : static_cast<int>(std::bit_floor(fitting));
}

std::string module_of(const PtxWriter& body, const Addressing& addressing, std::string_view bounds,
                      std::string_view declarations) {
  return text(".version 6.0\n.target sm_60\n.address_size 64\n", declarations, ".visible .entry ", kKernelName,
              "(.param .align 8 .b8 kl_words[", addressing.size(), "])\n.maxntid ", bounds, "\n{\n", body.block(),
              "ret;\n}\n");
}

namespace {

// Both are elements for each multiprocessor. Fewer than the first take about as long as a launch in any kernel. A
// compile takes about 20 ms, once for each form of layout, which only large arrays earn back.
constexpr int64_t kLeastForBoxes = 512;
constexpr int64_t kLeastForCompile = 8192;

bool suits_boxes(const MapOp& op, const Stream& stream) {
  if (op.count() < kLeastForBoxes * stream.multiprocessors()) return false;
  // Packs serve an input as well as boxes if they are no further apart there than the widest access.
  const int pack = pack_of(op);
  return pack == 1 || std::ranges::any_of(std::span(op.views).first(op.inputs()), [&](const View& view) {
           return !is_index(view) && std::abs(view.stride(-1)) * view.dtype.bytes() * pack > kPackBytes;
         });
}

}  // namespace
}  // namespace mapping

void execute(const MapOp& op, const Stream& stream) {
  if (!mapping::suits_boxes(op, stream) || !mapping::try_in_boxes(op, stream)) mapping::launch_in_packs(op, stream);
}

bool try_as_map(std::string_view statements, std::initializer_list<View> views, const Stream& stream) {
  const View& out = *std::rbegin(views);
  if (out.count() < mapping::kLeastForCompile * stream.multiprocessors()) return false;
  const std::array variables = {MapVariable{"out", out.dtype, true}, MapVariable{"a", out.dtype, true},
                                MapVariable{"b", out.dtype, true}};
  const auto plan = MapPlan::find(statements, std::span(variables).first(views.size()));
  try {
    execute(make_map(plan->formula, {.views = views, .scalars = {}}), stream);
  } catch (const Error& error) {
    if (error.cuda_code != CUDA_ERROR_JIT_COMPILER_NOT_FOUND && error.cuda_code != CUDA_ERROR_JIT_COMPILATION_DISABLED)
      throw;
    return false;
  }
  return true;
}

}  // namespace kl::cuda
