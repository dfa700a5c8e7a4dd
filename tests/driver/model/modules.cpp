// Modules, their kernels, and launches.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "core/jit/device/log_layout.h"
#include "tests/driver/model/images.h"
#include "tests/driver/model/memory.h"
#include "tests/driver/model/schedule.h"
#include "tests/driver/model/textures.h"
#include "tests/driver/ptx/launch.h"
#include "tests/driver/twins/twin.h"

using namespace stand_in;

namespace {

// Comparing the sizes checks that this compiler lays the arguments out as nvcc did.
void give_twin(Kernel& kernel, bool is_listed) {
  kernel.twin = find_twin(kernel.name);
  if (kernel.twin == nullptr) misuse(kernel.name, " has no twin in tests/driver/twins");
  if (!is_listed) kernel.parameter_bytes = {kernel.twin->args_bytes};
  expect(kernel.parameter_bytes == std::vector{kernel.twin->args_bytes}, kernel.name,
         " takes an argument of another size than the host's ", kernel.twin->args_bytes, " bytes");
}

bool is_generated(const Kernel& kernel) {
  const std::string& name = kernel.name;
  return kernel.module->ptx &&
         (name.starts_with("kl_map") || name.starts_with("kl_reduce") || name.starts_with("kl_scan"));
}

// For a real assembler to check.
void keep(const std::string& ptx) {
  const char* folder = std::getenv("STAND_IN_KEEP_PTX");
  if (folder != nullptr) std::ofstream(folder + ("/" + std::to_string(std::hash<std::string>()(ptx))) + ".ptx") << ptx;
}

// Each parameter's bytes in hexadecimal, after a space.
std::string parameters_text(const Kernel& kernel, void** parameters) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (size_t i = 0; i < kernel.parameter_bytes.size(); ++i) {
    text += ' ';
    for (size_t at = 0; at < kernel.parameter_bytes[i]; ++at) {
      const uint8_t byte = static_cast<const uint8_t*>(parameters[i])[at];
      text += {kDigits[byte >> 4], kDigits[byte & 15]};
    }
  }
  return text;
}

}  // namespace

STAND_IN_EXPORT CUresult cuModuleLoadDataEx(CUmodule* handle, const void* image, unsigned /*option_count*/,
                                            CUjit_option* /*options*/, void** /*values*/) {
  const Call call(__func__);
  if (call.status() != CUDA_SUCCESS) return call.status();
  Module module{.context = &call.context()};
  if (const CUresult code = read_image(image, module); code != CUDA_SUCCESS) return code;
  if (module.ptx && !config().compiles) return CUDA_ERROR_JIT_COMPILER_NOT_FOUND;
  call.note();
  *handle = call.new_handle<CUmodule>();
  state().modules[*handle] = std::move(module);
  return CUDA_SUCCESS;
}

STAND_IN_EXPORT CUresult cuModuleUnload(CUmodule handle) {
  const Call call(__func__);
  const Module& module = call.module(handle);
  expect(state().host.follows(module.launches), call.name, " unloads a module while a launch may still use it");
  if (module.log_target != 0) deallocate(call, Memory::kDevice, module.log_target);
  std::erase_if(state().kernels, [&](const auto& entry) { return entry.second->module == &module; });
  state().modules.erase(handle);
  return call.status();
}

STAND_IN_EXPORT CUresult cuModuleGetFunction(CUfunction* handle, CUmodule module_handle, const char* name) {
  const Call call(__func__);
  Module& module = call.module(module_handle);
  if (module.lists_kernels && !module.kernels.contains(name)) {
    expect(!module.is_fatbin, "the fatbin defines no kernel ", name);
    return CUDA_ERROR_NOT_FOUND;
  }
  Kernel& kernel = module.kernels[name];
  kernel.module = &module;
  kernel.name = name;
  if (module.is_fatbin) give_twin(kernel, module.lists_kernels);
  if (is_generated(kernel) && !kernel.program) {
    keep(*module.ptx);
    kernel.program = ptx::parse_kernel(module.ptx, name);
  }
  *handle = call.new_handle<CUfunction>();
  state().kernels[*handle] = &kernel;
  return call.status();
}

