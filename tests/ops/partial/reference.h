// The words of a partial as kernlet.h lays them out, by arithmetic that shares nothing with the library's.
#pragma once

#include "tests/data/array.h"

namespace kltest {

Bytes reference_partial_sum(const Array& x);
Bytes reference_partial_dot(const Array& x, const Array& y);

}  // namespace kltest
