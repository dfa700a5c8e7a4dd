using System.Numerics;
using System.Text.RegularExpressions;

namespace Kernlet.Tests;

/// <summary>Every C# block of docs/dotnet.md and docs/cluster.md stands here word for word, and is run.</summary>
internal static class ManualTests
{
    [Test]
    public static void EveryBlockOfTheManualIsHere()
    {
        static string Squeeze(string code) => Regex.Replace(code, @"\s+", " ").Trim();

        string here = Squeeze(Files.ReadData("ManualTests.cs"));
        string pages = Files.ReadData("dotnet.md") + Files.ReadData("cluster.md");
        MatchCollection blocks = Regex.Matches(pages, "```csharp(.*?)```", RegexOptions.Singleline);
        Assert.True(blocks.Count > 0);
        Assert.Elements([],
            blocks.Select(block => Squeeze(block.Groups[1].Value)).Where(block => !here.Contains(block)));
    }

    [Test]
    public static void FirstCalls()
    {
        float[] x = [1, 2, 3], y = [4, 5, 6];
        float[] sums = Kernels.Add(x, y);                       // [5, 7, 9]
        float dot = Kernels.Dot(x, y);                          // 32
        int[,] turned = Kernels.Transpose(new[,] { { 1, 2 } }); // { { 1 }, { 2 } }
        uint[,] counts = Kernels.Mandelbrot(640, 480, MandelbrotWindow.Classic);

        Assert.Elements([5, 7, 9], sums);
        Assert.Equal((32, 2, 1000u), (dot, turned[1, 0], counts[240, 500]));
    }

    [Test]
    public static void AWholeJob()
    {
        const int Rows = 10_000, Dim = 64;
        using Buffer<float> data = new(Rows * Dim), squares = new(Rows);
        View<float> x = data.AsView([Rows, Dim]), s = squares.AsView([Rows, 1]);
        Kernels.FillNormal(x, seed: 1);
        Kernels.MapReduce(Reduction.Sum, "x * x", [new("x", x)], axes: [1], s);
        Kernels.Map("x /= sqrt(s)", [new("x", x), new("s", s)]);

        using var index = new ExactIndex(Dim);
        index.Add(x);
        IndexHit[] best = index.Search(data.AsView().Slice([0], [Dim]), k: 3); // the ids 0, 1516 and 805

        Assert.Elements([new(0, 0.99999994f), new(1516, 0.45333755f), new(805, 0.41811377f)], best);
    }

    [Test]
    public static async Task OnTheDevice()
    {
        using var queue = new Queue();
        using var x = new Buffer<float>(new float[] { 1, 2, 3 });
        using var sums = new Buffer<float>(x.Length);
        Kernels.Add(x, x, sums, queue);          // returns at once
        await queue.WaitAsync();                 // holds no thread
        float dot = Kernels.Dot(x, sums, queue); // 28

        Assert.Equal(28, dot);
    }

    [Test]
    public static void BeyondOneMachine()
    {
        long[] total = Kernels.PartialSum(new[] { 1e30f, 1 });
        Kernels.AddPartial(total, Kernels.PartialSum(new[] { -1e30f, 2 })); // from another machine
        float sum = Kernels.RoundPartial<float>(total);                     // 3

        IndexHit[] here = [new(7, 0.5f), new(2, 0.25f)], there = [new(4, 0.5f)];
        IndexHit[] best = ExactIndex.MergeResults(IndexMetric.Dot, 2, here, there); // the ids 4 and 7

        Assert.Equal(3, sum);
        Assert.Elements([4, 7], best.Select(hit => hit.Id));
    }

    [Test]
    public static void Views()
    {
        float[] data = [1, 2, 3, 4, 5, 6], rowSums = new float[2];
        View<float> matrix = data.AsView([2, 3]);
        Kernels.Dot(matrix, new float[] { 1, 1, 1 }, rowSums);            // [6, 15]
        float[] corner = matrix.Slice([0, 1], [2, 2]).ToArray();          // [2, 3, 5, 6]
        float[] reversed = matrix.AsStrided([6], [-1], start: 5).ToArray();

        Assert.Elements([6, 15, 2, 3, 5, 6, 6, 5, 4, 3, 2, 1], [.. rowSums, .. corner, .. reversed]);
    }

