// The unit is a square with 16 bytes to a side, because every target interleaves two vectors in one instruction within
// each 16 bytes. A wider vector turns several squares at once. Pixels of a few channels, which are narrower than a
// square, are split and woven a vector at a time, and a matrix that fits in a vector takes one permutation.
#include "cpu/simd/transpose_tile.h"

#include <algorithm>
#include <cstdint>

#include "cpu/simd/bytes.h"
#include "cpu/simd/turned.h"
#include "cpu/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD {
namespace {

template <class T>
constexpr int kSide = 16 / sizeof(T);
template <class T>
using Lane = hwy::UnsignedFromSize<std::min<size_t>(sizeof(T), 8)>;
template <class T>
using Wide = hn::ScalableTag<Lane<T>>;
template <class T>
using Narrow = hn::Full128<Lane<T>>;

// Loads and stores go through bytes, which have no alignment and may alias anything.
template <class D, class T>
HWY_INLINE hn::Vec<D> load(D d, const T* from) {
  return hn::BitCast(d, hn::LoadU(hn::Repartition<uint8_t, D>(), bytes_of(from)));
}
template <class V, class T>
HWY_INLINE void store(V vector, T* to) {
  const hn::Repartition<uint8_t, hn::DFromV<V>> d;
  hn::StoreU(hn::BitCast(d, vector), d, bytes_of(to));
}

// Stores each 16 bytes of the vector `pitch` elements after the one before.
template <class V, class T>
HWY_INLINE void scatter(V vector, T* to, int64_t pitch) {
  if constexpr (sizeof(V) == 16) {
    store(vector, to);
  } else {
    const hn::Half<hn::DFromV<V>> half;
    scatter(hn::LowerHalf(half, vector), to, pitch);
    scatter(hn::UpperHalf(half, vector), to + (pitch * static_cast<int64_t>(sizeof(V) / 32)), pitch);
  }
}

// A perfect shuffle rotates the bits of an element's index by one, so log2(kRows) of them swap row and column.
template <class V, int kRows>
HWY_INLINE void turn(V (&square)[kRows]) {
  const hn::DFromV<V> d;
  HWY_UNROLL(4)
  for (int done = 1; done < kRows; done *= 2) {
    V next[kRows];
    HWY_UNROLL(16)
    for (int i = 0; i < kRows; ++i) {
      const V first = square[i / 2];
      const V second = square[(i + kRows) / 2];
      next[i] = i % 2 == 0 ? hn::InterleaveLower(d, first, second) : hn::InterleaveUpper(d, first, second);
    }
    HWY_UNROLL(16)
    for (int i = 0; i < kRows; ++i) square[i] = next[i];
  }
}

// The last squares of each axis move back to end at the edge, and write some elements a second time.
template <int kVectorBytes, class T>
HWY_INLINE void by_squares(Tile<T> tile) {
  constexpr int64_t kWidth = kVectorBytes / sizeof(T);
  if constexpr (kVectorBytes > 16) {
    if (tile.cols < kWidth) return by_squares<kVectorBytes / 2>(tile);
  }
  const hn::FixedTag<Lane<T>, kVectorBytes / sizeof(Lane<T>)> d;
  for (int64_t next_row = 0; next_row < tile.rows; next_row += kSide<T>) {
    const int64_t row = std::min(next_row, tile.rows - kSide<T>);
    for (int64_t next_col = 0; next_col < tile.cols; next_col += kWidth) {
      const int64_t col = std::min(next_col, tile.cols - kWidth);
      const T* from = tile.in + (row * tile.in_pitch) + col;
      T* to = tile.out + (col * tile.out_pitch) + row;
      decltype(hn::Zero(d)) squares[kSide<T>];
      HWY_UNROLL(16)
      for (int i = 0; i < kSide<T>; ++i) squares[i] = load(d, from + (i * tile.in_pitch));
      turn(squares);
      HWY_UNROLL(16)
      for (int i = 0; i < kSide<T>; ++i) scatter(squares[i], to + (i * tile.out_pitch), kSide<T> * tile.out_pitch);
    }
  }
}

// Vectors of 64 bytes can take any lanes of two others in one instruction, so a whole one is stored at a time.
template <int64_t kWidth, class T>
HWY_INLINE void by_vectors(Tile<T> tile) {
  constexpr int64_t kHeight = kLanes<Wide<T>>;
  if constexpr (kWidth == kHeight) {
    if (tile.cols < kWidth) return by_vectors<kWidth / 2>(tile);
  }
  for (int64_t next_row = 0; next_row < tile.rows; next_row += kHeight) {
    const int64_t row = std::min(next_row, tile.rows - kHeight);
    for (int64_t next_col = 0; next_col < tile.cols; next_col += kWidth) {
      const int64_t col = std::min(next_col, tile.cols - kWidth);
      const auto turned = Turned<Lane<T>, kWidth>::template load<Native<Lane<T>>>(
          reinterpret_cast<const Lane<T>*>(tile.in + (row * tile.in_pitch) + col), tile.in_pitch);
      HWY_UNROLL(16)
      for (int64_t i = 0; i < kWidth; ++i) store(turned.terms[i], tile.out + ((col + i) * tile.out_pitch) + row);
    }
  }
}

// Packed pixels to planes. Returns how many pixels it did, as the next three do.
template <int kChannels, class T>
int64_t split(Tile<T> tile) {
  const Wide<T> d;
  int64_t row = 0;
  for (; row + kLanes<Wide<T>> <= tile.rows; row += kLanes<Wide<T>>) {
    const auto* from = reinterpret_cast<const Lane<T>*>(tile.in + (row * kChannels));
    hn::Vec<Wide<T>> planes[kChannels];
    if constexpr (kChannels == 2) hn::LoadInterleaved2(d, from, planes[0], planes[1]);
    if constexpr (kChannels == 3) hn::LoadInterleaved3(d, from, planes[0], planes[1], planes[2]);
    if constexpr (kChannels == 4) hn::LoadInterleaved4(d, from, planes[0], planes[1], planes[2], planes[3]);
    for (int i = 0; i < kChannels; ++i) store(planes[i], tile.out + (i * tile.out_pitch) + row);
  }
  return row;
}

// Planes to packed pixels.
template <int kChannels, class T>
int64_t weave(Tile<T> tile) {
  const Wide<T> d;
  int64_t col = 0;
  for (; col + kLanes<Wide<T>> <= tile.cols; col += kLanes<Wide<T>>) {
    auto* to = reinterpret_cast<Lane<T>*>(tile.out + (col * kChannels));
    hn::Vec<Wide<T>> planes[kChannels];
    for (int i = 0; i < kChannels; ++i) planes[i] = load(d, tile.in + (i * tile.in_pitch) + col);
    if constexpr (kChannels == 2) hn::StoreInterleaved2(planes[0], planes[1], d, to);
    if constexpr (kChannels == 3) hn::StoreInterleaved3(planes[0], planes[1], planes[2], d, to);
    if constexpr (kChannels == 4) hn::StoreInterleaved4(planes[0], planes[1], planes[2], planes[3], d, to);
  }
  return col;
}

// Each load runs on into the next pixels, and the planes made of those are dropped.
template <class T>
int64_t split_by_squares(Tile<T> tile) {
  int64_t row = 0;
  for (; ((row + kSide<T> - 1) * tile.cols) + kSide<T> <= tile.rows * tile.cols; row += kSide<T>) {
    hn::Vec<Narrow<T>> square[kSide<T>];
    HWY_UNROLL(16)
    for (int i = 0; i < kSide<T>; ++i) square[i] = load(Narrow<T>(), tile.in + ((row + i) * tile.cols));
    turn(square);
    HWY_UNROLL(16)
    for (int i = 0; i < kSide<T>; ++i) {
      if (i < tile.cols) store(square[i], tile.out + (i * tile.out_pitch) + row);
    }
  }
  return row;
}

// Each store runs on into the next pixels, which are written after it.
template <class T>
int64_t weave_by_squares(Tile<T> tile) {
  int64_t col = 0;
  for (; ((col + kSide<T> - 1) * tile.rows) + kSide<T> <= tile.rows * tile.cols; col += kSide<T>) {
    hn::Vec<Narrow<T>> square[kSide<T>];
    HWY_UNROLL(16)
    for (int i = 0; i < kSide<T>; ++i) {
      square[i] = load(Narrow<T>(), tile.in + ((i < tile.rows ? i : 0) * tile.in_pitch) + col);
    }
    turn(square);
    HWY_UNROLL(16)
    for (int i = 0; i < kSide<T>; ++i) store(square[i], tile.out + ((col + i) * tile.rows));
  }
  return col;
}

// Whether it is many packed pixels that whole vectors can split or weave. Those beat squares, even where one would fit.
template <class T>
HWY_INLINE bool has_few_channels(Tile<T> tile) {
  constexpr int64_t kMany = 4 * kLanes<Wide<T>>;
  return (tile.cols <= 4 && tile.in_pitch == tile.cols && tile.rows >= kMany) ||
         (tile.rows <= 4 && tile.out_pitch == tile.rows && tile.cols >= kMany);
}

// For a tile that is narrower than a square, or has few channels. Each fast path leaves the last few pixels to the
// plain loop.
template <class T>
HWY_INLINE void by_pixels(Tile<T> tile) {
  int64_t first_row = 0;
  int64_t first_col = 0;
  if (tile.rows > tile.cols && tile.rows >= kSide<T> && tile.in_pitch == tile.cols) {
    constexpr int64_t (*kByChannels[])(Tile<T>) = {split_by_squares, split_by_squares, split<2>, split<3>, split<4>};
    first_row = kByChannels[tile.cols <= 4 ? tile.cols : 0](tile);
  } else if (tile.cols >= kSide<T> && tile.out_pitch == tile.rows) {
    constexpr int64_t (*kByChannels[])(Tile<T>) = {weave_by_squares, weave_by_squares, weave<2>, weave<3>, weave<4>};
    first_col = kByChannels[tile.rows <= 4 ? tile.rows : 0](tile);
  }
  const T* in = tile.in + (first_row * tile.in_pitch) + first_col;
  T* out = tile.out + (first_col * tile.out_pitch) + first_row;
  const int64_t rows = tile.rows - first_row;
  const int64_t cols = tile.cols - first_col;
  const bool along_rows = cols > rows;
  for (int64_t i = 0; i < std::min(rows, cols); ++i) {
    copy_elements(in + (i * (along_rows ? tile.in_pitch : 1)), along_rows ? 1 : tile.in_pitch,
                  out + (i * (along_rows ? 1 : tile.out_pitch)), along_rows ? tile.out_pitch : 1, std::max(rows, cols));
  }
}

// For tiles that lie end to end and each fit in a vector. A store runs on into the next tiles, which are written after
// it. Returns how many tiles it did.
template <class T>
int64_t by_permutation(Tile<T> tile, int64_t count) {
  const Wide<T> d;
  const int64_t size = tile.rows * tile.cols;
  const int64_t per_vector = kLanes<Wide<T>> / size;
  Lane<T> sources[kLanes<Wide<T>>]{};
  Lane<T>* source = sources;
  for (int64_t first = 0; first < per_vector * size; first += size) {
    for (int64_t col = 0; col < tile.cols; ++col) {
      // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): it writes per_vector * size lanes, which fit.
      for (int64_t row = 0; row < tile.rows; ++row) *source++ = first + (row * tile.cols) + col;
    }
  }
  const auto permutation = hn::SetTableIndices(d, sources);
  int64_t done = 0;
  for (; (done * size) + kLanes<Wide<T>> <= count * size; done += per_vector) {
    store(hn::TableLookupLanes(load(d, tile.in + (done * size)), permutation), tile.out + (done * size));
  }
  return done;
}

}  // namespace

