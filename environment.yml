# Every tool that builds, tests and packages Kernlet. `./run` installs these into build/env.
# The tags after a package name the parts of `./run` that need it, so that a demo installs no more than it uses.
name: kernlet
channels:
  - conda-forge
  - nodefaults
dependencies:
  # For the tests and the benchmark; environment-cuda12.yml has the library's own nvcc. It stays at 13.0, because a
  # 580-series driver rejects PTX from later toolkits.
  - cuda-version=13.0 # test bench
  - cuda-nvcc # test bench
  - cuda-cudart-static # test bench
  - cuda-cudart-dev # test bench
  - cuda-cccl # test bench
  - gxx_linux-64=14 # base
  - sysroot_linux-64=2.28 # base
  - cmake>=3.25 # base
  - ninja # base
  - ccache # base
  - libhwy # base
  - nlohmann_json # base
  - utfcpp # base
  - xxhash # base
  - dlpack # python
  - pycparser # lint test
  - zlib # base
  - catch2>=3 # test
  - cuda-cuobjdump # test
  - cuda-nvrtc-dev # test
  - libcublas-dev # bench
  - openblas # bench
  - pkg-config # test
  # clang-tidy reads the intrinsics headers of clang-21.
  - clang-tools=21 # lint
  - clang-21 # lint
  - clangxx=21 # fuzz
  - compiler-rt=21 # fuzz
  - shellcheck # lint
  - go-nocgo # go
  - staticcheck # lint
  - dotnet-sdk=8 # dotnet
  - python=3.12 # python test lint
  - pip # python
  - numpy # python
  - pybind11 # python
  - scikit-build-core # python
  - auditwheel>=6.4 # package
  - patchelf # package
  - pytest # test
  - hypothesis # test
  - ml_dtypes # test
  - mpmath # test
  - safetensors # test
  - dask-core # test
  - distributed # test
  - mpich # test
  - ruff # lint
  - mypy # lint
