/* Kernlet: CUDA kernels, and CPU ones that return the same bits. This C99 header is the whole interface.
 *
 * These rules hold for every function:
 *
 * Errors    A function returns KL_OK or another status. Its last argument may be NULL; otherwise it receives NULL on
 *           success and, on failure, an error that the caller frees with kl_error_free. A call that is refused for
 *           its arguments writes nothing else.
 * Threads   Any function may be called from any thread at any time. Nothing is kept per thread but what it gives to
 *           kl_cancel_attach, and its CUDA context and floating-point mode are left as they were.
 * Handles   A handle is never 0. A stale one, or one of another kind, gives KL_INVALID_HANDLE. Objects and queued
 *           work keep alive what they need, so handles may be released in any order.
 * Structs   Zero a struct, then set its `size` to its sizeof. Later versions only append fields, and zero means "the
 *           default" in each of them. In an array of structs, the first one's `size` is the step.
 * Text      Strings are UTF-8. A function that hands out text or bytes takes (data, capacity, length): it sets
 *           *length to the full length, and copies everything and a closing zero byte if capacity > *length.
 *           Pass (NULL, 0, &length) to ask for the length.
 * Callbacks A callback returns: it does not throw or jump out. Two that run at once must not each wait for the other,
 *           which releasing the other's handle does.
 * Fork      A forked child can use the CPU, and a GPU only if its parent had not started CUDA. Work that was queued
 *           at the fork stays with the parent: the first wait for such a queue gives KL_FORKED, as do its outputs.
 * Failures  Where work fails or is cancelled once it is queued or begun, its outputs in buffers keep that error until
 *           they are overwritten. Reading or leasing them gives it, and so does what is computed from them. (1.1)
 * Pointers  The library keeps no pointer after a call returns, except where a function says so.
 */
#ifndef KERNLET_H
#define KERNLET_H

#include <stdint.h>

#if defined(_WIN32) && defined(KERNLET_BUILDING)
#define KL_API __declspec(dllexport)
#elif defined(_WIN32)
#define KL_API __declspec(dllimport)
#else
#define KL_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Versions ---------------------------------------------------------------------------------------------------- */

enum { KL_ABI_MAJOR = 1, KL_ABI_MINOR = 1 };

/* The loaded library's ABI version. A program works with the major it was built for and that minor or a later one.
 * What a later minor added is marked with it, as (1.1).
 * Either pointer may be NULL. This signature never changes. */
KL_API void kl_abi_version(int32_t* major, int32_t* minor);

/* The release, such as "0.2.0". The text is static: do not free it. */
KL_API const char* kl_version(void);

/* ---- Errors ------------------------------------------------------------------------------------------------------ */

typedef int32_t kl_status;
enum {
  KL_OK = 0,
  KL_INVALID_ARGUMENT = 1,   /* The message names the argument. */
  KL_INVALID_HANDLE = 2,     /* Released already, of another kind, or never a handle. */
  KL_UNSUPPORTED = 3,        /* A sound request that this op, device or build cannot serve. */
  KL_OUT_OF_MEMORY = 4,      /* Later calls work as before. */
  KL_DEVICE_UNAVAILABLE = 5, /* A GPU was asked for and cannot be used; the message says why. */
  KL_DEVICE_LOST = 6,        /* A kernel faulted. Work on that GPU fails with this first cause from now on. */
  KL_FORKED = 7,             /* The work belongs to the parent of this process. */
  KL_LEASED = 8,             /* The buffer would have to move, and a lease holds it in place. */
  KL_BUILD_FAILED = 9,       /* Source did not compile; see kl_error_build_log. */
  KL_NOT_FOUND = 10,         /* No such kernel, file or compiler; the message lists what exists or was tried. */
  KL_CUDA_ERROR = 11,        /* Any other failure of CUDA; see kl_error_cuda_code. */
  KL_INTERNAL_ERROR = 12,    /* A fault in Kernlet. */
  KL_CANCELLED = 13,         /* See kl_cancel_request. (1.1) */
  KL_FILE_ERROR = 14,        /* An index's file cannot be read or written, or is damaged or too new. (1.1) */
  KL_KERNEL_FAULT = 15       /* A user's kernel was stopped on the CPU, which works as before. (1.1) */
};

typedef struct kl_error kl_error;

/* The parts of an error. Strings are never NULL, and live until kl_error_free. A NULL error gives 0 or "". Where
 * earlier work is what failed, the operation is that work's. */
KL_API kl_status kl_error_status(const kl_error* error);
KL_API const char* kl_error_operation(const kl_error* error); /* The function's name without "kl_", such as "add". */
KL_API const char* kl_error_message(const kl_error* error);
KL_API int32_t kl_error_cuda_code(const kl_error* error); /* A cudaError_t, or 0. */
KL_API const char* kl_error_build_log(const kl_error* error);

/* Frees an error. NULL is allowed. */
KL_API void kl_error_free(kl_error* error);

/* ---- One-call forms ---------------------------------------------------------------------------------------------- */

/* The ops below on contiguous host memory, with no set-up. The library chooses the device, and the result is ready
 * when the call returns. A pointer to no elements may be NULL. `window` is x0, x1, y0, y1. */
KL_API kl_status kl_add_f32(const float* a, const float* b, float* out, int64_t n, kl_error** error);
KL_API kl_status kl_dot_f32(const float* x, const float* y, int64_t n, float* out, kl_error** error);
KL_API kl_status kl_dot_f64(const double* x, const double* y, int64_t n, double* out, kl_error** error);
KL_API kl_status kl_transpose_f32(const float* in, float* out, int64_t rows, int64_t cols, kl_error** error);
KL_API kl_status kl_mandelbrot_u32(const double* window, int64_t width, int64_t height, uint32_t max_iter,
                                   uint32_t* out, kl_error** error);

/* ---- Handles ----------------------------------------------------------------------------------------------------- */

typedef uint64_t kl_handle;
typedef uint64_t kl_device;
typedef uint64_t kl_queue;
typedef uint64_t kl_event;
typedef uint64_t kl_buffer;
typedef uint64_t kl_lease;
typedef uint64_t kl_callback;
typedef uint64_t kl_program;
typedef uint64_t kl_kernel;
typedef uint64_t kl_cancel;
typedef uint64_t kl_index;
typedef uint64_t kl_filter;

/* Releases a handle of any kind. Work queued on it goes on, and is not waited for; but when memory goes past the pool's
 * limit and back to CUDA, CUDA may wait for the device. Releasing a kl_callback waits until no call of it is running
 * on another thread, and none starts afterwards. Devices and their default queues belong to the library: releasing one
 * is refused. */
KL_API kl_status kl_release(kl_handle handle, kl_error** error);

