#include "tests/ops/partial/reference.h"

#include <cmath>

namespace kltest {
namespace partial_reference {
namespace {

__extension__ using Wide = __int128;

Bytes partial_of(const std::vector<double>& x, const std::vector<double>& y) {
  std::vector<int64_t> words(137);
  words[136] = 1;
  // A bin for each power of two, from that of the least product of two 53-bit integers that frexp can give.
  constexpr int kLeastBin = -2252;
  std::vector<Wide> bins(4400);
  for (size_t i = 0; i < x.size(); ++i) {
    if (!std::isfinite(x[i]) || !std::isfinite(y[i])) {
      if (x[i] * y[i] != -HUGE_VAL) words[134] = 1;
      if (x[i] * y[i] != HUGE_VAL) words[135] = 1;
      continue;
    }
    int x_exponent = 0;
    int y_exponent = 0;
    const auto a = static_cast<int64_t>(std::frexp(x[i], &x_exponent) * 0x1p53);
    const auto b = static_cast<int64_t>(std::frexp(y[i], &y_exponent) * 0x1p53);
    const int bin = x_exponent + y_exponent - 106 - kLeastBin;
    bins[bin] += Wide{a} * (b % (1 << 26));
    bins[bin + 26] += Wide{a} * (b / (1 << 26));
  }
  if (words[134] != 0 || words[135] != 0) return bytes_of(words);

  Wide carry = 0;
  for (int bit = kLeastBin + 2148; bit < 32 * 133; ++bit) {
    carry += bins[bit - 2148 - kLeastBin];
    if (bit >= 0) words[bit / 32] |= static_cast<int64_t>(carry & 1) << (bit % 32);
    carry >>= 1;
  }
  words[133] = static_cast<int64_t>(carry);
  return bytes_of(words);
}

}  // namespace
}  // namespace partial_reference

Bytes reference_partial_sum(const Array& x) {
  return partial_reference::partial_of(decode(x.dtype, x.read()), std::vector<double>(x.count(), 1));
}

Bytes reference_partial_dot(const Array& x, const Array& y) {
  return partial_reference::partial_of(decode(x.dtype, x.read()), decode(y.dtype, y.read()));
}

}  // namespace kltest
