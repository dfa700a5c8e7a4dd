#include "core/ops/add/add.h"
#include "cuda/kernel/elementwise.h"

namespace kl::cuda {

KL_DECLARE_FATBIN(add);

void execute(const AddOp& op, const Stream& stream) {
  launch_elementwise(stream, add_fatbin, "out = a + b", op.out, op.a, op.b);
}

}  // namespace kl::cuda