/* How many handles await kl_release, for finding leaks. */
KL_API kl_status kl_live_handles(int64_t* count, kl_error** error);

/* ---- Cancelling (1.1) -------------------------------------------------------------------------------------------- */

/* Makes a token. `poll` may be NULL. Otherwise a call that obeys the token asks it about every 40 ms, on the caller's
 * own thread, and a result other than 0 requests the token. It calls no function here. */
typedef int32_t (*kl_poll_fn)(void* user);
KL_API kl_status kl_cancel_create(kl_poll_fn poll, void* user, kl_cancel* token, kl_error** error);

/* This thread's later calls obey `token`, until it is released; 0 means none. So does the work that they queue on
 * the CPU. `previous` may be NULL; otherwise it receives the token that was attached before, or 0. */
KL_API kl_status kl_cancel_attach(kl_cancel token, kl_cancel* previous, kl_error** error);

/* Cancels, from any thread and for good, all that obeys the token. It does not wait. Ops, waits and builds then give
 * KL_CANCELLED within about 100 ms, or at once if they come later; other calls do so only where they would wait.
 * The CPU's work stops, and leaves its outputs unspecified. What a GPU has been given goes on, and its memory lasts
 * until then. A wait that is cancelled leaves alone the work that does not obey the token. A queue reports cancelled
 * work as its failure only while no call has returned KL_CANCELLED for that token. */
KL_API kl_status kl_cancel_request(kl_cancel token, kl_error** error);

/* ---- Settings ---------------------------------------------------------------------------------------------------- */

/* A setting starts from the environment variable KERNLET_<NAME>, read at the first call that needs one.
 *
 *   device        "auto", "cpu", "cuda" or "cuda:N": where calls on host memory run, and what kl_device_find(NULL) is.
 *   threads       "auto" or a count: CPU threads for one call.
 *   simd          "auto" or a name from kl_device_info.simd_targets: the CPU's vector instructions.
 *   log           "off", "error", "info" or "debug": what is printed to standard error.
 *   profile       "0" or "1": whether calls are timed for kl_profile_read, and the table printed at exit.
 *   pool_limit    "auto" or bytes: how much released memory each pool keeps for reuse.
 *   memory_limit  "auto" or bytes: how much of each device's own memory the library may hold.
 *   nvrtc         "auto", or the path of the NVRTC library or of its folder.
 *   nvcc          "auto", "off" or the path of nvcc, for the sources that NVRTC rejects. (1.1)
 *   cxx           "auto", "off" or the path of g++ or clang++, for users' kernels on the CPU. (1.1)
 *   cache_dir     "auto", "off" or the folder for compiled programs. A leading ~ is the home folder.
 *   cache_limit   "auto" or bytes: the size of that folder.
 *   gpu_paths     "auto", or what other cards need, forced on this one for a test: some of slow_f64, watchdog,
 *                 batched_launches, small_gpu and old_driver, with commas between. Results keep their bits. (1.1)
 *
 * Bytes may end in K, M or G (powers of 1024). A bad value in the environment fails the calls that need settings,
 * naming the variable, until it is set to a good one. A NULL or empty `value` means the default. */
KL_API kl_status kl_setting_set(const char* name, const char* value, kl_error** error);
KL_API kl_status kl_setting_get(const char* name, char* data, int64_t capacity, int64_t* length, kl_error** error);

/* ---- Devices ----------------------------------------------------------------------------------------------------- */

enum { KL_DEVICE_CPU = 1, KL_DEVICE_CUDA = 2 }; /* The same numbers as DLPack's. */

typedef struct kl_device_info {
  uint32_t size;
  int32_t kind;             /* KL_DEVICE_CPU or KL_DEVICE_CUDA. */
  int32_t ordinal;          /* N in "cuda:N"; 0 for the CPU. */
  int32_t processors;       /* Multiprocessors of a GPU; threads that the CPU uses. */
  int32_t compute_major;    /* Compute capability; 0 for the CPU. */
  int32_t compute_minor;    /* Its second part. */
  int32_t driver_version;   /* The newest CUDA that the driver serves, as 1000 * major + 10 * minor; 0 for the CPU. */
  int32_t runtime_version;  /* The CUDA that the library was built with, likewise. */
  int64_t memory_bytes;     /* All of the device's memory. */
  const char* id;           /* "cpu" or "cuda:N". The strings are static: do not free them. */
  const char* name;         /* The maker's name for it. */
  const char* simd;         /* The vector target in use; "" for a GPU. */
  const char* simd_targets; /* Those that can be used here, best first, separated by spaces. */
} kl_device_info;

/* Sets *count to the number of usable devices and fills `devices` with up to `capacity` of them: the CPU, then each
 * GPU. A device always has the same handle. This loads the driver, but creates no CUDA context. */
KL_API kl_status kl_device_list(kl_device* devices, int32_t capacity, int32_t* count, kl_error** error);

/* The device called "cpu", "cuda" (the first GPU), "cuda:N", or "auto" or NULL: the one that the `device` setting
 * names, else the first GPU that is not busy or full, else the CPU. Finding that out creates the GPU's context. To
 * learn why there is no GPU, ask for "cuda", then for its default queue, and read the error. */
KL_API kl_status kl_device_find(const char* name, kl_device* device, kl_error** error);

KL_API kl_status kl_device_get_info(kl_device device, kl_device_info* info, kl_error** error);

/* ---- Queues and events ------------------------------------------------------------------------------------------- */

/* A queue runs its work in order. Two queues are ordered only by events. A caller that gets thousands of ops, or much
 * released memory, ahead of its queues is held back until they catch up.
 *
 * While the caller captures a CUDA graph on a queue's stream, an op on buffers alone joins the graph, which keeps those
 * buffers alive and in place. A call that would wait for that queue, or record on it, gives KL_UNSUPPORTED and leaves
 * the capture valid. (1.1) */

enum { KL_QUEUE_WRAP_STREAM = 1 };

typedef struct kl_queue_desc {
  uint32_t size;
  uint32_t flags;
  kl_device device;
  /* With KL_QUEUE_WRAP_STREAM, a cudaStream_t of the device's primary context to run on. 0 and 1 are the legacy
   * default stream. It stays the caller's, and must exist until the queue is released. */
  uint64_t stream;
  const char* name; /* Shown by profilers; may be NULL. */
} kl_queue_desc;

typedef struct kl_queue_info {
  uint32_t size;
  uint32_t flags;
  kl_device device;
  uint64_t stream; /* The cudaStream_t, valid until the queue is released; 0 on the CPU. */
} kl_queue_info;

KL_API kl_status kl_queue_create(const kl_queue_desc* desc, kl_queue* queue, kl_error** error);

/* The queue that runs calls made with queue 0 on this device's buffers. It always has the same handle. */
KL_API kl_status kl_queue_default(kl_device device, kl_queue* queue, kl_error** error);

