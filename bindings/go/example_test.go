package kernlet_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"kernlet"
)

// A whole job on one device. Here check and must stop the program at an error.
func Example() {
	const rows, dim = 10_000, 64
	device, run := must(kernlet.FindDevice("auto")), kernlet.Auto
	data := must(kernlet.NewBuffer[float32](device, rows*dim))
	defer data.Close()
	squares := must(kernlet.NewBuffer[float32](device, rows))
	defer squares.Close()

	x, s := data.View().Reshape(rows, dim), squares.View().Reshape(rows, 1)
	check(run.RandomNormal(x, 1)) // These three return once they are queued.
	check(run.MapReduce(s, kernlet.ReduceSum, "x * x", kernlet.Args{"x": x}, 1))
	check(run.Map("x /= sqrt(s)", kernlet.Args{"x": x, "s": s}))

	index := must(kernlet.NewIndex[float32](device, dim, kernlet.MetricDot))
	defer index.Close()
	must(index.Add(x, nil))
	fmt.Println(index.SearchBatch(data.View().Range(0, dim), 3, nil))
	// Output: [[{0 0.99999994} {1516 0.45333755} {805 0.41811377}]] <nil>
}

func ExampleDot() {
	sum, err := kernlet.Dot([]float32{1e9, 1, -1e9}, []float32{1, 1, 1})
	fmt.Println(sum, err) // A plain loop gives 0.
	// Output: 1 <nil>
}

func ExampleAdd() {
	sums := make([]int, 3)
	err := kernlet.Add(sums, []int{1, 2, 3}, []int{10, 20, 30})
	fmt.Println(sums, err)
	// Output: [11 22 33] <nil>
}

func ExampleTranspose() {
	planes := make([]byte, 6)
	err := kernlet.Transpose(planes, []byte("RGBrgb"), 2, 3)
	fmt.Println(string(planes), err)
	// Output: RrGgBb <nil>
}

func ExampleMandelbrot() {
	counts := make([]uint32, 4)
	err := kernlet.Mandelbrot(counts, 4, 1, kernlet.Window{X0: -1, X1: 3}, 100)
	fmt.Println(counts, err)
	// Output: [100 100 3 2] <nil>
}

func ExampleSearch() {
	matrix := []float32{
		1, 0,
		0, 1,
		1, 1,
	}
	fmt.Println(kernlet.Search(matrix, []float32{2, 3}, 2))
	// Output: [5 3] [2 1] <nil>
}

func ExampleUpload() {
	device, err := kernlet.FindDevice("auto") // The first GPU, else the CPU.
	if err != nil {
		log.Fatal(err)
	}
	x, err := kernlet.Upload(device, []float32{1, 2, 3})
	if err != nil {
		log.Fatal(err)
	}
	defer x.Close()

	if err := kernlet.Auto.Add(x, x, x); err != nil { // Returns once it is queued.
		log.Fatal(err)
	}
	fmt.Println(kernlet.Auto.DotFloat32(x, x))
	// Output: 56 <nil>
}

func ExampleView() {
	matrix := kernlet.Slice([]float64{1, 2, 3, 4, 5, 6}).Reshape(2, 3)
	backwards := kernlet.Slice([]float64{1, 10, 100}).Strided(2, []int{3}, []int{-1})
	dots := make([]float64, 2)
	err := kernlet.Auto.Dot(kernlet.Slice(dots), matrix, backwards)
	fmt.Println(dots, err)
	// Output: [123 456] <nil>
}

