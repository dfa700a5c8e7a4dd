#include <malloc.h>
#include <process.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <memory>
#include <utility>

#include "core/base/errors.h"
#include "core/base/platform/limits.h"
#include "core/base/platform/platform.h"
#include "core/base/platform/win32.h"
#include "core/base/portable.h"

namespace kl::platform {
namespace {

MEMORYSTATUSEX memory_status() {
  MEMORYSTATUSEX status{.dwLength = sizeof status};
  GlobalMemoryStatusEx(&status);
  return status;
}

// A container's limit on CPU time, in whole CPUs out of `cpus`.
int64_t job_quota(int64_t cpus) {
  JOBOBJECT_CPU_RATE_CONTROL_INFORMATION rate{};
  const bool capped =
      QueryInformationJobObject(nullptr, JobObjectCpuRateControlInformation, &rate, sizeof rate, nullptr) != 0 &&
      (rate.ControlFlags & JOB_OBJECT_CPU_RATE_CONTROL_HARD_CAP) != 0;
  return capped ? ceil_div(cpus * rate.CpuRate, 10000) : cpus;
}

unsigned __stdcall thread_main(void* argument) {
  const std::unique_ptr<std::function<void()>> body(static_cast<std::function<void()>*>(argument));
  const DefaultFloatMode mode;
  (*body)();
  return 0;
}

}  // namespace

std::wstring to_wide(std::string_view utf8) {
  std::wstring wide(utf8.size(), L'\0');
  const auto size = static_cast<int>(utf8.size());
  wide.resize(MultiByteToWideChar(CP_UTF8, 0, utf8.data(), size, wide.data(), size));
  return wide;
}

std::string to_utf8(std::wstring_view wide) {
  std::string utf8(3 * wide.size(), '\0');
  utf8.resize(WideCharToMultiByte(CP_UTF8, 0, wide.data(), static_cast<int>(wide.size()), utf8.data(),
                                  static_cast<int>(utf8.size()), nullptr, nullptr));
  return utf8;
}

std::string describe(DWORD code) {
  std::array<wchar_t, 512> sentence{};
  const DWORD flags = FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
  const DWORD length = FormatMessageW(flags, nullptr, code, 0, sentence.data(), sentence.size(), nullptr);
  return text(to_utf8({sentence.data(), length}), "(error ", code, ")");
}

std::optional<std::string> environment(const std::string& name) {
  constexpr DWORD kLongest = 32767;
  std::wstring value(kLongest, L'\0');
  SetLastError(ERROR_SUCCESS);
  value.resize(GetEnvironmentVariableW(to_wide(name).c_str(), value.data(), kLongest));
  if (value.empty() && GetLastError() == ERROR_ENVVAR_NOT_FOUND) return {};
  return to_utf8(value);
}

int usable_cpus() {
  const int64_t all = GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
  DWORD_PTR allowed = 0;
  DWORD_PTR system = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &allowed, &system);
  return static_cast<int>(
      std::max<int64_t>(std::min<int64_t>(allowed == 0 ? all : std::popcount(allowed), job_quota(all)), 1));
}

std::string cpu_name() {
  std::array<wchar_t, 256> name{};
  DWORD bytes = sizeof name;
  const LSTATUS status = RegGetValueW(HKEY_LOCAL_MACHINE, L"HARDWARE\\DESCRIPTION\\System\\CentralProcessor\\0",
                                      L"ProcessorNameString", RRF_RT_REG_SZ, nullptr, name.data(), &bytes);
  return status == ERROR_SUCCESS ? to_utf8(name.data()) : "CPU";
}

bool has_windows_gpu_driver() { return true; }

// Windows refuses an allocation past a job's limit, so this only makes the figures true.
int64_t container_memory() {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION job{};
  if (QueryInformationJobObject(nullptr, JobObjectExtendedLimitInformation, &job, sizeof job, nullptr) == 0)
    return kUnlimited;
  const auto limit = [&](DWORD flag, SIZE_T bytes) {
    return (job.BasicLimitInformation.LimitFlags & flag) != 0 ? static_cast<int64_t>(bytes) : kUnlimited;
  };
  return std::min(limit(JOB_OBJECT_LIMIT_JOB_MEMORY, job.JobMemoryLimit),
                  limit(JOB_OBJECT_LIMIT_PROCESS_MEMORY, job.ProcessMemoryLimit));
}

int64_t total_memory() { return std::min(static_cast<int64_t>(memory_status().ullTotalPhys), container_memory()); }

// Windows gives them only to a process with a privilege.
void prefer_large_pages(void* /*data*/, int64_t /*bytes*/) noexcept {}

// What the process may still commit allows for its job's limit.
int64_t free_memory() {
  const MEMORYSTATUSEX status = memory_status();
  return std::min(static_cast<int64_t>(std::min(status.ullAvailPhys, status.ullAvailPageFile)), container_memory());
}

void* allocate_aligned(int64_t bytes, int64_t alignment) { return _aligned_malloc(bytes, alignment); }

void free_aligned(void* data) noexcept { _aligned_free(data); }

void return_freed_memory() noexcept { _heapmin(); }

void start_thread(const char* /*name*/, std::function<void()> body, int64_t stack_bytes) {
  // The thread may outlive FreeLibrary, so from now on the library stays loaded.
  HMODULE module = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                     reinterpret_cast<LPCWSTR>(&thread_main), &module);
  auto start = std::make_unique<std::function<void()>>(std::move(body));
  const uintptr_t thread = _beginthreadex(nullptr, static_cast<unsigned>(stack_bytes), thread_main, start.get(),
                                          STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr);
  if (thread == 0) fail(KL_OUT_OF_MEMORY, "the system refused to start a thread (error ", errno, ")");
  static_cast<void>(start.release());  // The thread owns it now.
  CloseHandle(reinterpret_cast<HANDLE>(thread));
}

// A bare name is not looked for in the current folder, where anyone may have left a file of that name.
void* open_library(const std::string& path, std::string& why) {
  std::wstring wide = to_wide(path);
  std::ranges::replace(wide, L'/', L'\\');
  const bool has_folder = wide.find(L'\\') != std::wstring::npos;
  HMODULE library = LoadLibraryExW(
      wide.c_str(), nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS | (has_folder ? LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR : 0));
  if (const DWORD code = GetLastError(); library == nullptr) why = text(path, ": ", describe(code));
  return library;
}

void* find_symbol(void* library, const char* name) noexcept {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}

void call_user(void (*function)(void*), void* argument) { function(argument); }

void on_fork(void (* /*prepare*/)(), void (* /*parent*/)(), void (* /*child*/)()) {}

}  // namespace kl::platform
