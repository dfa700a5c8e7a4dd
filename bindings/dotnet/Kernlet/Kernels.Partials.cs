namespace Kernlet;

public static unsafe partial class Kernels
{
    /// <summary>The length of a partial, which is an exact sum that has not been rounded.</summary>
    /// <remarks>Partials add up as plain integers, in any order and from any device. Their layout is frozen.</remarks>
    public const int PartialLength = KL_PARTIAL_LENGTH;

    /// <summary>Writes the partial of all the elements.</summary>
    /// <typeparam name="T">A real float.</typeparam>
    /// <param name="x">The elements, in any shape.</param>
    /// <param name="destination">One axis of <see cref="PartialLength"/>.</param>
    /// <param name="options">The queue and the cancellation token, if any.</param>
    /// <returns>Where it ran, and why.</returns>
    public static Placement PartialSum<T>(View<T> x, View<long> destination, CallOptions options = default)
        where T : unmanaged
    {
        Loader.Require(nameof(kl_partial_sum));
        kl_call call = options.ToNative();
        using var cancellation = CancellationScope.Enter(options.CancellationToken);
        kl_partial_sum(options.Queue?.Handle, x.Operand.Array, destination.Raw, &call);
        cancellation?.Follow(call, options.Queue, destination.Raw);
        return new(call);
    }

    /// <summary>The partial of all the elements, which are real floats.</summary>
    public static long[] PartialSum<T>(View<T> x, CallOptions options = default)
        where T : unmanaged
    {
        var partial = new long[PartialLength];
        PartialSum(x, partial, ForResult(options));
        return partial;
    }

    /// <inheritdoc cref="PartialSum{T}(View{T}, CallOptions)"/>
    public static long[] PartialSum<T>(T[] x, CallOptions options = default)
        where T : unmanaged => PartialSum(x.AsView(), options);

    /// <summary>Writes the partial of the products of two vectors.</summary>
    /// <typeparam name="T">A real float.</typeparam>
    /// <param name="x">The first vector.</param>
    /// <param name="y">The second, of the same length.</param>
    /// <param name="destination">One axis of <see cref="PartialLength"/>.</param>
    /// <param name="options">The queue and the cancellation token, if any.</param>
    /// <returns>Where it ran, and why.</returns>
    public static Placement PartialDot<T>(View<T> x, View<T> y, View<long> destination, CallOptions options = default)
        where T : unmanaged
    {
        Loader.Require(nameof(kl_partial_dot));
        kl_call call = options.ToNative();
        using var cancellation = CancellationScope.Enter(options.CancellationToken);
        kl_partial_dot(options.Queue?.Handle, x.Operand.Array, y.Operand.Array, destination.Raw, &call);
        cancellation?.Follow(call, options.Queue, destination.Raw);
        return new(call);
    }

    /// <summary>The partial of the products of two vectors of real floats.</summary>
    public static long[] PartialDot<T>(View<T> x, View<T> y, CallOptions options = default)
        where T : unmanaged
    {
        var partial = new long[PartialLength];
        PartialDot(x, y, partial, ForResult(options));
        return partial;
    }

    /// <inheritdoc cref="PartialDot{T}(View{T}, View{T}, CallOptions)"/>
    public static long[] PartialDot<T>(T[] x, T[] y, CallOptions options = default)
        where T : unmanaged => PartialDot(x.AsView(), y.AsView(), options);

    /// <summary>Adds a partial to a total, element by element. Zeros are the total of none.</summary>
    public static void AddPartial(Span<long> total, ReadOnlySpan<long> partial)
    {
        if (total.Length != PartialLength || partial.Length != PartialLength)
        {
            throw new ArgumentException(
                $"The lengths are {total.Length} and {partial.Length}, but a partial has {PartialLength}.");
        }

        Add<long>(total, partial, total);
    }

    /// <summary>Rounds a sum of partials to the bits that one sum or dot of all the data gives.</summary>
    /// <remarks>What has another length, or cannot be a sum of partials, is refused.</remarks>
    /// <typeparam name="T"><see cref="float"/> or <see cref="double"/>.</typeparam>
    public static T RoundPartial<T>(ReadOnlySpan<long> partial)
        where T : unmanaged
    {
        Loader.Require(nameof(kl_round_partial));
        T result = default;
        fixed (long* first = partial)
        {
            kl_round_partial(first, partial.Length, DataType<T>.Computable, &result);
        }

        return result;
    }
}