func ExampleQueue_Wait() {
	device := must(kernlet.FindDevice("auto"))
	counts := must(kernlet.NewBuffer[uint32](device, 64*64))
	defer counts.Close()

	queue, err := device.NewQueue("render")
	if err != nil {
		log.Fatal(err)
	}
	defer queue.Close()
	window := kernlet.Window{X0: -2, X1: 0.47, Y0: -1.12, Y1: 1.12}
	if err := queue.Mandelbrot(counts.View().Reshape(64, 64), window, 1000); err != nil {
		log.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	fmt.Println(queue.Wait(ctx))
	// Output: <nil>
}

func ExampleRunner_WithContext() {
	counts := make([]uint32, 2000*2000)
	window := kernlet.Window{X0: -2, X1: 0.47, Y0: -1.12, Y1: 1.12}
	queue := must(cpu().DefaultQueue())

	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Millisecond)
	defer cancel()
	err := queue.WithContext(ctx).Mandelbrot(kernlet.Slice(counts).Reshape(-1, 2000), window, 10_000_000)
	fmt.Println(errors.Is(err, context.DeadlineExceeded))
	// Output: true
}

func ExampleToFloat16() {
	h := kernlet.ToFloat16(0.1)
	fmt.Printf("%v %#x\n", h.Float32(), h)
	// Output: 0.099975586 0x2e66
}

func ExampleLease() {
	device := must(kernlet.FindDevice("auto"))

	staging, err := kernlet.NewBuffer[float32](device, 2, kernlet.PinnedMemory, kernlet.Uninitialized)
	if err != nil {
		log.Fatal(err)
	}
	defer staging.Close()
	lease, err := staging.Lease()
	if err != nil {
		log.Fatal(err)
	}
	defer lease.Close()
	copy(lease.Slice(), []float32{3, 4})
	fmt.Println(kernlet.Auto.DotFloat32(staging, staging))
	// Output: 25 <nil>
}

func ExampleRunner_Report() {
	queue := must(must(kernlet.FindDevice("cpu")).DefaultQueue())
	x := kernlet.Slice([]float32{1, 2})

	var placement kernlet.Placement
	err := queue.Report(&placement).Add(x, x, x)
	fmt.Println(placement.Device, placement.Reason == kernlet.ReasonQueue, err)
	// Output: cpu true <nil>
}

func ExampleError() {
	err := kernlet.Transpose(make([]int, 6), make([]int, 5), 2, 3)
	fmt.Println(errors.Is(err, kernlet.ErrInvalidArgument))
	fmt.Println(err)
	// Output:
	// true
	// kernlet: transpose: in: the shape [2 3] does not fit 5 elements
}

func ExampleMultiply() {
	prices, counts := []float64{1.5, 2, 4}, []float64{2, 1, 3}
	if err := kernlet.Multiply(prices, prices, counts); err != nil {
		log.Fatal(err)
	}
	fmt.Println(kernlet.Sum(prices))
	// Output: 17 <nil>
}

func ExampleConstant() {
	x, large := kernlet.Slice([]float32{1, 5, 9}), make([]bool, 3)
	err := kernlet.Auto.Greater(kernlet.Slice(large), x, kernlet.Constant[float32](4))
	fmt.Println(large, err)
	// Output: [false true true] <nil>
}

func ExampleRunner_Map() {
	x, y := []float32{1, 4, 9}, make([]float32, 3)
	err := kernlet.Auto.Map("y = a * sqrt(x) + i", kernlet.Args{"y": kernlet.Slice(y), "a": float32(10), "x": kernlet.Slice(x)})
	fmt.Println(y, err)
	// Output: [10 21 32] <nil>
}

func ExampleRunner_MapReduce() {
	points := kernlet.Slice([]float32{0, 0, 3, 4, 1, 1}).Reshape(3, 2)
	args := kernlet.Args{"p": points, "q": kernlet.Slice([]float32{3, 3})}
	distances := make([]float32, 3)
	err := kernlet.Auto.MapReduce(kernlet.Slice(distances), kernlet.ReduceSum, "(p - q) * (p - q)", args, 1)
	fmt.Println(distances, err)
	fmt.Println(kernlet.Reduce[float32](kernlet.Auto, kernlet.ReduceMean, points))
	// Output:
	// [18 1 8] <nil>
	// 1.5 <nil>
}

func ExampleMatMul() {
	a, b, out := []float32{1, 2, 3, 4, 5, 6}, []float32{1, 0, 0, 1, 1, 1}, make([]float32, 4)
	err := kernlet.MatMul(out, a, b, 2, 3, 2)
	fmt.Println(out, err)
	// Output: [4 5 10 11] <nil>
}

