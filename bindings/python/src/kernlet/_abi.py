"""The constants of kernlet.h, without their prefix. Written by bindings/generate: do not edit."""

import enum
from typing import Final

ABI_MAJOR: Final = 1
ABI_MINOR: Final = 1
OK: Final = 0
DEVICE_CPU: Final = 1
DEVICE_CUDA: Final = 2
QUEUE_WRAP_STREAM: Final = 1
I8: Final = 0x0800
I16: Final = 0x1000
I32: Final = 0x2000
I64: Final = 0x4000
U8: Final = 0x0801
U16: Final = 0x1001
U32: Final = 0x2001
U64: Final = 0x4001
F16: Final = 0x1002
F32: Final = 0x2002
F64: Final = 0x4002
BF16: Final = 0x1004
C64: Final = 0x4005
C128: Final = 0x8005
BOOL: Final = 0x0806
MAX_AXES: Final = 8
VIEW_CONTIGUOUS: Final = 1
VIEW_READ_ONLY: Final = 2
VIEW_WRITE_ONLY: Final = 4
MEMORY_DEVICE: Final = 0
MEMORY_PINNED: Final = 1
MEMORY_HOST: Final = 2
BUFFER_READ_ONLY: Final = 1
BUFFER_WRITE_ONLY: Final = 2
BUFFER_ZEROED: Final = 4
LEASE_WRITE: Final = 1
CALL_PLAN_ONLY: Final = 1
BUILD_DEFINE: Final = 1
BUILD_INCLUDE_DIR: Final = 2
BUILD_HEADER: Final = 3
BUILD_FAST_MATH: Final = 4
BUILD_STANDARD: Final = 5
BUILD_ARCH: Final = 6
BUILD_FLAG: Final = 7
BUILD_INSTANTIATE: Final = 8
BUILD_DEBUG: Final = 9
BUILD_CPU_FLAG: Final = 10
PROGRAM_PTX: Final = 1
PROGRAM_CUBIN: Final = 2
PROGRAM_LOG: Final = 3
PROGRAM_KERNELS: Final = 4
SAMPLE_NEAREST: Final = 0
SAMPLE_LINEAR: Final = 1
EDGE_CLAMP: Final = 0
EDGE_WRAP: Final = 1
EDGE_MIRROR: Final = 2
EDGE_BORDER: Final = 3
SAMPLER_NORMALIZED: Final = 1
SAMPLER_INTEGERS: Final = 2
REDUCE_SUM: Final = 1
REDUCE_MEAN: Final = 2
REDUCE_VAR: Final = 3
REDUCE_STD: Final = 4
REDUCE_MIN: Final = 5
REDUCE_MAX: Final = 6
REDUCE_ARGMIN: Final = 7
REDUCE_ARGMAX: Final = 8
REDUCE_ANY: Final = 9
REDUCE_ALL: Final = 10
REDUCE_COUNT_NONZERO: Final = 11
PRODUCT_FAST: Final = 1
SORT_DESCENDING: Final = 1
METRIC_DOT: Final = 1
METRIC_COSINE: Final = 2
METRIC_L2: Final = 3
INDEX_MAX_DIM: Final = 131072
INDEX_MAX_COUNT: Final = 2147483647
INDEX_REPLACE: Final = 1
PARTIAL_LENGTH: Final = 137
LOG_ERROR: Final = 1
LOG_INFO: Final = 2
LOG_DEBUG: Final = 3


class Status(enum.IntEnum):
    """The kinds of failure: kernlet.h's statuses without their prefix."""

    INVALID_ARGUMENT = 1
    INVALID_HANDLE = 2
    UNSUPPORTED = 3
    OUT_OF_MEMORY = 4
    DEVICE_UNAVAILABLE = 5
    DEVICE_LOST = 6
    FORKED = 7
    LEASED = 8
    BUILD_FAILED = 9
    NOT_FOUND = 10
    CUDA_ERROR = 11
    INTERNAL_ERROR = 12
    CANCELLED = 13
    FILE_ERROR = 14
    KERNEL_FAULT = 15


class Reason(enum.IntEnum):
    """Why a device was chosen: kernlet.h's reasons without their prefix."""

    QUEUE = 1
    DATA = 2
    SETTING = 3
    CPU_FASTER = 4
    GPU_FASTER = 5
    GPU_COLD = 6
    NO_GPU = 7
    NEEDS_GPU = 8
    GPU_UNUSABLE = 9