KL_API kl_status kl_queue_get_info(kl_queue queue, kl_queue_info* info, kl_error** error);

/* Has the device start on what is queued, without waiting for it. */
KL_API kl_status kl_queue_flush(kl_queue queue, kl_error** error);

/* Waits for the work queued so far, and reports its failure if it had one. */
KL_API kl_status kl_queue_wait(kl_queue queue, kl_error** error);

/* Sets *done to 1 if the work queued so far has ended, else to 0. */
KL_API kl_status kl_queue_poll(kl_queue queue, int32_t* done, kl_error** error);

/* Makes work that is queued from now on wait for `event`, which may be of any device. A GPU's queue cannot wait for
 * the CPU by itself, so for a CPU's event this call waits in its place. */
KL_API kl_status kl_queue_wait_event(kl_queue queue, kl_event event, kl_error** error);

/* Calls `function` once, when the work queued so far has ended or its device is lost. It runs on a thread of the
 * library, in the order of the calls for this queue, and does not hold up later work. It may call any function here.
 * If `callback` is not NULL it receives a handle to release, which cancels a call that has not begun. */
typedef void (*kl_completion_fn)(void* user, kl_status status);
KL_API kl_status kl_queue_notify(kl_queue queue, kl_completion_fn function, void* user, kl_callback* callback,
                                 kl_error** error);

/* Marks the end of the work queued so far. */
KL_API kl_status kl_event_record(kl_queue queue, kl_event* event, kl_error** error);
KL_API kl_status kl_event_wait(kl_event event, kl_error** error);
KL_API kl_status kl_event_poll(kl_event event, int32_t* done, kl_error** error);

/* Waits for two events of one device and gives the time from `start` to `end` on that device's clock. */
KL_API kl_status kl_event_elapsed(kl_event start, kl_event end, double* seconds, kl_error** error);

/* ---- Views ------------------------------------------------------------------------------------------------------- */

/* DLPack's type code in the low byte and its bits in the next. Copy and transpose take any code with 8, 16, 32, 64 or
 * 128 bits. */
typedef uint32_t kl_dtype;
enum {
  KL_I8 = 0x0800,
  KL_I16 = 0x1000,
  KL_I32 = 0x2000,
  KL_I64 = 0x4000,
  KL_U8 = 0x0801,
  KL_U16 = 0x1001,
  KL_U32 = 0x2001,
  KL_U64 = 0x4001,
  KL_F16 = 0x1002,
  KL_F32 = 0x2002,
  KL_F64 = 0x4002,
  KL_BF16 = 0x1004,
  KL_C64 = 0x4005,
  KL_C128 = 0x8005,
  KL_BOOL = 0x0806
};

enum { KL_MAX_AXES = 8 };

enum {
  KL_VIEW_CONTIGUOUS = 1, /* Row-major with no gaps: `strides` is not read. */
  KL_VIEW_READ_ONLY = 2,  /* Refused as an output; as a kernel's host argument, not copied back. */
  KL_VIEW_WRITE_ONLY = 4  /* A hint: as a kernel's host argument, not copied in. */
};

/* An array. Element (i, j, ...) lies i * strides[0] + j * strides[1] + ... elements from the first, which is `offset`
 * bytes into `buffer` or, when `buffer` is 0, at `host`. Strides may be negative or zero. The first element is aligned
 * to its size (a complex one to half of it). With ndim 0 the view is one element. */
typedef struct kl_view {
  uint32_t size;
  uint32_t flags;
  kl_buffer buffer;
  int64_t offset;
  void* host;
  kl_dtype dtype;
  int32_t ndim;
  int64_t shape[KL_MAX_AXES];
  int64_t strides[KL_MAX_AXES];
} kl_view;

/* The part of `view` that starts at `origin` and has the shape `extent`, each with view->ndim entries. A region that
 * reaches outside the view is refused. `region` may be `view`. */
KL_API kl_status kl_view_region(const kl_view* view, const int64_t* origin, const int64_t* extent, kl_view* region,
                                kl_error** error);

/* ---- Buffers ----------------------------------------------------------------------------------------------------- */

enum {
  KL_MEMORY_DEVICE = 0, /* The device's own memory. */
  KL_MEMORY_PINNED = 1, /* Host memory that the GPU reaches directly, so copies are asynchronous. */
  KL_MEMORY_HOST = 2    /* Ordinary host memory. Such a buffer belongs to the CPU, whichever device was named. */
}; /* On the CPU all three are ordinary memory. */

enum {
  KL_BUFFER_READ_ONLY = 1,  /* Never an output, grown or leased for writing. Fill it through `initial`. */
  KL_BUFFER_WRITE_ONLY = 2, /* A hint that kernels only write it. */
  KL_BUFFER_ZEROED = 4      /* Starts as zeros. Without this or `initial` the contents are unspecified. */
};

typedef struct kl_buffer_desc {
  uint32_t size;
  uint32_t flags;
  kl_device device;
  int64_t bytes;
  int32_t memory;
  uint32_t reserved;
  const kl_view* initial; /* NULL, or an array of exactly `bytes` bytes to copy in, row-major, before returning. */
  kl_queue queue;         /* The queue that will use it first, or 0: lets the pool reuse memory without waiting. */
} kl_buffer_desc;

typedef struct kl_buffer_info {
  uint32_t size;
  uint32_t flags;
  kl_device device;
  int64_t bytes;
  int64_t capacity; /* It grows to this many bytes without moving. */
  int32_t memory;
  uint32_t reserved;
} kl_buffer_info;

/* Allocates a buffer, aligned to 256 bytes. */
KL_API kl_status kl_buffer_create(const kl_buffer_desc* desc, kl_buffer* buffer, kl_error** error);

/* Makes a buffer of desc->bytes bytes of someone else's memory, of the kind desc->memory, at `address`. Once the
 * buffer is released, its leases have ended and the work queued on it is over, `release` (which may be NULL) is called
 * once: on the thread that let go last, or on a thread of the library. It may call any function here. If this call
 * fails, `release` is not called. A wrapped buffer cannot grow past its first size. */
typedef void (*kl_release_fn)(void* user);
KL_API kl_status kl_buffer_wrap(const kl_buffer_desc* desc, uint64_t address, kl_release_fn release, void* user,
                                kl_buffer* buffer, kl_error** error);

KL_API kl_status kl_buffer_get_info(kl_buffer buffer, kl_buffer_info* info, kl_error** error);

enum { KL_LEASE_WRITE = 1 };

typedef struct kl_lease_info {
  uint32_t size;
  uint32_t reserved;
  uint64_t address; /* The first byte, as a kernel of the buffer's device sees it. */
  void* host;       /* The same for the host; NULL for a GPU's own memory. */
  int64_t bytes;
} kl_lease_info;