func ExampleArgSort() {
	order, err := kernlet.ArgSort([]float32{0.2, 0.9, 0.2, 0.5}, kernlet.Descending)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(kernlet.Take([]int{10, 20, 30, 40}, order))
	// Output: [20 40 10 30] <nil>
}

func ExampleRunner_Sort() {
	x, from := []int{3, 1, 2, 9, 8, 7}, make([]int, 6)
	rows := kernlet.Slice(x).Reshape(2, 3)
	err := kernlet.Auto.Sort(rows, kernlet.Slice(from).Reshape(2, 3), rows, -1, kernlet.Ascending)
	fmt.Println(x, from, err)
	// Output: [1 2 3 7 8 9] [1 2 0 2 1 0] <nil>
}

func ExampleBottomK() {
	fmt.Println(kernlet.BottomK([]uint16{7, 2, 9, 2}, 3))
	// Output: [2 2 7] [1 3 0] <nil>
}

func ExampleCompress() {
	mask := []bool{true, false, true}
	fmt.Println(kernlet.Compress(mask, []float64{1.5, 2.5, 3.5}))
	fmt.Println(kernlet.Nonzero(mask))
	// Output:
	// [1.5 3.5] <nil>
	// [0 2] <nil>
}

func ExampleScatterAdd() {
	labels, sums, sizes := []int{0, 1, 0, 0}, make([]float32, 2), make([]int, 2)
	err := errors.Join(kernlet.ScatterAdd(sums, labels, []float32{1e9, 5, 1, -1e9}), kernlet.Bincount(sizes, labels))
	fmt.Println(sums, sizes, err) // A plain loop gives 0 for the first sum.
	// Output: [1 5] [3 1] <nil>
}

func ExampleHistogram() {
	edges, err := kernlet.HistogramEdges[float32](4, 0, 1)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(kernlet.Histogram([]float32{0.1, 0.5, 0.6, 1, 7}, edges))
	// Output: [1 0 2 1] <nil>
}

func ExampleIndex() {
	device, err := kernlet.FindDevice("auto")
	if err != nil {
		log.Fatal(err)
	}
	index, err := kernlet.NewIndex[float32](device, 2, kernlet.MetricL2)
	if err != nil {
		log.Fatal(err)
	}
	defer index.Close()

	points := kernlet.Slice([]float32{0, 0, 3, 4, 1, 1}).Reshape(-1, 2)
	if _, err := index.Add(points, &kernlet.AddOptions{IDs: []int64{10, 20, 30}}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(index.Search([]float32{3, 3}, 2, nil))
	// Output: [{20 1} {30 8}] <nil>
}

func ExampleFilter() {
	index := must(kernlet.NewIndex[kernlet.Float16](cpu(), 1, kernlet.MetricDot))
	defer index.Close()
	must(index.Add(kernlet.Slice([]float32{1, 2, 3, 4}).Reshape(-1, 1), nil))

	even, err := kernlet.NewFilter([]int64{0, 2})
	if err != nil {
		log.Fatal(err)
	}
	defer even.Close()
	fmt.Println(index.Search([]float32{10}, 3, even))
	fmt.Println(index.RangeSearch(kernlet.Slice([]float32{10}), 20, even))
	// Output:
	// [{2 30} {0 10}] <nil>
	// [[{2 30}]] <nil>
}

func ExampleLoadIndex() {
	folder := must(os.MkdirTemp("", "index"))
	defer os.RemoveAll(folder)
	index := must(kernlet.NewIndex[float32](cpu(), 2, kernlet.MetricCosine))
	defer index.Close()
	must(index.Add(kernlet.Slice([]float32{3, 4}), nil))

	path := filepath.Join(folder, "points.safetensors")
	if err := index.Save(path, nil); err != nil {
		log.Fatal(err)
	}
	loaded, err := kernlet.LoadIndex(cpu(), path, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer loaded.Close()
	fmt.Println(loaded.Get([]int64{0}))
	// Output: [3 4] <nil>
}
