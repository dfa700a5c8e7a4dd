#pragma once

#include <cstdint>

#include "core/ops/index/index.h"

namespace kl::cuda {

inline constexpr int kFrameThreads = 1024;
inline constexpr int kSketchThreads = 256;
// So many elements of a row fit in a lane's registers while it is sketched.
inline constexpr int kHeldElements = 24;
inline constexpr int kScanThreads = 128;
inline constexpr int kScanQueries = 128;  // Of one block.
inline constexpr int kMostSelectThreads = 512;

// In each of these, `lanes` threads share a vector. It is a power of two up to 32.

struct SketchArgs {
  SketchOp op;
  int32_t lanes;
};

struct MoveRowsArgs {
  MoveRowsOp op;
  int32_t lanes;
};

struct PrepareArgs {
  nearest::Rows queries;
  nearest::Metric metric;
  int32_t lanes;
  const nearest::Frame* frame;
  nearest::Workspace workspace;
  uint8_t* not_finite;
};

struct CodeScanArgs {
  nearest::Rows rows;
  nearest::Groups groups;
  nearest::Workspace workspace;
  int32_t queries;
  int32_t query_blocks;  // The grid is a multiple of this.
  int32_t group_step;    // From one of a block's stripes to its next.
  uint32_t row_bytes;
};

// The outputs, which are (queries, k).
struct Results {
  int64_t k;
  float* scores;
  int64_t* ids;
  int64_t score_pitch, score_step, id_pitch, id_step;

  [[nodiscard]] KL_HOST_DEVICE float* score(int64_t query, int64_t place) const {
    return scores + (query * score_pitch) + (place * score_step);
  }
  [[nodiscard]] KL_HOST_DEVICE int64_t* id(int64_t query, int64_t place) const {
    return ids + (query * id_pitch) + (place * id_step);
  }
  KL_HOST_DEVICE void write(int64_t query, int64_t place, const nearest::Hit& hit) const {
    *score(query, place) = hit.score;
    *id(query, place) = hit.id;
  }
};

struct FewRowsArgs {
  nearest::Rows rows;
  nearest::Workspace workspace;
  nearest::Metric metric;
  int32_t lanes;  // At least k.
  bool in_packs;
  bool skips_not_finite;
  int64_t queries;
  const float* floats;  // The queries, aligned to packs.
  int64_t floats_pitch;
  Results results;
};

struct SelectArgs {
  nearest::Rows rows;
  nearest::Groups groups;  // There are none without a sketch.
  nearest::Workspace workspace;
  nearest::Lists lists;
  nearest::Metric metric;
  int32_t lanes;
  bool in_packs;  // Every vector is a run of whole, aligned packs.
  bool continues;
  bool skips_not_finite;

  int32_t parts;  // Blocks a query, which share a sweep.
  nearest::Hit* part_hits;
  uint32_t* arrivals;

  Results results;
  MatchList range;
};

}  // namespace kl::cuda
