/* usage: kernlet_exit_while_busy long-call|short-calls|compile return|ExitProcess
 * Exits while other threads are inside Kernlet. Windows kills them first, so whatever waits for them at exit hangs. */
#include <kernlet.h>
#include <stdio.h>
#include <string.h>
#include <windows.h>

#include "mock_nvrtc.h"

/* kExited is a status that no crash gives. */
enum { kExited = 42, kThreads = 3, kSide = 256, kSettleMs = 300, kPatienceMs = 60000 };

static void check(kl_status status, kl_error* const* error) {
  if (status == KL_OK) return;
  fprintf(stderr, "%s\n", kl_error_message(*error));
  TerminateProcess(GetCurrentProcess(), 1);
}

/* These points never escape, and lie outside the parts of the set that can be told without iterating. */
static void draw(int64_t side, uint32_t max_iter) {
  uint32_t counts[kSide * kSide];
  const kl_view out = {
      .size = sizeof out, .host = counts, .dtype = KL_U32, .ndim = 2, .shape = {side, side}, .strides = {side, 1}};
  const kl_mandelbrot_desc desc = {
      .size = sizeof desc, .max_iter = max_iter, .x0 = -1.757, .x1 = -1.755, .y0 = 0, .y1 = 0.001};
  kl_error* error = NULL;
  check(kl_mandelbrot(0, &desc, &out, NULL, &error), &error);
}

static DWORD WINAPI long_call(void* unused) {
  (void)unused;
  draw(kSide, UINT32_MAX);
  return 0;
}

/* A thread that is killed here is likely to hold one of Kernlet's locks. */
static DWORD WINAPI short_calls(void* unused) {
  (void)unused;
  for (;;) draw(1, 1);
  return 0;
}

static DWORD WINAPI compile(void* unused) {
  (void)unused;
  const kl_build_option option = {.size = sizeof option, .kind = KL_BUILD_ARCH, .value = "sm_75"};
  kl_program program;
  kl_error* error = NULL;
  check(kl_program_build(ENDLESS_SOURCE, strlen(ENDLESS_SOURCE), NULL, &option, 1, &program, &error), &error);
  return 0;
}

int main(int count, char** arguments) {
  if (count != 3) return 2;
  LPTHREAD_START_ROUTINE work = NULL;
  if (strcmp(arguments[1], "long-call") == 0) work = long_call;
  if (strcmp(arguments[1], "short-calls") == 0) work = short_calls;
  if (strcmp(arguments[1], "compile") == 0) work = compile;
  if (work == NULL) return 2;

  draw(1, 1); /* So that the profile has a row to print. */
  HANDLE compiling = CreateEventA(NULL, TRUE, FALSE, COMPILING_EVENT);
  HANDLE threads[kThreads];
  for (int i = 0; i < kThreads; ++i) threads[i] = CreateThread(NULL, 0, work, NULL, 0, NULL);
  if (work == compile && WaitForSingleObject(compiling, kPatienceMs) != WAIT_OBJECT_0) {
    fputs("the compile never began\n", stderr);
    return 1;
  }
  if (WaitForMultipleObjects(kThreads, threads, FALSE, kSettleMs) != WAIT_TIMEOUT) {
    fputs("a thread is not busy\n", stderr);
    return 1;
  }
  if (strcmp(arguments[2], "ExitProcess") == 0) ExitProcess(kExited);
  return kExited;
}