// The only variable that the library asks for is the one that says where kernels log.
STAND_IN_EXPORT CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* bytes, CUmodule handle, const char* name) {
  const Call call(__func__);
  Module& module = call.module(handle);
  if (std::strstr(name, "kl_log_target") == nullptr) return CUDA_ERROR_NOT_FOUND;
  if (module.log_target == 0) {
    const CUresult code = allocate(call, Memory::kDevice, sizeof(kl_log_detail::Target), module.log_target);
    if (code != CUDA_SUCCESS) return code;
  }
  *address = module.log_target;
  *bytes = sizeof(kl_log_detail::Target);
  return call.status();
}

STAND_IN_EXPORT CUresult cuFuncGetAttribute(int* value, CUfunction_attribute which, CUfunction handle) {
  const Call call(__func__);
  expect(which == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK || which == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
         "function attribute ", static_cast<int>(which), " has yet to be added to the stand-in");
  const Kernel& kernel = call.kernel(handle);
  const int shared_bytes = kernel.program ? static_cast<int>(kernel.program->shared_bytes) : 0;
  *value = which == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? kernel.most_threads : shared_bytes;
  return call.status();
}

STAND_IN_EXPORT CUresult cuFuncSetAttribute(CUfunction handle, CUfunction_attribute which, int value) {
  const Call call(__func__);
  expect(which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, "function attribute ", static_cast<int>(which),
         " has yet to be added to the stand-in");
  expect(value <= call.context().card.most_shared_bytes, call.name, " asks for more shared memory than the card has");
  call.kernel(handle).most_shared_bytes = value;
  return call.status();
}

STAND_IN_EXPORT CUresult cuFuncGetParamInfo(CUfunction handle, size_t index, size_t* offset, size_t* bytes) {
  const Call call(__func__);
  call.note();
  const Kernel& kernel = call.kernel(handle);
  if (index >= kernel.parameter_bytes.size()) return CUDA_ERROR_INVALID_VALUE;
  *offset = 0;  // The stand-in lays out no parameters.
  *bytes = kernel.parameter_bytes[index];
  return call.status();
}

STAND_IN_EXPORT CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction handle, int threads,
                                                                     size_t /*shared_bytes*/) {
  const Call call(__func__);
  const int by_threads = threads > call.kernel(handle).most_threads ? 0 : kMostThreadsInMultiprocessor / threads;
  *blocks = std::min(by_threads, call.context().card.resident_blocks);
  return call.status();
}

STAND_IN_EXPORT CUresult cuLaunchKernel(CUfunction handle, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                        CUstream stream_handle, void** parameters, void** /*extra*/) {
  const Call call(__func__);
  const Kernel& kernel = call.kernel(handle);
  const auto& stream = call.stream(stream_handle);
  const Shape shape{.blocks = int64_t{grid_x} * grid_y * grid_z,
                    .threads = int64_t{block_x} * block_y * block_z,
                    .shared_bytes = shared_bytes};
  expect(grid_x <= INT32_MAX && std::max(grid_y, grid_z) <= kMostGridHeight && shape.blocks > 0, kernel.name,
         " is launched with a grid past the limits");
  expect(block_z <= kMostBlockDepth && shape.threads > 0 && shape.threads <= kernel.most_threads, kernel.name,
         " is launched with a block past the limits");
  expect(shape.shared_bytes <= kernel.most_shared_bytes, kernel.name, " is launched with shared memory past the limit");
  call.note(" ", kernel.name, " blocks=", shape.blocks, " threads=", shape.threads,
            kernel.twin == nullptr ? parameters_text(kernel, parameters) : "");

  Work work{.name = kernel.name};
  if (const auto fault = static_cast<CUresult>(call.context().card.sticky_error); fault != CUDA_SUCCESS) {
    work.body = [context = &call.context(), fault](Run&) { context->sticky_error = fault; };
  } else if (kernel.twin != nullptr) {
    work.body = kernel.twin->bind(parameters[0], shape);
  } else if (kernel.program) {
    const ptx::Grid grid{{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes};
    work.body = ptx::bind(kernel.program, grid, parameters);
  }
  const bool is_users = kernel.twin == nullptr && !kernel.program;
  if (is_users && !work.body) work.body = read_textures(kernel, parameters, Tick{stream->number, stream->queued + 1});
  enqueue(stream, std::move(work));
  kernel.module->launches.join(Tick{stream->number, stream->queued});
  return call.status();
}