template <class T>
void transpose_tiles(Tile<T> tile, int64_t count, int64_t in_step, int64_t out_step) {
  const auto nth = [&](int64_t i) HWY_ATTR {
    return Tile<T>{tile.in + (i * in_step), tile.in_pitch, tile.out + (i * out_step),
                   tile.out_pitch,          tile.rows,     tile.cols};
  };
  int64_t i = 0;
  if constexpr (kSide<T> > 1) {
    const int64_t size = tile.rows * tile.cols;
    const bool packed =
        in_step == size && out_step == size && tile.in_pitch == tile.cols && tile.out_pitch == tile.rows;
    if (packed && size <= kLanes<Wide<T>>) i = by_permutation(tile, count);
    if (tile.rows < kSide<T> || tile.cols < kSide<T> || has_few_channels(tile)) {
      for (; i < count; ++i) by_pixels(nth(i));
    }
  }
  if constexpr (HWY_MAX_BYTES == 64 && (sizeof(T) == 4 || sizeof(T) == 8)) {
    // Sixteen rows in one set of the cache would evict the lines that straddle two squares before the second is turned.
    const bool evicts = sizeof(T) == 4 && tile.in_pitch % 1024 == 0 && bytes_past_line(tile.in) != 0;
    const bool fits = !evicts && tile.rows >= kLanes<Wide<T>> && tile.cols >= kLanes<Wide<T>> / 2;
    for (; fits && i < count; ++i) by_vectors<kLanes<Wide<T>>>(nth(i));
  }
  for (; i < count; ++i) by_squares<HWY_MAX_BYTES>(nth(i));
}

template void transpose_tiles(Tile<Element<1>>, int64_t, int64_t, int64_t);
template void transpose_tiles(Tile<Element<2>>, int64_t, int64_t, int64_t);
template void transpose_tiles(Tile<Element<4>>, int64_t, int64_t, int64_t);
template void transpose_tiles(Tile<Element<8>>, int64_t, int64_t, int64_t);
template void transpose_tiles(Tile<Element<16>>, int64_t, int64_t, int64_t);

}  // namespace kl::cpu::KL_SIMD
HWY_AFTER_NAMESPACE();
