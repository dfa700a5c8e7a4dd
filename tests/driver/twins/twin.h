// A twin is plain code for the CPU that does what one of the library's kernels does, from the same arguments and grid.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <string>

#include "core/base/elements.h"
#include "core/base/portable.h"
#include "tests/driver/model/run.h"

namespace stand_in {

struct Shape {
  int64_t blocks, threads, shared_bytes;
};

struct Twin {
  size_t args_bytes;
  // Copies the arguments, as a launch does.
  std::function<std::function<void(Run&)>(const void* args, Shape shape)> bind;
};

// Null if there is none.
const Twin* find_twin(const std::string& kernel);

class Twins {
 public:
  template <class Args>
  void define(const std::string& kernel, void (*twin)(const Args&, Shape, Run&)) {
    define(kernel, sizeof(Args), reinterpret_cast<AnyFunction>(twin),
           [](AnyFunction function, const void* args, Shape shape, Run& run) {
             reinterpret_cast<decltype(twin)>(function)(*static_cast<const Args*>(args), shape, run);
           });
  }

  std::map<std::string, Twin> by_name;

 private:
  using AnyFunction = void (*)();
  void define(const std::string& kernel, size_t args_bytes, AnyFunction twin,
              void (*call)(AnyFunction, const void*, Shape, Run&));
};

// One for each folder of cuda/ops that has kernels.
void define_twins_of_add(Twins& twins);
void define_twins_of_compress(Twins& twins);
void define_twins_of_copy(Twins& twins);
void define_twins_of_dot(Twins& twins);
void define_twins_of_histogram(Twins& twins);
void define_twins_of_index(Twins& twins);
void define_twins_of_mandelbrot(Twins& twins);
void define_twins_of_matmul(Twins& twins);
void define_twins_of_partial(Twins& twins);
void define_twins_of_scatter_add(Twins& twins);
void define_twins_of_sort(Twins& twins);
void define_twins_of_take(Twins& twins);
void define_twins_of_top_k(Twins& twins);
void define_twins_of_transpose(Twins& twins);

// Counters must be zeros when a kernel starts, and it leaves them so.
inline void use_counters(Run& run, void* counters, int64_t bytes) {
  const std::byte* data = run.write(static_cast<std::byte*>(counters), bytes);
  expect(std::count(data, data + bytes, std::byte{}) == bytes, run.name(), " is given counters that are not zeros");
}

// A kernel leaves anything at all in its scratch memory.
inline void use_scratch(Run& run, void* scratch, int64_t bytes) {
  std::fill_n(run.write(static_cast<std::byte*>(scratch), bytes), bytes, std::byte{0xCD});
}

#ifdef __aarch64__
using NativeHalf = __fp16;
#else
using NativeHalf = _Float16;
#endif

inline float widen(kl::Half value) { return kl::bits_as<NativeHalf>(value); }
inline float widen(kl::Bfloat value) { return kl::bits_as<float>(uint32_t{value.bits} << 16); }
inline float widen(float value) { return value; }
inline double widen(double value) { return value; }

}  // namespace stand_in
