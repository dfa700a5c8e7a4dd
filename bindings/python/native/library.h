// Calling libkernlet, which _library.py has loaded, and raising its errors.
#pragma once

#include <kernlet.h>

#include <string>
#include <string_view>
#include <vector>

#include "callbacks.h"
#include "gil.h"
#include "interrupts.h"

// The function kl_<name> of the loaded library, with the type that the header gives it.
#define KL(name)                                                                                          \
  ([] {                                                                                                   \
    static auto* const function = reinterpret_cast<decltype(&kl_##name)>(::kernlet::symbol("kl_" #name)); \
    return function;                                                                                      \
  }())

namespace kernlet {

// The Python objects that the package gives this module at import. They are never released.
struct Hooks {
  py::handle make_error;
  py::handle dtype_codes;
  py::handle deliver;
  PyTypeObject* result_class;
  py::handle storage;
  py::handle layout;
};
inline Hooks hooks;

void* symbol(const char* name);

// Deals with what a call left behind: an interrupt, messages, and `error`, which it raises and frees.
void finish_call(kl_status status, kl_error* error, const std::vector<Message>& messages, bool interrupted);
// Releases a handle, on any thread, with or without the GIL. What lent its memory is let go at once if possible.
void release(kl_handle handle) noexcept;
// Raises what the library would for a bad argument.
[[noreturn]] void refuse(const char* operation, const std::string& message);

py::str decoded(std::string_view text);

// Calls a function that returns a status, without the GIL, and raises its error. If it may have done some of its work,
// `note_work` is called before anything is raised.
template <class Note, class Function, class... Args>
void call_and_note(Note note_work, Function* function, Args... args) {
  kl_status status = KL_OK;
  kl_error* error = nullptr;
  std::vector<Message> messages;
  bool interrupted = false;
  {
    const InterruptibleCall interruptible;
    const MessageCapture capture(messages);
    status = function(args..., &error);
    interrupted = interruptible.interrupted();
  }
  if (status == KL_OK || status == KL_CANCELLED) note_work();
  if (status != KL_OK || interrupted || !messages.empty()) finish_call(status, error, messages, interrupted);
}

template <class Function, class... Args>
void call(Function* function, Args... args) {
  call_and_note([] {}, function, args...);
}

// The same for a function whose last argument before the error is its result.
template <class Result, class Function, class... Args>
Result fetch(Function* function, Args... args) {
  Result result{};
  if constexpr (requires { result.size; }) result.size = sizeof result;
  call(function, args..., &result);
  return result;
}

// The same for one that hands out text. It asks until the text fits, since it may grow between two calls.
template <class Function, class... Args>
std::string fetch_text(Function* function, Args... args) {
  std::string text;
  for (;;) {
    const auto capacity = static_cast<int64_t>(text.size());
    const auto length = fetch<int64_t>(function, args..., text.empty() ? nullptr : text.data(), capacity);
    text.resize(length < capacity ? length : length + 1);
    if (length < capacity) return text;
  }
}

// `text` as a C string. One with a zero byte inside is refused, because the library would see only its start.
const char* c_string(const std::string& text, const char* operation);

}  // namespace kernlet