/* Hands out a buffer's memory, which is neither freed nor moved until the lease is released. It does not wait for
 * queued work: wait for the queue, or order your stream after it. Your own work that is queued on the buffer's GPU may
 * outlast the lease, on any stream: the memory is not reused before that is over. */
KL_API kl_status kl_buffer_lease(kl_buffer buffer, uint32_t flags, kl_lease_info* info, kl_lease* lease,
                                 kl_error** error);

/* Growing keeps the contents, and is over when the call returns. To move a buffer, the call waits for the work queued
 * on it; under a lease it gives KL_LEASED instead. Reserve raises the capacity. Resize sets the size, and new bytes are
 * zero. Append adds the elements of `data` in row-major order and, unless `offset` is NULL, says at which byte; other
 * threads see the buffer without them or with all of them. Elements that would not be aligned there are refused. */
KL_API kl_status kl_buffer_reserve(kl_buffer buffer, int64_t capacity, kl_error** error);
KL_API kl_status kl_buffer_resize(kl_buffer buffer, int64_t bytes, kl_error** error);
KL_API kl_status kl_buffer_append(kl_buffer buffer, const kl_view* data, int64_t* offset, kl_error** error);

/* Gives back the capacity beyond the buffer's size, moving it as growth does. A wrapped buffer stays as it is. (1.1) */
KL_API kl_status kl_buffer_shrink(kl_buffer buffer, kl_error** error);

typedef struct kl_image_desc {
  uint32_t size;
  uint32_t flags; /* KL_BUFFER_ZEROED, KL_BUFFER_WRITE_ONLY. */
  kl_device device;
  int32_t memory;
  kl_dtype dtype;
  int64_t width;
  int64_t height;
  int64_t depth;    /* 0 for a 2-D image. */
  int64_t channels; /* 0 means 1. */
} kl_image_desc;

/* Allocates a buffer whose rows each start on a 256-byte boundary, and describes it in `image` with the axes
 * ([depth,] height, width, channels). Release image->buffer. Read, write, fill and copy parts of it with
 * kl_view_region and kl_copy. */
KL_API kl_status kl_image_create(const kl_image_desc* desc, kl_view* image, kl_error** error);

typedef struct kl_memory_stats {
  uint32_t size;
  uint32_t reserved;
  int64_t used_bytes;   /* Held by buffers, leases and queued work. */
  int64_t peak_bytes;   /* The most that used_bytes has been. */
  int64_t cached_bytes; /* Released, and kept for reuse. */
  int64_t cache_limit;  /* The bound on cached_bytes. */
  int64_t free_bytes;   /* What the system could still give. */
  int64_t allocations;  /* Requests served so far. */
  int64_t reuses;       /* Those of them that were served from the cache. */
} kl_memory_stats;

/* The state of a device's pool for one kind of memory. */
KL_API kl_status kl_memory_get_stats(kl_device device, int32_t memory, kl_memory_stats* stats, kl_error** error);

/* Gives a device's cached memory back to the system, waiting for queued work that still uses some of it. */
KL_API kl_status kl_memory_trim(kl_device device, kl_error** error);

/* ---- Ops --------------------------------------------------------------------------------------------------------- */

/* Where    On `queue`. Queue 0 is the default queue of the buffers' device; with host views alone it lets the library
 *          choose the device. Buffers must belong to the queue's device, except in kl_copy; host views always serve.
 * When     A call on buffers alone returns once it is queued. A call with a host view returns when it is done.
 * Overlap  An output shares no element with an input or with itself, except as an op says. Views that only interleave
 *          are fine.
 * Bits     A result depends on the input values alone. Subnormals are kept. A computed NaN is the positive quiet NaN
 *          with no payload. */

enum { KL_CALL_PLAN_ONLY = 1 }; /* Check the arguments and fill in the report, but run nothing. */

enum {
  KL_REASON_QUEUE = 1,       /* The caller named the queue. */
  KL_REASON_DATA = 2,        /* The buffers live there. */
  KL_REASON_SETTING = 3,     /* The `device` setting names it. */
  KL_REASON_CPU_FASTER = 4,  /* The CPU ends sooner than the data could go to a GPU and back. */
  KL_REASON_GPU_FASTER = 5,  /* The GPU ends sooner, transfers included. */
  KL_REASON_GPU_COLD = 6,    /* The CPU ends sooner than CUDA would start. */
  KL_REASON_NO_GPU = 7,      /* No GPU can be used. */
  KL_REASON_NEEDS_GPU = 8,   /* A user's kernel goes to a GPU if there is one. */
  KL_REASON_GPU_UNUSABLE = 9 /* The GPU would end sooner, but is busy or full. The debug log has the cause. (1.1) */
};

/* Options for one call, and its report. Every op accepts NULL. */
typedef struct kl_call {
  uint32_t size;
  uint32_t flags;   /* In. */
  kl_device device; /* Out: where it ran. */
  int32_t reason;   /* Out: why, as a KL_REASON. */
  uint32_t reserved;
} kl_call;

/* A static sentence for a KL_REASON. */
KL_API const char* kl_reason_text(int32_t reason);

/* Copies between any two places: upload, download, within a device or between two. The dtypes match, and `from`
 * broadcasts to the shape of `to`, so one element or one pixel fills a region. With buffers of two devices it returns
 * when it is done, and queue 0 orders it after both default queues. The views may overlap: the result is then as if
 * `from` had been copied aside first. (1.1) */
KL_API kl_status kl_copy(kl_queue queue, const kl_view* from, const kl_view* to, kl_call* call, kl_error** error);

/* out = a + b in f16, bf16, f32, f64, u8, i32 or i64; integers wrap. The dtypes match, and a and b broadcast to the
 * shape of `out` as in NumPy. `out` may be exactly an input. */
KL_API kl_status kl_add(kl_queue queue, const kl_view* a, const kl_view* b, const kl_view* out, kl_call* call,
                        kl_error** error);

/* The exact dot product along the last axis, rounded once to nearest, ties to even. f64 gives f64; f32, f16 and bf16
 * give f32. The other axes of x and y broadcast to the shape of `out`, which has no axes for two vectors. An exact
 * zero or an empty axis gives +0, only the final result can overflow, and non-finite inputs follow IEEE 754. */
KL_API kl_status kl_dot(kl_queue queue, const kl_view* x, const kl_view* y, const kl_view* out, kl_call* call,
                        kl_error** error);

/* Swaps the last two axes; the others are a batch. Bits are moved, never interpreted. For square matrices `out` may be
 * exactly `in`. */
KL_API kl_status kl_transpose(kl_queue queue, const kl_view* in, const kl_view* out, kl_call* call, kl_error** error);

