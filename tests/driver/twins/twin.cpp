#include "tests/driver/twins/twin.h"

#include <array>
#include <vector>

namespace stand_in {

void Twins::define(const std::string& kernel, size_t args_bytes, AnyFunction twin,
                   void (*call)(AnyFunction, const void*, Shape, Run&)) {
  struct alignas(16) Aligned {
    std::array<std::byte, 16> bytes;
  };
  by_name[kernel] = {.args_bytes = args_bytes, .bind = [=](const void* args, Shape shape) {
                       std::vector<Aligned> copy((args_bytes / sizeof(Aligned)) + 1);
                       std::memcpy(copy.data(), args, args_bytes);
                       return [=](Run& run) { call(twin, copy.data(), shape, run); };
                     }};
}

const Twin* find_twin(const std::string& kernel) {
  static const auto* const all = [] {
    auto* twins = new Twins;
    for (const auto define :
         {define_twins_of_add, define_twins_of_compress, define_twins_of_copy, define_twins_of_dot,
          define_twins_of_histogram, define_twins_of_index, define_twins_of_mandelbrot, define_twins_of_matmul,
          define_twins_of_partial, define_twins_of_scatter_add, define_twins_of_sort, define_twins_of_take,
          define_twins_of_top_k, define_twins_of_transpose}) {
      define(*twins);
    }
    return twins;
  }();
  const auto found = all->by_name.find(kernel);
  return found == all->by_name.end() ? nullptr : &found->second;
}

}  // namespace stand_in
