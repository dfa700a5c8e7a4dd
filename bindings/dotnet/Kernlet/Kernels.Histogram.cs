namespace Kernlet;

public static unsafe partial class Kernels
{
    /// <summary>Counts how many elements equal each of 0, 1, 2 and so on.</summary>
    /// <remarks>It first waits for the work before it, and refuses a value that is negative or has no bin.</remarks>
    /// <typeparam name="T">An integer or bool.</typeparam>
    /// <param name="x">The elements, in any shape.</param>
    /// <param name="counts">One axis, with an entry for each bin.</param>
    /// <param name="options">The queue and the cancellation token, if any.</param>
    /// <returns>Where it ran, and why.</returns>
    public static Placement BinCount<T>(View<T> x, View<long> counts, CallOptions options = default)
        where T : unmanaged
    {
        Loader.Require(nameof(kl_bincount));
        kl_call call = options.ToNative();
        using var cancellation = CancellationScope.Enter(options.CancellationToken);
        kl_bincount(options.Queue?.Handle, x.Operand.Array, counts.Raw, &call);
        cancellation?.Follow(call, options.Queue, counts.Raw);
        return new(call);
    }

    /// <summary>How many elements equal each number below <paramref name="bins"/>. Any other is refused.</summary>
    public static long[] BinCount<T>(View<T> x, int bins, CallOptions options = default)
        where T : unmanaged
    {
        ArgumentOutOfRangeException.ThrowIfNegative(bins);
        var counts = new long[bins];
        BinCount(x, counts, ForResult(options));
        return counts;
    }

    /// <inheritdoc cref="BinCount{T}(View{T}, int, CallOptions)"/>
    public static long[] BinCount<T>(T[] x, int bins, CallOptions options = default)
        where T : unmanaged => BinCount(x.AsView(), bins, options);

    /// <summary>
    /// Counts the elements from each edge up to the next. Only the last bin includes its upper edge. Other elements,
    /// and NaN, are not counted.
    /// </summary>
    /// <typeparam name="T">An integer, a real float or bool.</typeparam>
    /// <param name="x">The elements, in any shape.</param>
    /// <param name="edges">They do not descend. <see cref="HistogramEdges"/> gives equal bins.</param>
    /// <param name="counts">One axis, with one entry less than the edges.</param>
    /// <param name="options">The queue and the cancellation token, if any.</param>
    /// <returns>Where it ran, and why.</returns>
    public static Placement Histogram<T>(
        View<T> x, ReadOnlySpan<double> edges, View<long> counts, CallOptions options = default)
        where T : unmanaged
    {
        Loader.Require(nameof(kl_histogram));
        if (edges.Length != counts.Length + 1) // The library cannot know where a span ends.
        {
            throw new ArgumentException(
                $"There are {edges.Length} edges, and {counts.Length} bins need one more.", nameof(edges));
        }

        kl_call call = options.ToNative();
        using var cancellation = CancellationScope.Enter(options.CancellationToken);
        fixed (double* first = edges)
        {
            kl_histogram(options.Queue?.Handle, x.Operand.Array, first, counts.Raw, &call);
        }

        return new(call);
    }

    /// <inheritdoc cref="Histogram{T}(View{T}, ReadOnlySpan{double}, View{long}, CallOptions)"/>
    public static Placement Histogram(
        View<float> x, ReadOnlySpan<double> edges, View<long> counts, CallOptions options = default) =>
        Histogram<float>(x, edges, counts, options);

    /// <summary>How many elements lie from each edge up to the next. The last bin includes its upper edge.</summary>
    public static long[] Histogram<T>(View<T> x, ReadOnlySpan<double> edges, CallOptions options = default)
        where T : unmanaged
    {
        var counts = new long[Math.Max(edges.Length - 1, 0)];
        Histogram(x, edges, counts, ForResult(options));
        return counts;
    }

    /// <inheritdoc cref="Histogram{T}(View{T}, ReadOnlySpan{double}, CallOptions)"/>
    public static long[] Histogram<T>(T[] x, ReadOnlySpan<double> edges, CallOptions options = default)
        where T : unmanaged => Histogram(x.AsView(), edges, options);

    /// <summary>How many elements lie in each of the equal bins that <see cref="HistogramEdges"/> gives.</summary>
    public static long[] Histogram<T>(View<T> x, int bins, double low, double high, CallOptions options = default)
        where T : unmanaged => Histogram(x, HistogramEdges<T>(bins, low, high), options);

    /// <inheritdoc cref="Histogram{T}(View{T}, int, double, double, CallOptions)"/>
    public static long[] Histogram<T>(T[] x, int bins, double low, double high, CallOptions options = default)
        where T : unmanaged => Histogram(x.AsView(), bins, low, high, options);

    /// <summary>The edges that NumPy gives for equal bins: one more than there are bins.</summary>
    /// <typeparam name="T">The type of the elements that will be counted.</typeparam>
    public static double[] HistogramEdges<T>(int bins, double low, double high)
        where T : unmanaged
    {
        Loader.Require(nameof(kl_histogram_edges));
        ArgumentOutOfRangeException.ThrowIfNegativeOrZero(bins);
        ArgumentOutOfRangeException.ThrowIfGreaterThanOrEqual(bins, Array.MaxLength);
        var edges = new double[bins + 1];
        double* range = stackalloc[] { low, high };
        fixed (double* first = edges)
        {
            kl_histogram_edges(DataType<T>.Computable, range, bins, first);
        }

        return edges;
    }
}