typedef struct kl_mandelbrot_desc {
  uint32_t size;
  uint32_t max_iter;
  double x0, x1, y0, y1; /* Finite, and so are x1 - x0 and y1 - y0. */
} kl_mandelbrot_desc;

/* Fills `out`, u32 with the axes (height, width), with the counts that this loop gives in double precision:
 *
 *   cx = fma(col, (x1 - x0) / width, x0);  cy = fma(row, (y1 - y0) / height, y0);  x = y = 0;
 *   for (k = 0; k < max_iter && fma(x, x, y * y) <= 4; k++)
 *     (x, y) = (fma(x, x, fma(-y, y, cx)), fma(x + x, y, cy));
 */
KL_API kl_status kl_mandelbrot(kl_queue queue, const kl_mandelbrot_desc* desc, const kl_view* out, kl_call* call,
                               kl_error** error);

/* The k largest along the last axis of `scores` (any dtype of kl_add, or from 1.1 any real one): largest first, ties to
 * the lowest index, -0 equal to +0, NaN last. `values` (the dtype of `scores`) and `indices` (i64) have the shape of
 * `scores` with k as the last extent. Where there are fewer than k scores, the places left over get index -1 and value
 * 0. */
KL_API kl_status kl_top_k(kl_queue queue, const kl_view* scores, const kl_view* values, const kl_view* indices,
                          kl_call* call, kl_error** error);

/* The k smallest, likewise: smallest first, ties to the lowest index, and NaN still last. (1.1) */
KL_API kl_status kl_bottom_k(kl_queue queue, const kl_view* scores, const kl_view* values, const kl_view* indices,
                             kl_call* call, kl_error** error);

/* kl_dot of each row of `matrix` (rows, n) with `query`, (n) or (queries, n), then kl_top_k, with the same bits as
 * those two. `values` and `indices` are (k) or (queries, k). `exclude` is NULL, or (rows) of bool or u8 in which
 * non-zero leaves that row out. Rows of f16 or bf16 also take f32 queries, as if the rows were widened. (1.1) */
KL_API kl_status kl_search(kl_queue queue, const kl_view* matrix, const kl_view* query, const kl_view* exclude,
                           const kl_view* values, const kl_view* indices, kl_call* call, kl_error** error);

/* ---- Your own kernels -------------------------------------------------------------------------------------------- */

enum {
  KL_BUILD_DEFINE = 1,      /* The macro `name`, with `value` unless that is NULL. */
  KL_BUILD_INCLUDE_DIR = 2, /* `value` is a folder to search for headers. */
  KL_BUILD_HEADER = 3,      /* `value` is the text of the header `name`. */
  KL_BUILD_FAST_MATH = 4,   /* Faster, less exact arithmetic. */
  KL_BUILD_STANDARD = 5,    /* `value` is such as "c++17". The default is "c++20". */
  KL_BUILD_ARCH = 6,        /* `value` is such as "sm_90". The default is the first GPU's, or sm_75 with none. */
  KL_BUILD_FLAG = 7,        /* `value` goes to NVRTC as it is. */
  KL_BUILD_INSTANTIATE = 8, /* `value` names a template's instance, such as "scale<float>", for kl_kernel_find. */
  KL_BUILD_DEBUG = 9,       /* Keeps line numbers. On the CPU it also checks accesses and barriers. (1.1) */
  KL_BUILD_CPU_FLAG = 10    /* `value` goes to the CPU's C++ compiler as it is. (1.1) */
};

typedef struct kl_build_option {
  uint32_t size;
  int32_t kind;
  const char* name;
  const char* value;
} kl_build_option;

/* Compiles `bytes` bytes of CUDA C++ (UTF-8, or UTF-16 with a byte order mark) with NVRTC, which is loaded at first
 * use, or takes the result from the disk cache. It needs no GPU. `name` is the file name for the build log; it may be
 * NULL. Kernels can call kl_log(format, numbers...), whose messages reach the log at the queue's next wait.
 *
 * What NVRTC rejects is given to nvcc, if that is installed. The machine's C++ compiler compiles the same text for the
 * CPU at its first use there, or at once if there is no NVRTC. (1.1) */
KL_API kl_status kl_program_build(const char* source, int64_t bytes, const char* name, const kl_build_option* options,
                                  int32_t option_count, kl_program* program, kl_error** error);

/* The same for a file. Its folder is searched for headers. */
KL_API kl_status kl_program_build_file(const char* path, const kl_build_option* options, int32_t option_count,
                                       kl_program* program, kl_error** error);

/* Makes a program from PTX or a cubin. It needs no NVRTC. */
KL_API kl_status kl_program_load(const void* image, int64_t bytes, kl_program* program, kl_error** error);

enum {
  KL_PROGRAM_PTX = 1,
  KL_PROGRAM_CUBIN = 2,
  KL_PROGRAM_LOG = 3,    /* The compiler's warnings. */
  KL_PROGRAM_KERNELS = 4 /* The kernels' names, each followed by a newline. */
};

/* Hands out one part of a program. A part that it lacks has length 0. */
KL_API kl_status kl_program_read(kl_program program, int32_t part, char* data, int64_t capacity, int64_t* length,
                                 kl_error** error);

/* A kernel by its name in the source. It holds no arguments, so threads may share it. */
KL_API kl_status kl_kernel_find(kl_program program, const char* name, kl_kernel* kernel, kl_error** error);

/* A __constant__ or __device__ variable, by its name in the source, as a buffer of that device. Each device has its own
 * copy. Read and write it as any buffer, in order with the launches. It keeps the program alive. (1.1) */
KL_API kl_status kl_program_variable(kl_program program, kl_device device, const char* name, kl_buffer* buffer,
                                     kl_error** error);

/* (1.1) */
enum { KL_SAMPLE_NEAREST = 0, KL_SAMPLE_LINEAR = 1 };

/* What lies outside an image. Wrap and mirror need KL_SAMPLER_NORMALIZED, as the hardware does. (1.1) */
enum { KL_EDGE_CLAMP = 0, KL_EDGE_WRAP = 1, KL_EDGE_MIRROR = 2, KL_EDGE_BORDER = 3 };

/* (1.1) */
enum {
  KL_SAMPLER_NORMALIZED = 1, /* Coordinates run from 0 to 1 across the image, rather than counting pixels. */
  KL_SAMPLER_INTEGERS = 2 /* Integers are read as they are, not as floats from 0 or -1 to 1. They cannot be blended. */
};

/* How a kernel's tex2D or tex3D reads an image. The image has the axes (height, width) or ([depth,] height, width,
 * channels), 1 to 4 channels, and f32, f16 or integers of up to 32 bits. The border is zeros. (1.1) */
