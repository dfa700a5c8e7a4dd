#include "core/index/merge.h"

#include <algorithm>
#include <functional>
#include <vector>

#include "core/array/checks.h"
#include "core/array/overlap.h"
#include "core/base/cancel.h"
#include "core/base/errors.h"
#include "core/base/host_room.h"
#include "core/ops/index/hit.h"

namespace kl::nearest {
namespace {

std::vector<Hit> room_for_hits(const Merge& merge) {
  const int64_t places = merge.ids.count() / merge.ids.extent(1);
  require_host_room(std::min<int64_t>(places, INT64_MAX / sizeof(Hit)) * int64_t{sizeof(Hit)});
  std::vector<Hit> hits;
  hits.reserve(places);
  return hits;
}

// One query's hits from all the searches, each of which must have them best first.
void gather_hits(const Merge& merge, int64_t query, std::vector<Hit>& hits) {
  const View& scores = merge.scores;
  const View& ids = merge.ids;
  stop_if_cancelled();
  hits.clear();
  for (int64_t search = 0; ids.count() != 0 && search < ids.extent(0); ++search) {
    const float* score = scores.as<const float>() + (search * scores.stride(0)) + (query * scores.stride(1));
    const int64_t* id = ids.as<const int64_t>() + (search * ids.stride(0)) + (query * ids.stride(1));
    const size_t first = hits.size();
    for (int64_t i = 0; i < ids.extent(2); ++i) {
      const Hit hit = Hit::of(merge.metric, score[i * scores.stride(2)], id[i * ids.stride(2)]);
      if (!hit.exists()) continue;
      require(hits.size() == first || hit.key <= hits.back().key, "the scores of search ", search, " for query ", query,
              " are not best first; was it made with another metric?");
      hits.push_back(hit);
    }
  }
}

void require_one_score_an_id(std::vector<Hit>& hits) {
  std::ranges::sort(hits, {}, &Hit::id);
  const auto clash =
      std::ranges::adjacent_find(hits, [](const Hit& a, const Hit& b) { return a.id == b.id && a.key != b.key; });
  if (clash != hits.end())
    fail(KL_INVALID_ARGUMENT, "the id ", clash->id, " has two scores; each row needs an id that no other shard uses");
}

}  // namespace

Merge checked_merge(Merge given) {
  auto& [metric, scores, ids, best_scores, best_ids] = given;
  for (const View* view : {&scores, &best_scores}) require_dtype(*view, Dtype{KL_F32});
  for (const View* view : {&ids, &best_ids}) require_dtype(*view, Dtype{KL_I64});
  require(scores.ndim == 2 || scores.ndim == 3, "scores has the shape ", scores.axes(),
          ", but must be (searches, count, n) or (searches, n)");
  require(best_scores.ndim == scores.ndim - 1 && (scores.ndim == 2 || best_scores.extent(0) == scores.extent(1)),
          "best_scores has the shape ", best_scores.axes(),
          ", but must have k places for each query of scores, which has ", scores.axes());
  require_shape(ids, scores.axes());
  require_shape(best_ids, best_scores.axes());
  require_disjoint(best_scores, best_ids);
  for (const View* out : {&best_scores, &best_ids}) {
    require_distinct_elements(*out);
    require_disjoint(*out, scores);
    require_disjoint(*out, ids);
  }
  if (scores.ndim == 2) {
    for (View* view : {&scores, &ids, &best_scores, &best_ids}) *view = insert_axis(*view, view->ndim - 1, 1);
  }
  return given;
}

void require_fit_to_merge(const Merge& merge) {
  if (merge.best_ids.count() == 0) return;
  std::vector<Hit> hits = room_for_hits(merge);
  for (int64_t query = 0; query < merge.ids.extent(1); ++query) {
    gather_hits(merge, query, hits);
    require_one_score_an_id(hits);
  }
}

void merge_results(const Merge& merge) {
  const auto& [metric, scores, ids, best_scores, best_ids] = merge;
  if (best_ids.count() == 0) return;
  std::vector<Hit> hits = room_for_hits(merge);
  for (int64_t query = 0; query < ids.extent(1); ++query) {
    gather_hits(merge, query, hits);
    std::ranges::sort(hits, &Hit::beats);
    const int64_t found = std::unique(hits.begin(), hits.end(), std::not_fn(&Hit::beats)) - hits.begin();
    for (int64_t i = 0; i < best_ids.extent(1); ++i) {
      const Hit hit = i < found ? hits[i] : Hit::none();
      best_scores.as<float>()[(query * best_scores.stride(0)) + (i * best_scores.stride(1))] = hit.score;
      best_ids.as<int64_t>()[(query * best_ids.stride(0)) + (i * best_ids.stride(1))] = hit.id;
    }
  }
}

}  // namespace kl::nearest
