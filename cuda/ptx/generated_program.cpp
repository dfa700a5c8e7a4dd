#include "cuda/ptx/generated_program.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "core/ops/launch/launch.h"

namespace kl::cuda {

Program& generated_program(const Formula& formula, const std::string& form, FunctionRef<std::string()> write_ptx) {
  return formula.translation<Program>(text("for a GPU: ", form), [&] {
    Binary binary{.ptx = write_ptx()};
    binary.kernels = kernels_of(binary);
    return std::make_shared<Program>(std::move(binary));
  });
}

void launch_generated(Program& program, std::string_view kernel, Grid grid, std::span<const std::byte> args,
                      const Addressing& addressing, const Stream& stream) {
  const SymbolName& found = *std::ranges::find(program.binary().kernels, kernel, &SymbolName::symbol);
  LaunchOp op{.function = &program.function(found, stream.queue().device()),
              .grid = {grid.blocks, 1, 1},
              .block = {grid.threads, 1, 1},
              .shared_bytes = grid.shared_bytes,
              .parameters = addressing.words()};
  op.parameters.insert(op.parameters.begin(), args.begin(), args.end());
  dispatch(op, stream);
}

}  // namespace kl::cuda
