package kernlet_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"kernlet"
	"kernlet/internal/testenv"
)

func ExampleRoundPartial() {
	total, _ := kernlet.PartialSum([]float32{1e30, 1})
	other, _ := kernlet.PartialSum([]float32{-1e30, 2}) // From another machine.
	_ = kernlet.AddPartial(total, other)
	fmt.Println(kernlet.RoundPartial[float32](total))
	// Output: 3 <nil>
}

func ExampleMergeResults() {
	here := []kernlet.Neighbor{{ID: 7, Score: 0.5}, {ID: 2, Score: 0.25}}
	there := []kernlet.Neighbor{{ID: 4, Score: 0.5}}
	fmt.Println(kernlet.MergeResults(kernlet.MetricDot, 2, here, there))
	// Output: [{4 0.5} {7 0.5}] <nil>
}

func TestPartialsAddUpToTheWhole(t *testing.T) {
	eachDevice(t, func(t *testing.T, device kernlet.Device) {
		random := rand.New(rand.NewPCG(31, 32))
		x, y := smallIntegers(random, 1000), smallIntegers(random, 1000)
		total := must(kernlet.PartialDot(x[:300], y[:300]))
		rest := must(kernlet.NewBuffer[int64](device, kernlet.PartialLength))
		ok(t, kernlet.Auto.PartialDot(rest, must(kernlet.Upload(device, x[300:])), must(kernlet.Upload(device, y[300:]))))
		ok(t, kernlet.AddPartial(total, must(rest.Download())))
		equal(t, []float32{must(kernlet.RoundPartial[float32](total))}, plainDot(x, y))

		ok(t, kernlet.Auto.PartialSum(rest, must(kernlet.Upload(device, []float32{1, 0x1p-40}))))
		equal(t, []float64{must(kernlet.RoundPartial[float64](must(rest.Download())))}, 1+0x1p-40)
		equal(t, []float64{must(kernlet.RoundPartial[float64](must(kernlet.PartialSum([]float64{1, math.Inf(-1)}))))}, math.Inf(-1))
	})
}

func TestBadPartialsAreRefused(t *testing.T) {
	partial := must(kernlet.PartialSum(count(3)))
	fails(t, failure(kernlet.PartialDot(count(3), count(4))), kernlet.ErrInvalidArgument, "y")
	fails(t, kernlet.AddPartial(partial, partial[:1]), kernlet.ErrInvalidArgument, "137")
	fails(t, failure(kernlet.RoundPartial[float32](nil)), kernlet.ErrInvalidArgument, "137")
	partial[0] = -1
	fails(t, failure(kernlet.RoundPartial[float32](partial)), kernlet.ErrInvalidArgument, "not a sum of partials")
}

func TestMergedResultsAreThoseOfOneIndex(t *testing.T) {
	random := rand.New(rand.NewPCG(33, 34))
	for _, metric := range []kernlet.Metric{kernlet.MetricDot, kernlet.MetricCosine, kernlet.MetricL2} {
		query, all := smallIntegers(random, 2), map[int64][]float32{}
		var results [][]kernlet.Neighbor
		for shard := range 3 {
			rows := map[int64][]float32{}
			for id := int64(shard); id < 90; id += 3 {
				rows[id] = smallIntegers(random, 2)
				all[id] = rows[id]
			}
			results = append(results, testenv.Ranking(metric, rows, query))
		}
		want := testenv.Ranking(metric, all, query)
		equal(t, must(kernlet.MergeResults(metric, 10, results...)), want[:10]...)
		equal(t, must(kernlet.MergeResults(metric, math.MaxInt, slices.Repeat(results, 2)...)), want...)
	}
	equal(t, must(kernlet.MergeResults(kernlet.MetricDot, 5)))
	two, one := []kernlet.Neighbor{{ID: 7, Score: 2}, {ID: 2, Score: 1}}, []kernlet.Neighbor{{ID: 4, Score: 3}}
	equal(t, must(kernlet.MergeResults(kernlet.MetricDot, 5, two, nil, one)), one[0], two[0], two[1])
	fails(t, failure(kernlet.MergeResults(kernlet.MetricL2, 5, one, two)), kernlet.ErrInvalidArgument, "search 1")
	fails(t, failure(kernlet.MergeResults(kernlet.MetricDot, -1)), kernlet.ErrInvalidArgument, "negative")
	fails(t, failure(kernlet.MergeResults(9, 1)), kernlet.ErrInvalidArgument, "metric")
}
