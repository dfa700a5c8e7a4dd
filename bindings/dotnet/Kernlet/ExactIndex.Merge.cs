namespace Kernlet;

// Merging the results of indexes that each hold some of the rows.
public sealed unsafe partial class ExactIndex
{
    /// <summary>The k best of several searches for one query, as if one index had held all their rows.</summary>
    /// <remarks>An id that comes again with the same score is kept once.</remarks>
    /// <param name="metric">That of the searches.</param>
    /// <param name="k">The most rows to return. Each search should have been for at least so many.</param>
    /// <param name="results">What each search returned.</param>
    public static IndexHit[] MergeResults(IndexMetric metric, int k, params IndexHit[][] results)
    {
        ArgumentOutOfRangeException.ThrowIfNegative(k);
        ArgumentNullException.ThrowIfNull(results);
        int[] lengths =
            Array.ConvertAll(results, hits => hits?.Length ?? throw new ArgumentNullException(nameof(results)));
        int longest = lengths.DefaultIfEmpty().Max();
        IndexHit empty = new(-1, 0);
        IndexHit[] padded =
            [.. results.SelectMany(hits => hits.Concat(Enumerable.Repeat(empty, longest - hits.Length)))];
        float[] scores = Array.ConvertAll(padded, hit => hit.Score), bestScores = new float[Math.Min(k, lengths.Sum())];
        long[] ids = Array.ConvertAll(padded, hit => hit.Id), bestIds = new long[bestScores.Length];
        ReadOnlySpan<long> shape = [results.Length, longest];
        MergeResults(metric, scores.AsView(shape), ids.AsView(shape), bestScores, bestIds);
        return Hits(bestScores, bestIds);
    }

    /// <summary>Merges several searches in host memory, as if one index had held all their rows.</summary>
    /// <param name="metric">That of the searches.</param>
    /// <param name="scores">The axes (searches, count, n), or (searches, n) for one query.</param>
    /// <param name="ids">The same axes. A negative id marks an empty place.</param>
    /// <param name="bestScores">The axes (count, k) or (k). Places left over get 0.</param>
    /// <param name="bestIds">The same axes. Places left over get -1.</param>
    public static void MergeResults(
        IndexMetric metric, View<float> scores, View<long> ids, View<float> bestScores, View<long> bestIds)
    {
        Loader.Require(nameof(kl_merge_results));
        kl_merge_results((int)metric, scores.Raw, ids.Raw, bestScores.Raw, bestIds.Raw);
    }
}