    [Test]
    public static void Elementwise()
    {
        float[] x = [1, 4, 9], y = new float[3];
        bool[] large = new bool[3];
        Kernels.Sqrt(x, y);                 // [1, 2, 3]
        Kernels.Multiply(y, 10f, y);        // [10, 20, 30]
        Kernels.GreaterThan(y, 15f, large); // [false, true, true]
        Kernels.Map("y += c * sqrt(x)", [new("y", y.AsView()), new("x", x.AsView()), new("c", 2f)]); // [12, 24, 36]

        Assert.Elements([12, 24, 36], y);
        Assert.Elements([false, true, true], large);
    }

    [Test]
    public static void Leases()
    {
        using var pinned = new Buffer<float>(1024, new BufferOptions { Memory = MemoryKind.Pinned });
        using (Lease<float> lease = pinned.Lease())
        {
            lease.Span.Fill(1); // or: await stream.ReadAsync(lease.Memory), with bytes
        }

        Assert.Equal(1024, Kernels.Dot(pinned, pinned));
    }

    [Test]
    public static void NearestNeighbours()
    {
        using var folder = new Folder();
        string path = folder["points.safetensors"];

        using var index = new ExactIndex(dimensions: 2, IndexMetric.L2);
        index.Add(new float[,] { { 0, 0 }, { 3, 4 }, { 1, 1 } }, ids: new long[] { 10, 20, 30 });
        float[] query = [3, 3];
        IndexHit[] nearest = index.Search(query, k: 2);           // id 20 at 1, id 30 at 8
        using var mine = new IndexFilter(new long[] { 10, 30 });
        IndexHit[] near = index.RangeSearch(query, 10, mine);     // id 30 at 8
        index.Remove(20);
        index.Save(path);
        using var loaded = ExactIndex.Load(path, Device.Cpu);     // ids 10 and 30

        Assert.Elements([new(20, 1), new(30, 8), new(30, 8)], [.. nearest, .. near]);
        Assert.Elements([10, 30], loaded.GetIds());
    }

    [Test]
    public static void OwnKernels(Device device)
    {
        Compilers.Require(device);

        using var program = KernelProgram.Compile("""
            __constant__ float3 wind;
            __global__ void blow(float3* points, float time, long long n) {
              long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
              if (i < n) points[i] = {points[i].x + wind.x * time, points[i].y + wind.y * time, points[i].z};
            }
            __global__ void sample(cudaTextureObject_t image, float* out) { *out = tex2D<float>(image, 1.0f, 0.5f); }
            """);
        using Kernel blow = program.GetKernel("blow");
        using var points = new Buffer<Vector3>(new Vector3[] { new(0, 0, 1), new(1, 1, 1) }, device);
        program.WriteVariable("wind", new Vector3(1, 2, 0), device);
        blow.Launch(points.Length, [points, 4f, points.Length]);
        Vector3[] moved = points.ToArray(); // <4, 8, 1> and <5, 9, 1>

        using Kernel sample = program.GetKernel("sample");
        float[] pixels = [10, 20, 30, 40], between = [0];
        KernelArgument texture = pixels.AsView([2, 2]).AsTexture(new Sampler { Filter = SamplerFilter.Linear });
        sample.Launch(1, [texture, between.AsView()], device.DefaultQueue); // [15]

        Assert.Elements([new(4, 8, 1), new(5, 9, 1)], moved);
        Assert.Elements([15], between);
    }

    [Test]
    public static void Cancelling() => Assert.Throws<OperationCanceledException>(() =>
    {
        Queue queue = Device.Cpu.DefaultQueue;
        using var timeout = new CancellationTokenSource(TimeSpan.FromMilliseconds(10));
        var options = new CallOptions { Queue = queue, CancellationToken = timeout.Token };
        Kernels.Mandelbrot(new uint[2000, 2000], MandelbrotWindow.Classic, 10_000_000, options); // throws
    });

    [Test]
    public static void Logging()
    {
        var lines = new System.Collections.Concurrent.ConcurrentQueue<string>();
        using IDisposable log =
            Log.Subscribe(LogSeverity.Debug, (severity, text) => lines.Enqueue($"{severity}: {text}"));

        Kernels.Dot(new float[1], new float[1]);
        Assert.Contains("Debug: ", lines.Single());
    }
}
