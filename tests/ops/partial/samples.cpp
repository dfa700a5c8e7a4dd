#include "tests/ops/partial/reference.h"
#include "tests/samples/sample.h"

namespace kltest::samples::partial {
namespace {

Sample of_sum(Random& random, kl_dtype dtype, Size size) {
  const Array x = random.filled({dtype, {size.rows, size.cols}}, Values::kOrdinary);
  return {.inputs = {x},
          .outputs = {Array(KL_I64, {KL_PARTIAL_LENGTH})},
          .call = [](kl_queue queue, const kl_view* v,
                     kl_error** error) { return kl_partial_sum(queue, &v[0], &v[1], nullptr, error); },
          .expected = [=] { return std::vector<Bytes>{reference_partial_sum(x)}; }};
}

Sample of_dot(Random& random, kl_dtype dtype, Size size) {
  const Array x = random.filled({dtype, {size.rows * size.cols}}, Values::kOrdinary);
  const Array y = random.filled({dtype, x.shape}, Values::kOrdinary);
  return {.inputs = {x, y},
          .outputs = {Array(KL_I64, {KL_PARTIAL_LENGTH})},
          .call = [](kl_queue queue, const kl_view* v,
                     kl_error** error) { return kl_partial_dot(queue, &v[0], &v[1], &v[2], nullptr, error); },
          .expected = [=] { return std::vector<Bytes>{reference_partial_dot(x, y)}; }};
}

}  // namespace

std::vector<Usage> usages() {
  return {{"sum", {KL_F32, KL_F64, KL_F16, KL_BF16}, of_sum}, {"dot", {KL_F32, KL_F64, KL_F16, KL_BF16}, of_dot}};
}

}  // namespace kltest::samples::partial
