/* The frozen ABI. This file stops compiling or linking on any change to the header or the exports but an addition.
 * Add a line for each addition; never change or remove one. */
#include <kernlet.h>
#include <stddef.h>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define SAME(expression, type) _Generic((expression), type: 1, default: 0)
#define TYPE(name, ...) _Static_assert(__builtin_types_compatible_p(name, __VA_ARGS__), #name)
#define VALUE(name, value) _Static_assert((name) == (value), #name)
#define STRUCT(name, bytes) _Static_assert(sizeof(name) >= (bytes), #name)
/* The last argument is the type of a pointer to the field. */
#define FIELD(name, field, offset, pointer) \
  _Static_assert(offsetof(name, field) == (offset) && SAME(&((name*)0)->field, pointer), #name "." #field)
/* The pointer makes the linker look for the export. */
#define FUNCTION(result, name, ...)                            \
  _Static_assert(SAME(&name, result (*)(__VA_ARGS__)), #name); \
  result (*const frozen_##name)(__VA_ARGS__) = name
// NOLINTEND(bugprone-macro-parentheses)

TYPE(kl_status, int32_t);
TYPE(kl_handle, uint64_t);
TYPE(kl_device, uint64_t);
TYPE(kl_queue, uint64_t);
TYPE(kl_event, uint64_t);
TYPE(kl_buffer, uint64_t);
TYPE(kl_lease, uint64_t);
TYPE(kl_callback, uint64_t);
TYPE(kl_program, uint64_t);
TYPE(kl_kernel, uint64_t);
TYPE(kl_cancel, uint64_t);
TYPE(kl_index, uint64_t);
TYPE(kl_filter, uint64_t);
TYPE(kl_dtype, uint32_t);
TYPE(kl_completion_fn, void (*)(void*, kl_status));
TYPE(kl_release_fn, void (*)(void*));
TYPE(kl_poll_fn, int32_t (*)(void*));
TYPE(kl_log_fn, void (*)(void*, int32_t, const char*));
TYPE(kl_progress_fn, int32_t (*)(void*, int64_t, int64_t));

VALUE(KL_ABI_MAJOR, 1);
VALUE(KL_OK, 0);
VALUE(KL_INVALID_ARGUMENT, 1);
VALUE(KL_INVALID_HANDLE, 2);
VALUE(KL_UNSUPPORTED, 3);
VALUE(KL_OUT_OF_MEMORY, 4);
VALUE(KL_DEVICE_UNAVAILABLE, 5);
VALUE(KL_DEVICE_LOST, 6);
VALUE(KL_FORKED, 7);
VALUE(KL_LEASED, 8);
VALUE(KL_BUILD_FAILED, 9);
VALUE(KL_NOT_FOUND, 10);
VALUE(KL_CUDA_ERROR, 11);
VALUE(KL_INTERNAL_ERROR, 12);
VALUE(KL_CANCELLED, 13);
VALUE(KL_FILE_ERROR, 14);
VALUE(KL_KERNEL_FAULT, 15);
VALUE(KL_DEVICE_CPU, 1);
VALUE(KL_DEVICE_CUDA, 2);
VALUE(KL_QUEUE_WRAP_STREAM, 1);
VALUE(KL_I8, 0x0800);
VALUE(KL_I16, 0x1000);
VALUE(KL_I32, 0x2000);
VALUE(KL_I64, 0x4000);
VALUE(KL_U8, 0x0801);
VALUE(KL_U16, 0x1001);
VALUE(KL_U32, 0x2001);
VALUE(KL_U64, 0x4001);
VALUE(KL_F16, 0x1002);
VALUE(KL_F32, 0x2002);
VALUE(KL_F64, 0x4002);
VALUE(KL_BF16, 0x1004);
VALUE(KL_C64, 0x4005);
VALUE(KL_C128, 0x8005);
VALUE(KL_BOOL, 0x0806);
VALUE(KL_MAX_AXES, 8);
VALUE(KL_VIEW_CONTIGUOUS, 1);
VALUE(KL_VIEW_READ_ONLY, 2);
VALUE(KL_VIEW_WRITE_ONLY, 4);
VALUE(KL_MEMORY_DEVICE, 0);
VALUE(KL_MEMORY_PINNED, 1);
VALUE(KL_MEMORY_HOST, 2);
VALUE(KL_BUFFER_READ_ONLY, 1);
VALUE(KL_BUFFER_WRITE_ONLY, 2);
VALUE(KL_BUFFER_ZEROED, 4);
VALUE(KL_LEASE_WRITE, 1);
VALUE(KL_CALL_PLAN_ONLY, 1);
VALUE(KL_REASON_QUEUE, 1);
VALUE(KL_REASON_DATA, 2);
VALUE(KL_REASON_SETTING, 3);
VALUE(KL_REASON_CPU_FASTER, 4);
VALUE(KL_REASON_GPU_FASTER, 5);
VALUE(KL_REASON_GPU_COLD, 6);
VALUE(KL_REASON_NO_GPU, 7);
VALUE(KL_REASON_NEEDS_GPU, 8);
VALUE(KL_REASON_GPU_UNUSABLE, 9);
VALUE(KL_BUILD_DEFINE, 1);
VALUE(KL_BUILD_INCLUDE_DIR, 2);
VALUE(KL_BUILD_HEADER, 3);
VALUE(KL_BUILD_FAST_MATH, 4);
VALUE(KL_BUILD_STANDARD, 5);
VALUE(KL_BUILD_ARCH, 6);
VALUE(KL_BUILD_FLAG, 7);
VALUE(KL_BUILD_INSTANTIATE, 8);
VALUE(KL_BUILD_DEBUG, 9);
VALUE(KL_BUILD_CPU_FLAG, 10);
VALUE(KL_SAMPLE_NEAREST, 0);
VALUE(KL_SAMPLE_LINEAR, 1);
VALUE(KL_EDGE_CLAMP, 0);
VALUE(KL_EDGE_WRAP, 1);
VALUE(KL_EDGE_MIRROR, 2);
VALUE(KL_EDGE_BORDER, 3);
VALUE(KL_SAMPLER_NORMALIZED, 1);
VALUE(KL_SAMPLER_INTEGERS, 2);
VALUE(KL_PROGRAM_PTX, 1);
VALUE(KL_PROGRAM_CUBIN, 2);
VALUE(KL_PROGRAM_LOG, 3);
VALUE(KL_PROGRAM_KERNELS, 4);
VALUE(KL_LOG_ERROR, 1);
VALUE(KL_LOG_INFO, 2);
VALUE(KL_LOG_DEBUG, 3);
VALUE(KL_REDUCE_SUM, 1);
VALUE(KL_REDUCE_MEAN, 2);
VALUE(KL_REDUCE_VAR, 3);
VALUE(KL_REDUCE_STD, 4);
VALUE(KL_REDUCE_MIN, 5);
VALUE(KL_REDUCE_MAX, 6);
VALUE(KL_REDUCE_ARGMIN, 7);
VALUE(KL_REDUCE_ARGMAX, 8);
VALUE(KL_REDUCE_ANY, 9);
VALUE(KL_REDUCE_ALL, 10);
VALUE(KL_REDUCE_COUNT_NONZERO, 11);
VALUE(KL_METRIC_DOT, 1);
VALUE(KL_METRIC_COSINE, 2);
VALUE(KL_METRIC_L2, 3);
VALUE(KL_INDEX_MAX_DIM, 131072);
VALUE(KL_INDEX_MAX_COUNT, 2147483647);
VALUE(KL_INDEX_REPLACE, 1);
VALUE(KL_PARTIAL_LENGTH, 137);
VALUE(KL_PRODUCT_FAST, 1);
VALUE(KL_SORT_DESCENDING, 1);

STRUCT(kl_device_info, 72);
FIELD(kl_device_info, size, 0, uint32_t*);
FIELD(kl_device_info, kind, 4, int32_t*);
FIELD(kl_device_info, ordinal, 8, int32_t*);
FIELD(kl_device_info, processors, 12, int32_t*);
FIELD(kl_device_info, compute_major, 16, int32_t*);
FIELD(kl_device_info, compute_minor, 20, int32_t*);
FIELD(kl_device_info, driver_version, 24, int32_t*);
FIELD(kl_device_info, runtime_version, 28, int32_t*);
FIELD(kl_device_info, memory_bytes, 32, int64_t*);
FIELD(kl_device_info, id, 40, const char**);
FIELD(kl_device_info, name, 48, const char**);
FIELD(kl_device_info, simd, 56, const char**);
FIELD(kl_device_info, simd_targets, 64, const char**);

STRUCT(kl_queue_desc, 32);
FIELD(kl_queue_desc, size, 0, uint32_t*);
FIELD(kl_queue_desc, flags, 4, uint32_t*);
FIELD(kl_queue_desc, device, 8, kl_device*);
FIELD(kl_queue_desc, stream, 16, uint64_t*);
FIELD(kl_queue_desc, name, 24, const char**);

STRUCT(kl_queue_info, 24);
FIELD(kl_queue_info, size, 0, uint32_t*);
FIELD(kl_queue_info, flags, 4, uint32_t*);
FIELD(kl_queue_info, device, 8, kl_device*);
FIELD(kl_queue_info, stream, 16, uint64_t*);

STRUCT(kl_view, 168);
FIELD(kl_view, size, 0, uint32_t*);
FIELD(kl_view, flags, 4, uint32_t*);
FIELD(kl_view, buffer, 8, kl_buffer*);
FIELD(kl_view, offset, 16, int64_t*);
FIELD(kl_view, host, 24, void**);
FIELD(kl_view, dtype, 32, kl_dtype*);
FIELD(kl_view, ndim, 36, int32_t*);
FIELD(kl_view, shape, 40, int64_t (*)[8]);
FIELD(kl_view, strides, 104, int64_t (*)[8]);

STRUCT(kl_buffer_desc, 48);
FIELD(kl_buffer_desc, size, 0, uint32_t*);
FIELD(kl_buffer_desc, flags, 4, uint32_t*);
FIELD(kl_buffer_desc, device, 8, kl_device*);
FIELD(kl_buffer_desc, bytes, 16, int64_t*);
FIELD(kl_buffer_desc, memory, 24, int32_t*);
FIELD(kl_buffer_desc, initial, 32, const kl_view**);
FIELD(kl_buffer_desc, queue, 40, kl_queue*);

STRUCT(kl_buffer_info, 40);
FIELD(kl_buffer_info, size, 0, uint32_t*);
FIELD(kl_buffer_info, flags, 4, uint32_t*);
FIELD(kl_buffer_info, device, 8, kl_device*);
FIELD(kl_buffer_info, bytes, 16, int64_t*);
FIELD(kl_buffer_info, capacity, 24, int64_t*);
FIELD(kl_buffer_info, memory, 32, int32_t*);

STRUCT(kl_lease_info, 32);
FIELD(kl_lease_info, size, 0, uint32_t*);
FIELD(kl_lease_info, address, 8, uint64_t*);
FIELD(kl_lease_info, host, 16, void**);
FIELD(kl_lease_info, bytes, 24, int64_t*);

STRUCT(kl_image_desc, 56);
FIELD(kl_image_desc, size, 0, uint32_t*);
FIELD(kl_image_desc, flags, 4, uint32_t*);
FIELD(kl_image_desc, device, 8, kl_device*);
FIELD(kl_image_desc, memory, 16, int32_t*);
FIELD(kl_image_desc, dtype, 20, kl_dtype*);
FIELD(kl_image_desc, width, 24, int64_t*);
FIELD(kl_image_desc, height, 32, int64_t*);
FIELD(kl_image_desc, depth, 40, int64_t*);
FIELD(kl_image_desc, channels, 48, int64_t*);

STRUCT(kl_memory_stats, 64);
FIELD(kl_memory_stats, size, 0, uint32_t*);
FIELD(kl_memory_stats, used_bytes, 8, int64_t*);
FIELD(kl_memory_stats, peak_bytes, 16, int64_t*);
FIELD(kl_memory_stats, cached_bytes, 24, int64_t*);
FIELD(kl_memory_stats, cache_limit, 32, int64_t*);
FIELD(kl_memory_stats, free_bytes, 40, int64_t*);
FIELD(kl_memory_stats, allocations, 48, int64_t*);
FIELD(kl_memory_stats, reuses, 56, int64_t*);

STRUCT(kl_reduce_desc, 24);
FIELD(kl_reduce_desc, size, 0, uint32_t*);
FIELD(kl_reduce_desc, kind, 4, int32_t*);
FIELD(kl_reduce_desc, axes, 8, uint32_t*);
FIELD(kl_reduce_desc, correction, 16, double*);

STRUCT(kl_call, 24);
FIELD(kl_call, size, 0, uint32_t*);
FIELD(kl_call, flags, 4, uint32_t*);
FIELD(kl_call, device, 8, kl_device*);
FIELD(kl_call, reason, 16, int32_t*);

STRUCT(kl_mandelbrot_desc, 40);
FIELD(kl_mandelbrot_desc, size, 0, uint32_t*);
FIELD(kl_mandelbrot_desc, max_iter, 4, uint32_t*);
FIELD(kl_mandelbrot_desc, x0, 8, double*);
FIELD(kl_mandelbrot_desc, x1, 16, double*);
FIELD(kl_mandelbrot_desc, y0, 24, double*);
FIELD(kl_mandelbrot_desc, y1, 32, double*);

STRUCT(kl_build_option, 24);
FIELD(kl_build_option, size, 0, uint32_t*);
FIELD(kl_build_option, kind, 4, int32_t*);
FIELD(kl_build_option, name, 8, const char**);
FIELD(kl_build_option, value, 16, const char**);

STRUCT(kl_arg, 40);
FIELD(kl_arg, size, 0, uint32_t*);
FIELD(kl_arg, dtype, 4, kl_dtype*);
FIELD(kl_arg, name, 8, const char**);
FIELD(kl_arg, array, 16, const kl_view**);
FIELD(kl_arg, value, 24, const void**);
FIELD(kl_arg, bytes, 32, int64_t*);
FIELD(kl_arg, sampler, 40, const kl_sampler**);

STRUCT(kl_sampler, 16);
FIELD(kl_sampler, size, 0, uint32_t*);
FIELD(kl_sampler, flags, 4, uint32_t*);
FIELD(kl_sampler, filter, 8, int32_t*);
FIELD(kl_sampler, edge, 12, int32_t*);

STRUCT(kl_launch_desc, 80);
FIELD(kl_launch_desc, size, 0, uint32_t*);
FIELD(kl_launch_desc, shared_bytes, 4, uint32_t*);
FIELD(kl_launch_desc, total, 8, int64_t (*)[3]);
FIELD(kl_launch_desc, grid, 32, int64_t (*)[3]);
FIELD(kl_launch_desc, block, 56, int64_t (*)[3]);

STRUCT(kl_index_desc, 32);
FIELD(kl_index_desc, size, 0, uint32_t*);
FIELD(kl_index_desc, metric, 4, int32_t*);
FIELD(kl_index_desc, device, 8, kl_device*);
FIELD(kl_index_desc, dim, 16, int64_t*);
FIELD(kl_index_desc, dtype, 24, kl_dtype*);

STRUCT(kl_index_info, 56);
FIELD(kl_index_info, size, 0, uint32_t*);
FIELD(kl_index_info, metric, 4, int32_t*);
FIELD(kl_index_info, device, 8, kl_device*);
FIELD(kl_index_info, dim, 16, int64_t*);
FIELD(kl_index_info, dtype, 24, kl_dtype*);
FIELD(kl_index_info, count, 32, int64_t*);
FIELD(kl_index_info, next_id, 40, uint64_t*);
FIELD(kl_index_info, bytes, 48, int64_t*);

STRUCT(kl_addition, 16);
FIELD(kl_addition, size, 0, uint32_t*);
FIELD(kl_addition, flags, 4, uint32_t*);
FIELD(kl_addition, first_id, 8, int64_t*);

STRUCT(kl_range_result, 40);
FIELD(kl_range_result, size, 0, uint32_t*);
FIELD(kl_range_result, count, 8, int64_t*);
FIELD(kl_range_result, offsets, 16, kl_buffer*);
FIELD(kl_range_result, scores, 24, kl_buffer*);
FIELD(kl_range_result, ids, 32, kl_buffer*);

STRUCT(kl_product, 16);
FIELD(kl_product, size, 0, uint32_t*);
FIELD(kl_product, flags, 4, uint32_t*);
FIELD(kl_product, by_cublas, 8, int32_t*);

STRUCT(kl_sort_desc, 16);
FIELD(kl_sort_desc, size, 0, uint32_t*);
FIELD(kl_sort_desc, flags, 4, uint32_t*);
FIELD(kl_sort_desc, axis, 8, int32_t*);

FUNCTION(void, kl_abi_version, int32_t*, int32_t*);
FUNCTION(const char*, kl_version, void);
FUNCTION(kl_status, kl_error_status, const kl_error*);
FUNCTION(const char*, kl_error_operation, const kl_error*);
FUNCTION(const char*, kl_error_message, const kl_error*);
FUNCTION(int32_t, kl_error_cuda_code, const kl_error*);
FUNCTION(const char*, kl_error_build_log, const kl_error*);
FUNCTION(void, kl_error_free, kl_error*);
FUNCTION(kl_status, kl_add_f32, const float*, const float*, float*, int64_t, kl_error**);
FUNCTION(kl_status, kl_dot_f32, const float*, const float*, int64_t, float*, kl_error**);
FUNCTION(kl_status, kl_dot_f64, const double*, const double*, int64_t, double*, kl_error**);
FUNCTION(kl_status, kl_transpose_f32, const float*, float*, int64_t, int64_t, kl_error**);
FUNCTION(kl_status, kl_mandelbrot_u32, const double*, int64_t, int64_t, uint32_t, uint32_t*, kl_error**);
FUNCTION(kl_status, kl_release, kl_handle, kl_error**);
FUNCTION(kl_status, kl_live_handles, int64_t*, kl_error**);
FUNCTION(kl_status, kl_setting_set, const char*, const char*, kl_error**);
FUNCTION(kl_status, kl_setting_get, const char*, char*, int64_t, int64_t*, kl_error**);
FUNCTION(kl_status, kl_device_list, kl_device*, int32_t, int32_t*, kl_error**);
FUNCTION(kl_status, kl_device_find, const char*, kl_device*, kl_error**);
FUNCTION(kl_status, kl_device_get_info, kl_device, kl_device_info*, kl_error**);
FUNCTION(kl_status, kl_queue_create, const kl_queue_desc*, kl_queue*, kl_error**);
FUNCTION(kl_status, kl_queue_default, kl_device, kl_queue*, kl_error**);
FUNCTION(kl_status, kl_queue_get_info, kl_queue, kl_queue_info*, kl_error**);
FUNCTION(kl_status, kl_queue_flush, kl_queue, kl_error**);
FUNCTION(kl_status, kl_queue_wait, kl_queue, kl_error**);
FUNCTION(kl_status, kl_queue_poll, kl_queue, int32_t*, kl_error**);
FUNCTION(kl_status, kl_queue_wait_event, kl_queue, kl_event, kl_error**);
FUNCTION(kl_status, kl_queue_notify, kl_queue, kl_completion_fn, void*, kl_callback*, kl_error**);
FUNCTION(kl_status, kl_event_record, kl_queue, kl_event*, kl_error**);
FUNCTION(kl_status, kl_event_wait, kl_event, kl_error**);
FUNCTION(kl_status, kl_event_poll, kl_event, int32_t*, kl_error**);
FUNCTION(kl_status, kl_event_elapsed, kl_event, kl_event, double*, kl_error**);
FUNCTION(kl_status, kl_view_region, const kl_view*, const int64_t*, const int64_t*, kl_view*, kl_error**);
FUNCTION(kl_status, kl_buffer_create, const kl_buffer_desc*, kl_buffer*, kl_error**);
FUNCTION(kl_status, kl_buffer_wrap, const kl_buffer_desc*, uint64_t, kl_release_fn, void*, kl_buffer*, kl_error**);
FUNCTION(kl_status, kl_buffer_get_info, kl_buffer, kl_buffer_info*, kl_error**);
FUNCTION(kl_status, kl_buffer_lease, kl_buffer, uint32_t, kl_lease_info*, kl_lease*, kl_error**);
FUNCTION(kl_status, kl_buffer_reserve, kl_buffer, int64_t, kl_error**);
FUNCTION(kl_status, kl_buffer_resize, kl_buffer, int64_t, kl_error**);
FUNCTION(kl_status, kl_buffer_append, kl_buffer, const kl_view*, int64_t*, kl_error**);
FUNCTION(kl_status, kl_image_create, const kl_image_desc*, kl_view*, kl_error**);
FUNCTION(kl_status, kl_memory_get_stats, kl_device, int32_t, kl_memory_stats*, kl_error**);
FUNCTION(kl_status, kl_memory_trim, kl_device, kl_error**);
FUNCTION(const char*, kl_reason_text, int32_t);
FUNCTION(kl_status, kl_copy, kl_queue, const kl_view*, const kl_view*, kl_call*, kl_error**);
FUNCTION(kl_status, kl_add, kl_queue, const kl_view*, const kl_view*, const kl_view*, kl_call*, kl_error**);
FUNCTION(kl_status, kl_dot, kl_queue, const kl_view*, const kl_view*, const kl_view*, kl_call*, kl_error**);
FUNCTION(kl_status, kl_transpose, kl_queue, const kl_view*, const kl_view*, kl_call*, kl_error**);
FUNCTION(kl_status, kl_mandelbrot, kl_queue, const kl_mandelbrot_desc*, const kl_view*, kl_call*, kl_error**);
FUNCTION(kl_status, kl_top_k, kl_queue, const kl_view*, const kl_view*, const kl_view*, kl_call*, kl_error**);
FUNCTION(kl_status, kl_search, kl_queue, const kl_view*, const kl_view*, const kl_view*, const kl_view*, const kl_view*,
         kl_call*, kl_error**);
FUNCTION(kl_status, kl_program_build, const char*, int64_t, const char*, const kl_build_option*, int32_t, kl_program*,
         kl_error**);
FUNCTION(kl_status, kl_program_build_file, const char*, const kl_build_option*, int32_t, kl_program*, kl_error**);
FUNCTION(kl_status, kl_program_load, const void*, int64_t, kl_program*, kl_error**);
FUNCTION(kl_status, kl_program_read, kl_program, int32_t, char*, int64_t, int64_t*, kl_error**);
FUNCTION(kl_status, kl_kernel_find, kl_program, const char*, kl_kernel*, kl_error**);
FUNCTION(kl_status, kl_program_variable, kl_program, kl_device, const char*, kl_buffer*, kl_error**);
FUNCTION(kl_status, kl_launch, kl_queue, kl_kernel, const kl_launch_desc*, const kl_arg*, int32_t, kl_call*,
         kl_error**);
FUNCTION(kl_status, kl_map, kl_queue, const char*, const kl_arg*, int32_t, kl_call*, kl_error**);
FUNCTION(kl_status, kl_log_subscribe, int32_t, kl_log_fn, void*, kl_callback*, kl_error**);
FUNCTION(kl_status, kl_profile_read, char*, int64_t, int64_t*, kl_error**);
FUNCTION(kl_status, kl_cancel_create, kl_poll_fn, void*, kl_cancel*, kl_error**);
FUNCTION(kl_status, kl_cancel_attach, kl_cancel, kl_cancel*, kl_error**);
FUNCTION(kl_status, kl_cancel_request, kl_cancel, kl_error**);
FUNCTION(kl_status, kl_buffer_shrink, kl_buffer, kl_error**);
FUNCTION(kl_status, kl_expression_dtype, const char*, const kl_arg*, int32_t, kl_dtype*, kl_error**);
FUNCTION(kl_status, kl_reduce_dtype, int32_t, kl_dtype, kl_dtype*, kl_error**);
FUNCTION(kl_status, kl_reduce, kl_queue, const kl_reduce_desc*, const kl_view*, const kl_view*, kl_call*, kl_error**);
FUNCTION(kl_status, kl_map_reduce, kl_queue, const kl_reduce_desc*, const char*, const kl_arg*, int32_t, const kl_view*,
         kl_call*, kl_error**);
FUNCTION(kl_status, kl_cumulative_sum, kl_queue, const kl_view*, int32_t, const kl_view*, kl_call*, kl_error**);
FUNCTION(kl_status, kl_index_create, const kl_index_desc*, kl_index*, kl_error**);
FUNCTION(kl_status, kl_index_get_info, kl_index, kl_index_info*, kl_error**);
FUNCTION(kl_status, kl_index_add, kl_queue, kl_index, const kl_view*, const kl_view*, kl_addition*, kl_progress_fn,
         void*, kl_error**);
FUNCTION(kl_status, kl_index_remove, kl_queue, kl_index, const kl_view*, int64_t*, kl_error**);
FUNCTION(kl_status, kl_index_get, kl_queue, kl_index, const kl_view*, const kl_view*, kl_error**);
FUNCTION(kl_status, kl_index_list_ids, kl_index, kl_buffer*, kl_error**);
FUNCTION(kl_status, kl_filter_create, const kl_view*, kl_filter*, kl_error**);
FUNCTION(kl_status, kl_index_search, kl_queue, kl_index, const kl_view*, kl_filter, const kl_view*, const kl_view*,
         kl_error**);
FUNCTION(kl_status, kl_index_range_search, kl_queue, kl_index, const kl_view*, const float*, kl_filter,
         kl_range_result*, kl_error**);
FUNCTION(kl_status, kl_index_save, kl_index, const char*, kl_progress_fn, void*, kl_error**);
FUNCTION(kl_status, kl_index_load, const char*, kl_device, kl_progress_fn, void*, kl_index*, kl_error**);
FUNCTION(kl_status, kl_bottom_k, kl_queue, const kl_view*, const kl_view*, const kl_view*, kl_call*, kl_error**);
FUNCTION(kl_status, kl_matmul, kl_queue, const kl_view*, const kl_view*, const kl_view*, kl_product*, kl_call*,
         kl_error**);
FUNCTION(kl_status, kl_sort, kl_queue, const kl_sort_desc*, const kl_view*, const kl_view*, const kl_view*, kl_call*,
         kl_error**);
FUNCTION(kl_status, kl_take, kl_queue, const kl_view*, const kl_view*, int32_t, const kl_view*, kl_call*, kl_error**);
FUNCTION(kl_status, kl_compress, kl_queue, const kl_view*, const kl_view*, int32_t, const kl_view*, int64_t*, kl_call*,
         kl_error**);
FUNCTION(kl_status, kl_nonzero, kl_queue, const kl_view*, const kl_view*, int64_t*, kl_call*, kl_error**);
FUNCTION(kl_status, kl_scatter_add, kl_queue, const kl_view*, const kl_view*, const kl_view*, kl_call*, kl_error**);
FUNCTION(kl_status, kl_bincount, kl_queue, const kl_view*, const kl_view*, kl_call*, kl_error**);
FUNCTION(kl_status, kl_histogram, kl_queue, const kl_view*, const double*, const kl_view*, kl_call*, kl_error**);
FUNCTION(kl_status, kl_histogram_edges, kl_dtype, const double*, int64_t, double*, kl_error**);
FUNCTION(kl_status, kl_partial_sum, kl_queue, const kl_view*, const kl_view*, kl_call*, kl_error**);
FUNCTION(kl_status, kl_partial_dot, kl_queue, const kl_view*, const kl_view*, const kl_view*, kl_call*, kl_error**);
FUNCTION(kl_status, kl_round_partial, const int64_t*, int64_t, kl_dtype, void*, kl_error**);
FUNCTION(kl_status, kl_merge_results, int32_t, const kl_view*, const kl_view*, const kl_view*, const kl_view*,
         kl_error**);

int main(void) {
  int32_t major = 0;
  frozen_kl_abi_version(&major, NULL);
  return major == KL_ABI_MAJOR ? 0 : 1;
}
