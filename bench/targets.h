// Every row of the benchmark and the ratio it must reach: the peer's time over ours, in the row's worst case.
#pragma once

#include <algorithm>
#include <string_view>

namespace bench {

struct Target {
  std::string_view group;
  std::string_view row;
  double ratio;
  std::string_view binding = {};  // A binding that measures the row, alone or beside this program.
};

inline constexpr Target kTargets[] = {
    {"kernels", "add.large", 0.99},
    {"kernels", "dot.large", 1.02, "python"},
    {"kernels", "dot.small", 2.0},
    {"kernels", "dot.consumer", 0.9},
    {"kernels", "transpose.square", 0.96, "python"},
    {"kernels", "mandelbrot.classic", 10},
    {"kernels", "host.add", 1.0, "python"},
    {"kernels", "host.dot", 0.85, "python"},
    {"kernels", "host.transpose", 0.7},
    {"kernels", "cpu.mandelbrot", 50},
    {"languages", "go.dot.host", 5.0, "go"},
    {"languages", "go.dot.device", 40, "go"},
    {"languages", "dotnet.dot.device", 40, "dotnet"},
    {"languages", "python.dot", 1.7, "python"},
    {"languages", "python.add", 1.2, "python"},
    {"languages", "python.start", 1.2, "python"},
    {"runtime", "start", 0.9},
    {"runtime", "upload", 0.85},
    {"runtime", "download", 0.6},
    {"runtime", "allocate.pool", 1.5},
    {"runtime", "placement", 0.8, "python"},
    {"own-kernels", "launch", 1.0, "python"},
    {"own-kernels", "map.large", 0.97},
    {"own-kernels", "host.launch", 0.8},
    {"maps", "map.chain", 0.9, "python"},
    {"maps", "map.image", 0.85, "python"},
    {"maps", "map.first", 4.0, "python"},
    {"maps", "sum.large", 1.0, "python"},
    {"maps", "sum.axes", 1.2, "python"},
    {"maps", "var", 1.0, "python"},
    {"maps", "reduce.fused", 2.7, "python"},
    {"maps", "scan", 1.0, "python"},
    {"maps", "host.map", 5.0, "python"},
    {"maps", "host.sum", 0.9, "python"},
    {"index", "index.one", 2.5, "python"},
    {"index", "index.few", 2.0, "python"},
    {"index", "index.many", 4.0, "python"},
    {"index", "index.real", 3.0, "python"},
    {"index", "index.filter", 2.5, "python"},
    {"index", "search.many", 8.0, "python"},
    {"index", "host.index.one", 3.0, "python"},
    {"index", "host.index.many", 2.0, "python"},
    {"order", "matmul.square", 0.95, "python"},
    {"order", "matmul.shapes", 0.65, "python"},
    {"order", "sort", 1.0, "python"},
    {"order", "top_k.any", 1.0, "python"},
    {"order", "take", 1.0, "python"},
    {"order", "compress", 2.5, "python"},
    {"order", "bincount", 10, "python"},
    {"order", "scatter_add", 1.5, "python"},
    {"order", "host.matmul", 0.9, "python"},
    {"order", "host.sort", 2.0, "python"},
    {"cliffs", "sweep.worst", 0.8, "python"},
    {"cliffs", "sweep.mean", 1.5, "python"},
    {"cliffs", "dot.hard", 0.25},
    {"cliffs", "host.sweep", 0.67, "python"},
    {"shapes", "transpose.skinny", 0.85, "python"},
    {"shapes", "transpose.narrow", 0.85},
    {"shapes", "transpose.odd", 0.93},
    {"shapes", "transpose.sweep", 0.85},
    {"shapes", "dot.f64", 0.97},
    {"shapes", "dot.cancelling", 0.15},
    {"shapes", "dot.rows", 0.95},
    {"shapes", "dot.rows.short", 1.7},
    {"shapes", "search", 1.3, "python"},
    {"shapes", "mandelbrot.zoom", 2.0},
    {"cluster", "dask.dot", 1.0, "python"},
    {"cluster", "dask.search", 0.8, "python"},
};

inline auto times_listed(std::string_view row) { return std::ranges::count(kTargets, row, &Target::row); }

}  // namespace bench
