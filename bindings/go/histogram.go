package kernlet

import (
	"math"
	"unsafe"

	"kernlet/internal/abi"
)

// Bincount sets counts[n] (int or int64) to the number of elements of x that equal n. x has any shape, and is of an [Integer]
// type or bool.
//
// It first waits for the work before it and checks x. A value that is negative or has no place in counts is refused.
func (r Runner) Bincount(counts, x Array) error {
	f := r.begin("bincount")
	cCounts, cX := f.view("counts", viewOf(counts)), f.view("x", viewOf(x))
	return f.run(func() *abi.Failure { return abi.Bincount(f.queue, cX, cCounts, &f.call) })
}

// Histogram sets counts[n] (int or int64) to the number of elements of x, of any shape, with edges[n] <= x < edges[n+1]. The
// last bin includes its upper edge. Other elements, and NaN, are not counted. edges has one more entry than counts, and does
// not descend; [HistogramEdges] gives equal bins.
func (r Runner) Histogram(counts, x Array, edges []float64) error {
	f := r.begin("histogram")
	bins := viewOf(counts)
	cCounts, cX := f.view("counts", bins), f.view("x", viewOf(x))
	if cCounts.Ndim != 1 || cCounts.Shape[0] != int64(len(edges)-1) { // The library cannot know where edges ends.
		f.refuse("counts has the shape %v, but needs one axis, of one less than the %d edges", bins.Shape(), len(edges))
	}
	return f.run(func() *abi.Failure { return abi.Histogram(f.queue, cX, unsafe.SliceData(edges), cCounts, &f.call) })
}

// Bincount sets counts[n] to the number of elements of x that equal n; see [Runner.Bincount].
func Bincount[T Integer](counts []int, x []T) error { return Auto.Bincount(Slice(counts), Slice(x)) }

// Histogram returns the number of elements of x between each edge and the next; see [Runner.Histogram].
func Histogram[T Arithmetic](x []T, edges []float64) ([]int, error) {
	return filled(max(len(edges)-1, 0), func(counts []int) error { return Auto.Histogram(Slice(counts), Slice(x), edges) })
}

// HistogramEdges returns the bins + 1 edges that NumPy gives for elements of type T in equal bins from low to high.
func HistogramEdges[T Convertible](bins int, low, high float64) ([]float64, error) {
	if bins < 1 || bins > math.MaxInt32 {
		return nil, refuse("histogram_edges", "bins is %d, but must be from 1 to 2^31 - 1", bins)
	}
	return filled(bins+1, func(edges []float64) error {
		limits := [2]float64{low, high}
		return check(abi.HistogramEdges(dtypeFor[T](), &limits[0], int64(bins), &edges[0]))
	})
}
