#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "tests/data/dtypes.h"
#include "tests/support/check_op.h"

namespace kltest::merge_test {
namespace {

Op merging(int32_t metric) {
  return [=](kl_queue /*queue*/, const std::vector<kl_view>& v) {
    return attempt(kl_merge_results, metric, v[0], v[1], v[2], v[3]);
  };
}

CPU_TEST("a merge orders by score and then id, and pads what is left over", "[merge]") {
  const Array ids = with_integers({KL_I64, {2, 4}}, {9, 8, 7, -1, 3, 5, 7, 1});
  const auto check = [&](int32_t metric, double sign, const std::vector<double>& best,
                         const std::vector<int64_t>& best_ids) {
    const Array scores = array_of(KL_F32, {2, 4}, {2 * sign, 0, -sign, 0, 2 * sign, -0.0, -sign, NAN});
    check_op(on, merging(metric), {scores, ids},
             {{Array(KL_F32, {std::ssize(best)}), encode(KL_F32, best)},
              {Array(KL_I64, {std::ssize(best)}), bytes_of(best_ids)}});
  };
  check(KL_METRIC_DOT, 1, {2, 2, -0.0, 0, -1, NAN, 0}, {3, 9, 5, 8, 7, 1, -1});
  check(KL_METRIC_COSINE, 1, {2}, {3});
  check(KL_METRIC_L2, -1, {-2, -2, -0.0, 0, 1}, {3, 9, 5, 8, 7});
}

CPU_TEST("a merge refuses results of another metric, and shards that share an id", "[merge]") {
  const Array scores = array_of(KL_F32, {2, 2, 2}, {1, 1, 0, 18, 1, 1, 1, 2});
  const auto check = [&](int32_t metric, int64_t last_id, const char* cause) {
    const Array ids = with_integers({KL_I64, {2, 2, 2}}, {0, 1, 0, 1, 2, 3, 2, last_id});
    check_refused(on, merging(metric), {scores, ids, Array(KL_F32, {2, 2}), Array(KL_I64, {2, 2})}, refuses(cause));
  };
  check(KL_METRIC_DOT, 3, "metric");
  check(KL_METRIC_L2, 1, "id 1");
}

CPU_TEST("a merge of any shape and strides keeps each query's best", "[merge]") {
  Random random = seeded();
  for (int round = 0; round < 60; ++round) {
    const Shape shape{random.between(0, 5), random.between(0, 4), random.between(0, 9)};
    const int64_t k = random.between(0, 20);
    const double sign = round % 2 == 0 ? 1 : -1;
    // An id has one score, and each search has its best first.
    std::vector<int64_t> numbers(count_of(shape));
    std::vector<double> values;
    const auto rank_of = [](int64_t id) { return static_cast<double>(((id + 1) * 5 % 7) - 3); };
    for (int64_t& id : numbers) id = random.between(-1, 12);
    for (auto first = numbers.begin(); first != numbers.end(); first += shape[2])
      std::ranges::sort(first, first + shape[2], {}, rank_of);
    values.reserve(numbers.size());
    for (const int64_t id : numbers) values.push_back(sign * rank_of(id));
    const Array scores = random.layout(KL_F32, shape);
    scores.write(encode(KL_F32, values));
    const Array ids = with_integers(random.layout(KL_I64, shape), numbers);

    std::vector<double> best(shape[1] * k);
    std::vector<int64_t> best_ids(best.size(), -1);
    for (int64_t query = 0; query < shape[1]; ++query) {
      std::set<std::pair<double, int64_t>> ranking;
      for (int64_t i = 0; i < std::ssize(values); ++i) {
        if (i / shape[2] % shape[1] == query && numbers[i] >= 0) ranking.emplace(sign * values[i], numbers[i]);
      }
      auto next = ranking.begin();
      for (int64_t place = query * k; place < (query + 1) * k && next != ranking.end(); ++place, ++next) {
        best[place] = sign * next->first;
        best_ids[place] = next->second;
      }
    }
    check_op(on, merging(sign > 0 ? KL_METRIC_L2 : KL_METRIC_DOT), {scores, ids},
             {{random.layout(KL_F32, {shape[1], k}), encode(KL_F32, best)},
              {random.layout(KL_I64, {shape[1], k}), bytes_of(best_ids)}});
  }
}

CPU_TEST("a merge refuses bad arguments", "[merge]") {
  const Array scores(KL_F32, {2, 3, 4});
  const Array ids(KL_I64, {2, 3, 4});
  const Array best(KL_F32, {3, 4});
  const Array best_ids(KL_I64, {3, 4});
  const Op merge = merging(KL_METRIC_DOT);
  check_refused(on, merging(0), {scores, ids, best, best_ids}, refuses("metric"));
  check_refused(on, merge, {Array(KL_F64, {2, 3, 4}), ids, best, best_ids}, refuses("scores"));
  check_refused(on, merge, {Array(KL_F32, {4}), ids, best, best_ids}, refuses("scores"));
  check_refused(on, merge, {scores, Array(KL_I64, {2, 3, 5}), best, best_ids}, refuses("ids"));
  check_refused(on, merge, {scores, ids, Array(KL_F32, {2, 4}), best_ids}, refuses("best_scores"));
  check_refused(on, merge, {scores, ids, best, Array(KL_I64, {3, 5})}, refuses("best_ids"));
  const Array rows(KL_F32, {1, 4});
  check_refused(on, merge, {rows.broadcast_to({1, 1, 4}), Array(KL_I64, {1, 1, 4}), rows, Array(KL_I64, {1, 4})},
                refuses("best_scores"));
}

}  // namespace
}  // namespace kltest::merge_test
