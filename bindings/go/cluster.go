package kernlet

import (
	"slices"
	"unsafe"

	"kernlet/internal/abi"
)

// PartialLength is the number of int64 in a partial, which is an exact sum that has not been rounded. Partials add up as plain
// integers, in any order and whichever device they came from. Their layout never changes.
const PartialLength = abi.PARTIAL_LENGTH

// PartialSum sets partial (int or int64) to the partial of all the elements of x, which has any shape and a type of [Runner.Dot].
func (r Runner) PartialSum(partial, x Array) error {
	f := r.begin("partial_sum")
	cPartial, cX := f.view("partial", viewOf(partial)), f.view("x", viewOf(x))
	return f.run(func() *abi.Failure { return abi.PartialSum(f.queue, cX, cPartial, &f.call) })
}

// PartialDot sets partial (int or int64) to the partial of the products of two vectors of one length and one type.
func (r Runner) PartialDot(partial, x, y Array) error {
	f := r.begin("partial_dot")
	cPartial, cX, cY := f.view("partial", viewOf(partial)), f.view("x", viewOf(x)), f.view("y", viewOf(y))
	return f.run(func() *abi.Failure { return abi.PartialDot(f.queue, cX, cY, cPartial, &f.call) })
}

// PartialSum returns the partial of the elements of x; see [PartialLength].
func PartialSum[T Float](x []T) ([]int64, error) {
	return filled(PartialLength, func(partial []int64) error { return Auto.PartialSum(Slice(partial), Slice(x)) })
}

// PartialDot returns the partial of the products of x and y; see [PartialLength].
func PartialDot[T Float](x, y []T) ([]int64, error) {
	return filled(PartialLength, func(partial []int64) error { return Auto.PartialDot(Slice(partial), Slice(x), Slice(y)) })
}

// AddPartial adds partial to total, element by element. [PartialLength] zeros are the total of none.
func AddPartial(total, partial []int64) error {
	if len(total) != PartialLength || len(partial) != PartialLength {
		return refuse("add_partial", "total and partial have the lengths %d and %d, but must have %d", len(total), len(partial),
			PartialLength)
	}
	return Add(total, total, partial)
}

// RoundPartial rounds a sum of partials to the bits that one [Sum] or [Dot] of all the data gives. What has another length, or
// cannot be a sum of partials, is refused.
func RoundPartial[T Float](partial []int64) (result T, err error) {
	err = check(abi.RoundPartial(unsafe.SliceData(partial), int64(len(partial)), dtypeFor[T](), unsafe.Pointer(&result)))
	return result, err
}

// MergeResults returns the k best of what several searches found for one query, as if one [Index] with that metric had held all
// their rows. Each search should have been for at least k. An id that comes again with the same score is kept once.
func MergeResults(metric Metric, k int, results ...[]Neighbor) ([]Neighbor, error) {
	if k < 0 {
		return nil, refuse("merge_results", "k is %d, which is negative", k)
	}
	found, longest := 0, 0
	for _, result := range results {
		found, longest = found+len(result), max(longest, len(result))
	}
	scores, ids := make([]float32, len(results)*longest), slices.Repeat([]int64{-1}, len(results)*longest)
	for search, result := range results {
		for i, neighbor := range result {
			scores[search*longest+i], ids[search*longest+i] = neighbor.Score, neighbor.ID
		}
	}
	bestScores, bestIDs := make([]float32, min(k, found)), make([]int64, min(k, found))
	err := MergeResultsInto(metric, Slice(bestScores), Slice(bestIDs), Slice(scores).withShape(len(results), longest),
		Slice(ids).withShape(len(results), longest))
	if err != nil {
		return nil, err
	}
	return neighbors(bestScores, bestIDs), nil
}

// MergeResultsInto is [MergeResults] for arrays in host memory, such as [Index.SearchInto] fills. scores and ids are (searches,
// count, n), or (searches, n) for one query. bestScores and bestIDs are (count, k), or (k).
func MergeResultsInto(metric Metric, bestScores, bestIDs, scores, ids Array) error {
	f := newFrame("merge_results")
	cBestScores, cBestIDs := f.view("best_scores", viewOf(bestScores)), f.view("best_ids", viewOf(bestIDs))
	cScores, cIDs := f.view("scores", viewOf(scores)), f.view("ids", viewOf(ids))
	return f.run(func() *abi.Failure { return abi.MergeResults(int32(metric), cScores, cIDs, cBestScores, cBestIDs) })
}
