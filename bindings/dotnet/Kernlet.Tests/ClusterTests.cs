namespace Kernlet.Tests;

internal static class ClusterTests
{
    [Test]
    public static void PartialsAddUpToTheWhole(Device device)
    {
        var random = new Random(1);
        float[] x = [.. Enumerable.Range(0, 1000).Select(_ => (float)random.Next(-9, 9))], y = [.. x.Reverse()];
        using var left = new Buffer<float>(x[300..], device);
        using var right = new Buffer<float>(y[300..], device);
        using var rest = new Buffer<long>(Kernels.PartialLength, device);
        Assert.Equal(device, Kernels.PartialDot<float>(left, right, rest).Device);
        long[] total = Kernels.PartialDot(x[..300], y[..300]);
        Kernels.AddPartial(total, rest.ToArray());
        Assert.Equal(x.Zip(y, (a, b) => a * b).Sum(), Kernels.RoundPartial<float>(total));

        long[] fine = Kernels.PartialSum(new[] { 1, MathF.ScaleB(1, -40) }, device.DefaultQueue);
        Assert.Equal(1 + Math.ScaleB(1, -40), Kernels.RoundPartial<double>(fine));
    }

    [Test]
    public static void BadPartialsAreRefused()
    {
        static void Refused(Action call, string complaint) => Assert.Throws<ArgumentException>(call, complaint);

        long[] partial = Kernels.PartialSum(new float[1]);
        Refused(() => Kernels.PartialDot(new float[3], new float[4]), "shape");
        Refused(() => Kernels.AddPartial(partial, [1]), "137");
        Refused(() => Kernels.RoundPartial<float>([]), "137");
        Refused(() => Kernels.RoundPartial<Half>(partial), "f16");
        partial[0] = -1;
        Refused(() => Kernels.RoundPartial<float>(partial), "not a sum of partials");
    }

    [Test]
    public static void MergedResultsAreInOrderOfScoreAndThenId()
    {
        var random = new Random(2);
        IndexHit[] all = [.. Enumerable.Range(0, 90).Select(id => new IndexHit(id, random.Next(5)))];
        IndexHit[][] Shards(int sign) =>
            [.. all.Reverse().Chunk(40).Select(shard => shard.OrderBy(hit => sign * hit.Score).ToArray())];
        Assert.Elements([.. all.OrderBy(hit => hit.Score).Take(30)],
            ExactIndex.MergeResults(IndexMetric.L2, 30, Shards(1)));
        Assert.Elements([.. all.OrderByDescending(hit => hit.Score)],
            ExactIndex.MergeResults(IndexMetric.Dot, int.MaxValue, [.. Shards(-1), .. Shards(-1)]));
        Assert.Throws<ArgumentException>(() => ExactIndex.MergeResults(IndexMetric.Dot, 5, Shards(1)), "metric");
        Assert.Elements([], ExactIndex.MergeResults(IndexMetric.Dot, 5));
        Assert.Throws<ArgumentOutOfRangeException>(() => ExactIndex.MergeResults(IndexMetric.Dot, -1));
    }
}
