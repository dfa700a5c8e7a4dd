#include "cuda/ops/transpose/transpose.h"
#include "cuda/ops/transpose/transpose_kernels.h"

namespace kl::cuda {

KL_DECLARE_FATBIN(transpose);

namespace transpose {

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a type
#define KL_NAME_KERNEL(variant, type, ...) \
  static KernelId kernel_of(std::type_identity<__VA_ARGS__>) { return {transpose_fatbin, #variant, #type}; }
KL_TRANSPOSE_PATHS(KL_NAME_KERNEL)
#undef KL_NAME_KERNEL

template <class Checked>
static void launch_path(const Checked& op, const Stream& stream) {
  with_path(op, [&]<class Path>(const Path& path) {
    stream.launch(kernel_of(std::type_identity<Path>()), {path.blocks, path.threads, path.shared_bytes}, path);
  });
}

}  // namespace transpose

bool is_scattered(const Transposition& op) {
  bool scattered = false;
  transpose::with_path(op, [&](const auto& path) { scattered = requires { path.index; }; });
  return scattered;
}

void execute(const Transposition& op, const Stream& stream) { transpose::launch_path(op, stream); }
void execute(const TransposeInPlaceOp& op, const Stream& stream) { transpose::launch_path(op, stream); }

}  // namespace kl::cuda
