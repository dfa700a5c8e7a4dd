namespace Kernlet;

/// <summary>The native library as a whole: its versions, settings and counters.</summary>
/// <remarks>The first use of any part of Kernlet loads it, or throws <see cref="DllNotFoundException"/>.</remarks>
public static unsafe class Library
{
    /// <summary>The release, such as <c>0.2.0</c>.</summary>
    public static string Version => Text.Decode(kl_version());

    /// <summary>The major and minor version of its C interface.</summary>
    public static Version AbiVersion
    {
        get
        {
            int major, minor;
            kl_abi_version(&major, &minor);
            return new Version(major, minor);
        }
    }

    /// <summary>How many objects have been neither disposed of nor collected, for finding leaks.</summary>
    public static long LiveObjects
    {
        get
        {
            long count;
            kl_live_handles(&count);
            return count;
        }
    }

    /// <summary>Reads a setting. Each starts from the environment variable <c>KERNLET_</c> and its name.</summary>
    /// <param name="name">
    /// <c>device</c>, <c>threads</c>, <c>simd</c>, <c>log</c>, <c>profile</c>, <c>pool_limit</c>, <c>memory_limit</c>,
    /// <c>nvrtc</c>, <c>nvcc</c>, <c>cxx</c>, <c>cache_dir</c>, <c>cache_limit</c> or <c>gpu_paths</c>.
    /// </param>
    public static string GetSetting(string name) =>
        Text.Read((data, capacity, length) => kl_setting_get(name, data, capacity, length));

    /// <summary>Changes a setting for the whole process.</summary>
    /// <param name="name">A name that <see cref="GetSetting"/> takes.</param>
    /// <param name="value">The new value, or null for the default.</param>
    public static void SetSetting(string name, string? value) => kl_setting_set(name, value);

    /// <summary>
    /// The table of calls, time and bytes gathered while the <c>profile</c> setting was <c>1</c>. It waits for the
    /// work that it times.
    /// </summary>
    public static string ReadProfile() => Text.Read(kl_profile_read);

    /// <inheritdoc cref="ReadProfile()"/>
    public static string ReadProfile(CancellationToken cancellationToken)
    {
        using var cancellation = CancellationScope.Enter(cancellationToken);
        return ReadProfile();
    }
}
