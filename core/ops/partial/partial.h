#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/array/view.h"
#include "core/runtime/op.h"

namespace kl {

class Stager;

// Writes the partial of the products of two vectors or, with no y, of all the elements of x. They may be empty.
struct PartialOp {
  View x;
  std::optional<View> y;
  View out;
};

// What DotPartOp is to a dot: adds all the elements of x, which is not empty, to an ExactSum in the device's memory.
struct SumPartOp {
  View x;
  void* sum = nullptr;
};

PartialOp make_partial_sum(const View& x, const View& out);
PartialOp make_partial_dot(const View& x, const View& y, const View& out);
// Stores one element of `dtype` at `out`.
void round_partial(std::span<const int64_t> words, Dtype dtype, void* out);

Cost cost(const PartialOp& op);
inline Cost cost(const SumPartOp& op) { return cost_of_touching({&op.x}); }
bool halves(const SumPartOp& op, Submit submit);
// Submits the work that adds the op's terms to `sum`, an ExactSum of their DotResult on a GPU.
void add_terms(const PartialOp& op, void* sum, Submit submit);
std::vector<OpArray> arrays_of(PartialOp& op);
void stage(const PartialOp& op, const Stager& stager);

}  // namespace kl