typedef struct kl_sampler {
  uint32_t size;
  uint32_t flags;
  int32_t filter; /* A KL_SAMPLE. */
  int32_t edge;   /* A KL_EDGE, for every axis. */
} kl_sampler;

/* An argument: an array if `array` is not NULL, else the `bytes` bytes at `value`. */
typedef struct kl_arg {
  uint32_t size;
  kl_dtype dtype;   /* The value's type; 0 for a struct, which a map does not take. */
  const char* name; /* For a map; kl_launch ignores it. */
  const kl_view* array;
  const void* value;
  int64_t bytes;
  const kl_sampler* sampler; /* Unless NULL, a launch passes `array` as a cudaTextureObject_t. (1.1) */
} kl_arg;

/* Give either `total` or `grid`. An axis left at 0 after the first counts as 1. With `total`, the grid is rounded up to
 * whole blocks, so the kernel checks its index, and a `block` of zeros lets the library choose; a total of no threads
 * launches nothing. */
typedef struct kl_launch_desc {
  uint32_t size;
  uint32_t shared_bytes; /* Dynamic shared memory for each block. */
  int64_t total[3];      /* Threads along x, y and z. */
  int64_t grid[3];       /* Blocks. */
  int64_t block[3];      /* Threads in a block. */
} kl_launch_desc;

/* Runs a kernel. The arguments' count and sizes are checked against its parameters first, and from 1.1 their types
 * where those are known; KL_CALL_PLAN_ONLY does only that. An array is passed as the address of its first element. A
 * host array is copied in, row-major, and back unless it is read-only. A view of a buffer is passed as it lies, and the
 * log has a warning if that is neither row-major nor part of an image.
 *
 * On the CPU a kernel is native code in this process. One that is stopped there gives KL_KERNEL_FAULT: from this call,
 * or if it had returned, from the next wait for its queue or call on it with a host view. A debug build's launch
 * returns there only when it is done. (1.1) */
KL_API kl_status kl_launch(kl_queue queue, kl_kernel kernel, const kl_launch_desc* desc, const kl_arg* args,
                           int32_t arg_count, kl_call* call, kl_error** error);

/* ---- Maps and reductions ----------------------------------------------------------------------------------------- */

/* Runs C++ statements such as "out = a * x + sqrt(y)" once for each element, in one pass. The arrays that are assigned
 * to are the outputs, and have one shape, to which the others broadcast. An output may be exactly an input. `i` is the
 * element's row-major index, unless an argument has that name.
 *
 * Statements in the portable subset, which the manual lists, run on every device with the same bits, and need no
 * compiler (1.1). Others need a GPU and NVRTC. Without those the error names the construct, its line and its column.
 * A plain mistake gives KL_BUILD_FAILED. */
KL_API kl_status kl_map(kl_queue queue, const char* statements, const kl_arg* args, int32_t arg_count, kl_call* call,
                        kl_error** error);

/* The C++ type of an expression in the portable subset. Of `args` only the names and dtypes matter. (1.1) */
KL_API kl_status kl_expression_dtype(const char* expression, const kl_arg* args, int32_t arg_count, kl_dtype* dtype,
                                     kl_error** error);

/* (1.1) */
enum {
  KL_REDUCE_SUM = 1,           /* Floats: exact, rounded once, as kl_dot. Integers and bool: 64 bits, which wrap. */
  KL_REDUCE_MEAN = 2,          /* The exact sum over the count, rounded once. Integers give f64. Of nothing, NaN. */
  KL_REDUCE_VAR = 3,           /* Within 1 ulp, with the dtype of the mean. NaN unless count > correction. */
  KL_REDUCE_STD = 4,           /* Its square root, likewise. */
  KL_REDUCE_MIN = 5,           /* The elements' dtype. NaN if there is one; -0 is below +0. Of nothing, refused. */
  KL_REDUCE_MAX = 6,           /* Likewise. */
  KL_REDUCE_ARGMIN = 7,        /* i64: the first NaN or else least, row-major in the reduced axes; -0 equals +0. */
  KL_REDUCE_ARGMAX = 8,        /* Likewise. */
  KL_REDUCE_ANY = 9,           /* bool. */
  KL_REDUCE_ALL = 10,          /* bool. */
  KL_REDUCE_COUNT_NONZERO = 11 /* i64. */
};

/* (1.1) */
typedef struct kl_reduce_desc {
  uint32_t size;
  int32_t kind;  /* A KL_REDUCE. */
  uint32_t axes; /* Bit n is set to reduce along axis n. 0 means every axis. */
  uint32_t reserved;
  double correction; /* For the variance, whose divisor is the count less this. */
} kl_reduce_desc;

/* The dtype that a reduction of that kind gives for elements of `dtype`. (1.1) */
KL_API kl_status kl_reduce_dtype(int32_t kind, kl_dtype dtype, kl_dtype* result, kl_error** error);

/* Reduces `x`, of any dtype but a complex one. `out` has the dtype that kl_reduce_dtype gives, and the shape of `x`
 * with the reduced axes either left out or of extent 1. (1.1) */
KL_API kl_status kl_reduce(kl_queue queue, const kl_reduce_desc* desc, const kl_view* x, const kl_view* out,
                           kl_call* call, kl_error** error);

/* The same for the values of an expression in the portable subset, such as "(x - y) * (x - y)", which are never stored.
 * They have the shape to which the arrays in `args` broadcast, and the dtype that kl_expression_dtype gives.
 * An array that the expression does not use is refused, unless it gives `i` its range. (1.1) */
KL_API kl_status kl_map_reduce(kl_queue queue, const kl_reduce_desc* desc, const char* expression, const kl_arg* args,
                               int32_t arg_count, const kl_view* out, kl_call* call, kl_error** error);

/* The running sums along one axis, which counts from the end if negative. `out` has the shape of `x` and the dtype of
 * KL_REDUCE_SUM, and may be exactly `x`. Floats are summed in double precision, in the manual's one order. (1.1) */
KL_API kl_status kl_cumulative_sum(kl_queue queue, const kl_view* x, int32_t axis, const kl_view* out, kl_call* call,
                                   kl_error** error);

/* ---- Matrix product, order and movement (1.1) -------------------------------------------------------------------- */

/* An axis counts from the end if it is negative, and so does an index. Indices have any integer dtype. A call that is
 * given indices, a mask or values to count first waits for the work before it, and checks them: what is out of range
 * is refused by its value, and nothing is written. So such a call cannot be captured in a graph. */

enum { KL_PRODUCT_FAST = 1 }; /* Let cuBLAS and its tensor cores do it, if that is installed. The bits then vary. */

typedef struct kl_product {
  uint32_t size;
  uint32_t flags;    /* In. */
  int32_t by_cublas; /* Out: 1 if cuBLAS ran it, and 0 if Kernlet did. */
  uint32_t reserved;
} kl_product;

