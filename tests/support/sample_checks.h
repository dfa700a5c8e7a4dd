// The ops' samples in the form that check_op takes.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include "tests/samples/sample.h"
#include "tests/support/check_op.h"

namespace kltest {

// Calls check(op, inputs, outputs).
template <class Check>
void with_sample(const samples::Sample& sample, const Check& check) {
  const std::vector<Bytes> expected = sample.expected();
  REQUIRE(expected.size() == sample.outputs.size());
  std::vector<Output> outputs;
  outputs.reserve(expected.size());
  for (size_t i = 0; i < expected.size(); ++i) outputs.push_back({sample.outputs[i], expected[i]});
  const Op op = [&](kl_queue queue, const std::vector<kl_view>& views) {
    return attempt(sample.call, queue, views.data());
  };
  check(op, sample.inputs, outputs);
}

enum class SampleDtypes : uint8_t { kFirst, kAll };

// The same for each usage of the matrix product, of partials, and of the ops that order, move and count. Their arrays
// are contiguous.
template <class Check>
void with_movement_samples(samples::Size size, SampleDtypes dtypes, const Check& check) {
  constexpr std::array<std::string_view, 8> kOps{"matmul",   "sort",        "top_k",     "take",
                                                 "compress", "scatter_add", "histogram", "partial"};
  for (const samples::OpUsages& op : samples::every_op()) {
    if (std::ranges::count(kOps, std::string_view(op.op)) == 0) continue;
    for (const samples::Usage& usage : op.usages) {
      for (const kl_dtype dtype : usage.dtypes) {
        INFO(sample_name(op, usage, dtype, size));
        with_sample(make_sample(usage, dtype, size), check);
        if (dtypes == SampleDtypes::kFirst) break;
      }
    }
  }
}

}  // namespace kltest
