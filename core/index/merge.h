// Merging the results of searches that each saw some of the rows.
#pragma once

#include "core/array/view.h"
#include "core/ops/index/rows.h"

namespace kl::nearest {

// In host memory. The inputs are (searches, count, n), and the outputs (count, k).
struct Merge {
  Metric metric;
  View scores, ids;
  View best_scores, best_ids;
};

// It also takes views that lack the axis of the queries.
Merge checked_merge(Merge given);
// Refuses inputs that no searches of one set of rows by that metric give.
void require_fit_to_merge(const Merge& merge);
void merge_results(const Merge& merge);

}  // namespace kl::nearest