/* The matrix product of (..., m, k) and (..., k, n), whose other axes broadcast to those of `out`. As in NumPy, `a` of
 * one axis is a row and `b` of one axis a column, and `out` then lacks that axis. The dtypes are those of kl_dot.
 *
 * The inner axis is cut into runs of 1024. Each is summed from +0 by fma, in order, and their sums are added in order.
 * So an element's bits depend on its row and its column alone. `product` may be NULL. */
KL_API kl_status kl_matmul(kl_queue queue, const kl_view* a, const kl_view* b, const kl_view* out, kl_product* product,
                           kl_call* call, kl_error** error);

enum { KL_SORT_DESCENDING = 1 };

typedef struct kl_sort_desc {
  uint32_t size;
  uint32_t flags;
  int32_t axis;
  uint32_t reserved;
} kl_sort_desc;

/* Sorts any real dtype along an axis. It is stable, -0 equals +0, and NaN comes last in both directions. `values`,
 * which keep their bits, and `indices` (i64) have the shape of `x`. Either may be NULL, and `values` may be exactly
 * `x`. */
KL_API kl_status kl_sort(kl_queue queue, const kl_sort_desc* desc, const kl_view* x, const kl_view* values,
                         const kl_view* indices, kl_call* call, kl_error** error);

/* Picks the slices of `x` that `indices` name along an axis. `out` has the shape of `x`, with that of `indices` in
 * place of the axis. It takes the dtypes of kl_copy. */
KL_API kl_status kl_take(kl_queue queue, const kl_view* x, const kl_view* indices, int32_t axis, const kl_view* out,
                         kl_call* call, kl_error** error);

/* Keeps the slices of `x` along an axis where `mask`, which has that one axis and any real dtype, is not zero. `out`
 * has the shape of `x` but for that axis, where it needs room for them; what is left over is not written. `count` may
 * be NULL; otherwise it receives their number. With an `out` of NULL it only counts. */
KL_API kl_status kl_compress(kl_queue queue, const kl_view* mask, const kl_view* x, int32_t axis, const kl_view* out,
                             int64_t* count, kl_call* call, kl_error** error);

/* The places where `mask`, of any real dtype and at least one axis, is not zero, in row-major order. `out` is i64, with
 * a row for each axis of `mask` and room for a column for each place. `count`, and an `out` of NULL, are as above. */
KL_API kl_status kl_nonzero(kl_queue queue, const kl_view* mask, const kl_view* out, int64_t* count, kl_call* call,
                            kl_error** error);

/* Adds row n of `values` to row indices[n] of `out`, for `indices` of one axis. `values` has the dtype of `out`, any
 * real one but bool, and broadcasts to a row for each index. Integers wrap. A float is the exact sum of its old value
 * and all that lands on it, rounded once as by kl_dot. Other rows keep their bits. */
KL_API kl_status kl_scatter_add(kl_queue queue, const kl_view* out, const kl_view* indices, const kl_view* values,
                                kl_call* call, kl_error** error);

/* counts[n], which is i64 of one axis, becomes the number of elements of `x` that equal n. `x` has any shape, and is of
 * integers or bool. A value that is negative or has no place in `counts` is refused. */
KL_API kl_status kl_bincount(kl_queue queue, const kl_view* x, const kl_view* counts, kl_call* call, kl_error** error);

/* counts[n] becomes the number of elements of `x`, of any shape and real dtype, with edges[n] <= x < edges[n + 1] in
 * double precision. The last bin includes its upper edge. Other elements, and NaN, are not counted. `edges` has one
 * more entry than `counts`, and does not descend. It is not read once the call has returned. */
KL_API kl_status kl_histogram(kl_queue queue, const kl_view* x, const double* edges, const kl_view* counts,
                              kl_call* call, kl_error** error);

/* Writes the bins + 1 edges that NumPy gives for elements of `dtype` in equal bins from range[0] to range[1]. */
KL_API kl_status kl_histogram_edges(kl_dtype dtype, const double* range, int64_t bins, double* edges, kl_error** error);

/* ---- Index (1.1) ------------------------------------------------------------------------------------------------- */

/* Exact nearest neighbours. Results are those of scoring every row, with ties to the lowest id. The device, the batch
 * and the order of adding change no bit.
 *
 * When     Every call here returns when it is done, and can be cancelled. It begins after the work so far on `queue`,
 *          which is of the index's device. Queue 0 means that device's default queue if the call has buffers, and
 *          otherwise none. Buffers must belong to that device; host views always serve.
 * Vectors  Vectors and queries are (count, dim), or (dim) for one, of any real dtype and strides. Vectors are rounded
 *          to the index's dtype and queries to f32. One that is then not finite is refused, by its row. Outputs are
 *          unspecified after that refusal.
 * Ids      Lists of ids have one axis, or none for one id, and any integer dtype, in any memory. An id is from 0 to
 *          2^63 - 1.
 * Changes  A change that fails or is cancelled leaves the index as it was. Changes take turns. Searches run beside
 *          them and beside each other, and see all of a change or none of it. */

enum {
  KL_METRIC_DOT = 1, /* The exact dot, rounded once. Largest is best. */
  KL_METRIC_COSINE =
      2,           /* d / sqrt(qq * xx) in f64, of three exact dots rounded to f64; 0 for a zero vector. Largest. */
  KL_METRIC_L2 = 3 /* The exact squared distance, rounded once. Smallest is best. */
};

enum { KL_INDEX_MAX_DIM = 131072, KL_INDEX_MAX_COUNT = 2147483647 };

typedef struct kl_index_desc {
  uint32_t size;
  int32_t metric; /* A KL_METRIC; 0 means dot. */
  kl_device device;
  int64_t dim;
  kl_dtype dtype; /* How rows are kept: f32, f16 or bf16; 0 means f32. */
  uint32_t reserved;
} kl_index_desc;

typedef struct kl_index_info {
  uint32_t size;
  int32_t metric;
  kl_device device;
  int64_t dim;
  kl_dtype dtype;
  uint32_t reserved;
  int64_t count;
  uint64_t next_id; /* One more than the largest id ever used. */
  int64_t bytes;    /* The memory that it holds between calls, on its device and on the host. */
} kl_index_info;

KL_API kl_status kl_index_create(const kl_index_desc* desc, kl_index* index, kl_error** error);
KL_API kl_status kl_index_get_info(kl_index index, kl_index_info* info, kl_error** error);

/* Told, on the caller's own thread and about every 32 MB, how many rows are done. The last call has done == total, and
 * comes before the result is kept. A result other than 0 cancels the work. It may search the index, but a change or a
 * save of it from there is refused. */
typedef int32_t (*kl_progress_fn)(void* user, int64_t done, int64_t total);

enum { KL_INDEX_REPLACE = 1 }; /* An id that is present gets the new vector. Without this it is refused. */

typedef struct kl_addition {
  uint32_t size;
  uint32_t flags;   /* In. */
  int64_t first_id; /* Out: where no ids were given, the first of those that the vectors got. */
} kl_addition;

/* Adds vectors under `ids`, in which no id comes twice. If `ids` is NULL they count on from next_id. `addition` and
 * `progress` may be NULL. */
KL_API kl_status kl_index_add(kl_queue queue, kl_index index, const kl_view* vectors, const kl_view* ids,
                              kl_addition* addition, kl_progress_fn progress, void* user, kl_error** error);

/* Removes those of `ids` that are present. `removed` may be NULL; otherwise it receives how many that was. */
KL_API kl_status kl_index_remove(kl_queue queue, kl_index index, const kl_view* ids, int64_t* removed,
                                 kl_error** error);

/* Fills `vectors`, with the shape of `ids` and then dim, and the index's dtype or f32. An id that is absent gives
 * KL_NOT_FOUND, and nothing is written. */
KL_API kl_status kl_index_get(kl_queue queue, kl_index index, const kl_view* ids, const kl_view* vectors,
                              kl_error** error);

/* Makes a buffer of the CPU that holds every id as i64, ascending. Release it. */
KL_API kl_status kl_index_list_ids(kl_index index, kl_buffer* ids, kl_error** error);

/* A set of ids, which may come twice or be in no index. A search with it reads only those rows. It never changes, and
 * serves any index; the first search of an index after a change looks its ids up again. */
KL_API kl_status kl_filter_create(const kl_view* ids, kl_filter* filter, kl_error** error);

/* The k best rows for each query, best first, among those that `filter` allows, or all if it is 0. `scores` (f32) and
 * `ids` (i64) are (count, k), or (k) for a query of one axis. Places left over get id -1 and score 0. Threads that each
 * ask for one query in host memory, with the same filter, are served in batches; a lone one does not wait for others.
 */
KL_API kl_status kl_index_search(kl_queue queue, kl_index index, const kl_view* queries, kl_filter filter,
                                 const kl_view* scores, const kl_view* ids, kl_error** error);

/* Three new buffers of the CPU: release each. Query n has the places from offsets[n] up to offsets[n + 1]. */
typedef struct kl_range_result {
  uint32_t size;
  uint32_t reserved;
  int64_t count;     /* Of all queries' results. */
  kl_buffer offsets; /* i64, one more than there are queries. */
  kl_buffer scores;  /* f32. */
  kl_buffer ids;     /* i64. */
} kl_range_result;

/* For each query, every row whose score is *threshold or better, best first. The threshold is not NaN. */
KL_API kl_status kl_index_range_search(kl_queue queue, kl_index index, const kl_view* queries, const float* threshold,
                                       kl_filter filter, kl_range_result* result, kl_error** error);

/* Writes a safetensors file, whose format is in the manual. It is on the disk when the call returns, and until then
 * `path` keeps its old content whole. Changes wait meanwhile, and searches go on. `progress` may be NULL. */
KL_API kl_status kl_index_save(kl_index index, const char* path, kl_progress_fn progress, void* user, kl_error** error);

/* Here and in saving, a missing file or folder gives KL_NOT_FOUND, and any other fault of the file KL_FILE_ERROR. */
KL_API kl_status kl_index_load(const char* path, kl_device device, kl_progress_fn progress, void* user, kl_index* index,
                               kl_error** error);

/* ---- Beyond one machine (1.1) ------------------------------------------------------------------------------------ */

/* A partial is an exact sum that has not been rounded: KL_PARTIAL_LENGTH elements of i64, with one axis. Partials add
 * up as plain integers, element by element and in any order, whichever device or dtype they came from. The layout never
 * changes:
 *
 *   0 to 133  The sum: element n counts units of 2^(32 n - 2148). One call leaves 0 to 132 in [0, 2^32) and the sign in
 *             133, or zeros if a term is not finite.
 *   134, 135  How many of the partials had a term of +infinity, and of -infinity. A NaN counts as both.
 *   136       How many partials have been added up, at most 2^30. One call gives 1, and all zeros is the sum of none.
 */
enum { KL_PARTIAL_LENGTH = 137 };

/* The partial of all the elements of `x`, which has any shape and a dtype of kl_dot. */
KL_API kl_status kl_partial_sum(kl_queue queue, const kl_view* x, const kl_view* partial, kl_call* call,
                                kl_error** error);

/* The partial of the products of two vectors of one length and one dtype of kl_dot. */
KL_API kl_status kl_partial_dot(kl_queue queue, const kl_view* x, const kl_view* y, const kl_view* partial,
                                kl_call* call, kl_error** error);

/* Rounds a sum of partials to one f32 or f64 at `out`, by the rules of kl_dot. So it gives the bits of one call on all
 * the data. Both pointers are to host memory. Another `length`, or what no partials add up to, is refused. */
KL_API kl_status kl_round_partial(const int64_t* partial, int64_t length, kl_dtype dtype, void* out, kl_error** error);

/* Merges the results of several searches, as if one index with that KL_METRIC had held all their rows. `scores` (f32)
 * and `ids` (i64) are (searches, count, n), or (searches, n) for one query, and a negative id marks an empty place.
 * `best_scores` and `best_ids` are (count, k), or (k), and are filled as by kl_index_search. Each search must have
 * its best first. An id that comes again is kept once, and refused if its score differs. The views are in host memory,
 * and the call returns when it is done. */
KL_API kl_status kl_merge_results(int32_t metric, const kl_view* scores, const kl_view* ids, const kl_view* best_scores,
                                  const kl_view* best_ids, kl_error** error);

/* ---- Logging and profiling --------------------------------------------------------------------------------------- */

enum {
  KL_LOG_ERROR = 1, /* Calls that failed, and warnings, which begin with "warning: ". */
  KL_LOG_INFO = 2,  /* Messages from kernels. */
  KL_LOG_DEBUG = 3  /* Where each call on host memory ran, and why. */
};

/* Calls `function` with each message of `level` or a lower number, until `callback` is released. It runs on whichever
 * thread has the message, on several at once, and `message` lives until it returns. It may call any function here;
 * messages from those calls are dropped. */
typedef void (*kl_log_fn)(void* user, int32_t level, const char* message);
KL_API kl_status kl_log_subscribe(int32_t level, kl_log_fn function, void* user, kl_callback* callback,
                                  kl_error** error);

/* The table of calls, time and bytes gathered while the `profile` setting was on; empty if there were none. It waits
 * for the work that it times. */
KL_API kl_status kl_profile_read(char* data, int64_t capacity, int64_t* length, kl_error** error);

#ifdef __cplusplus
}
#endif

#endif
