// A plain transpose touches a new cache line, and often a new page, for every element it writes. Here the matrix is cut
// into tiles, and each is turned in registers into a buffer in the first-level cache, so that memory sees only runs of
// whole lines on both sides. While the buffer is written out the next tile is fetched, so reads and writes overlap as
// they do in a copy. A large output is streamed. Where its rows do not start on cache lines, each row's part of a tile
// is shifted back to the nearest line, so that odd sizes stream too.
#include <algorithm>
#include <cstdint>

#include "cpu/ops/transpose/transpose.h"
#include "cpu/simd/bytes.h"
#include "cpu/simd/transpose_tile.h"
#include "cpu/simd/traversal.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD {
namespace {

// The buffer on a task's stack. A larger one gives longer runs, but falls out of the first-level cache.
constexpr int64_t kBufferBytes = int64_t{32} << 10;
// The run that a tile writes to each row of the output, an even number of lines. A longer one shortens the runs read.
constexpr int64_t kRunLines = 4;

// Copies out of the buffer, and for each line written fetches one of the input that is needed next.
class Writer {
 public:
  explicit Writer(bool streaming) : streaming_(streaming) {}

  template <class T>
  HWY_INLINE void fetch_next(const T* first, int64_t pitch, int64_t rows, int64_t cols) {
    constexpr int64_t kSize = sizeof(T);
    const bool one_run = pitch == cols;
    run_ = bytes_of(first);
    pitch_ = pitch * kSize;
    runs_left_ = one_run ? 1 : rows;
    run_bytes_ = (one_run ? rows : 1) * cols * kSize;
    fetched_ = -bytes_past_line(run_);
  }

  HWY_INLINE void write(const uint8_t* from, uint8_t* to, int64_t count) {
    fetch_line();  // A run that starts within a line covers one more, so the input has more lines than the output.
    copy_lines(from, to, count, streaming_, [this](int64_t /*offset*/) HWY_ATTR { fetch_line(); });
  }

 private:
  HWY_INLINE void fetch_line() {
    if (runs_left_ == 0) return;
    prefetch<Cache::kSecondLevel>(run_, fetched_);  // The first is full of the buffer.
    fetched_ += kCacheLine;
    if (fetched_ < run_bytes_ || --runs_left_ == 0) return;
    run_ += pitch_;
    fetched_ = -bytes_past_line(run_);
  }

  bool streaming_;
  const uint8_t* run_ = nullptr;
  int64_t pitch_ = 0;
  int64_t runs_left_ = 0;
  int64_t run_bytes_ = 0;
  int64_t fetched_ = 0;
};

template <class T>
class Transposer {
  static constexpr int64_t kSize = sizeof(T);
  static constexpr int64_t kLine = kCacheLine / kSize;
  static constexpr int64_t kCapacity = kBufferBytes / kSize;

 public:
  explicit Transposer(const Transposition& op)
      : op_(op),
        batch_({&op.in, &op.out}, op.in.ndim - 2),
        rows_(op.in.extent(-2)),
        cols_(op.in.extent(-1)),
        in_pitch_(op.in.stride(-2)),
        out_pitch_(op.out.stride(-2)),
        streaming_(op.out.bytes() >= kStreamingBytes) {}

  void run(Team team) {
    if (rows_ * cols_ <= kCapacity) {
      const int64_t grain = items_per_task(2 * rows_ * cols_ * kSize);
      team.for_ranges(batch_.count, grain, [&](int64_t begin, int64_t end) HWY_ATTR { move_matrices(begin, end); });
    } else {
      choose_tiles();
      team.for_ranges(batch_.count * down_ * across_, items_per_task(kBufferBytes),
                      [&](int64_t begin, int64_t end) HWY_ATTR { move_tiles(begin, end); });
    }
  }

 private:
  // Tile number `index`: the rows [row, end) of `cols` columns. Its cuts lie within the rows [first, last).
  struct Place {
    const T* in;  // At row `first`.
    T* out;       // The start of the output's rows that these columns become.
    int64_t cols, row, end, first, last;
  };

  // For matrices that each fit in the buffer. It is used only to stream them.
  HWY_NOINLINE void move_matrices(int64_t begin, int64_t end) const {
    const int64_t size = rows_ * cols_;
    const int64_t in_step = last_strides(batch_)[0];
    const int64_t out_step = last_strides(batch_)[1];
    const bool buffered = streaming_ && out_pitch_ == rows_ && out_step == size;
    for_each_run(batch_, begin, end, [&](const auto& at, int64_t count) HWY_ATTR {
      const T* in = op_.in.as<T>() + at.of[0];
      T* out = op_.out.as<T>() + at.of[1];
      if (!buffered)
        return transpose_tiles<T>({in, in_pitch_, out, out_pitch_, rows_, cols_}, count, in_step, out_step);
      alignas(kCacheLine) T buffer[kCapacity];
      Writer writer(true);
      for (int64_t done = 0; done < count;) {
        const int64_t now = std::min(count - done, kCapacity / size);
        transpose_tiles<T>({in + (done * in_step), in_pitch_, buffer, rows_, rows_, cols_}, now, in_step, size);
        if (done + now < count) writer.fetch_next(in + ((done + now) * in_step), in_step, now, size);
        writer.write(bytes_of(buffer), bytes_of(out + (done * size)), now * size * kSize);
        done += now;
      }
    });
    if (buffered) finish_streaming();
  }

  // A tile takes the whole of a short axis, and a part of the other that the buffer holds.
  void choose_tiles() {
    if (rows_ <= 2 * kRunLines * kLine) {
      tile_rows_ = buffer_pitch_ = rows_;
    } else {
      // The buffer's rows have a line to spare for the shift. An odd number of lines spreads them over the cache's
      // sets. Few columns have long runs in a quarter of it, which leaves the first-level cache room for their input.
      const int64_t lines = std::max(kCapacity / 4 / cols_ / kLine, kRunLines + 1);
      buffer_pitch_ = ((lines - 1) | 1) * kLine;
      tile_rows_ = buffer_pitch_ - kLine;
    }
    const int64_t most_cols = kCapacity / buffer_pitch_;
    tile_cols_ = most_cols >= cols_ ? cols_ : most_cols / kLine * kLine;
    down_ = ceil_div(rows_, tile_rows_);
    across_ = ceil_div(cols_, tile_cols_);
  }

  // Where, in bytes, a row of the output is cut between the tile that ends at `edge` and the next.
  [[nodiscard]] HWY_INLINE int64_t cut(const T* out_row, int64_t edge) const {
    return (edge * kSize) - (edge == 0 || edge == rows_ ? 0 : bytes_past_line(out_row + edge));
  }

  [[nodiscard]] Place place(int64_t index) const {
    const auto at = batch_(index / across_ / down_);
    const int64_t col = index % across_ * tile_cols_;
    const int64_t row = index / across_ % down_ * tile_rows_;
    const int64_t end = std::min(rows_, row + tile_rows_);
    T* const out = op_.out.as<T>() + at.of[1] + (col * out_pitch_);
    const bool cuts_agree = out_pitch_ % kLine == 0;
    const int64_t first = cuts_agree ? cut(out, row) / kSize : std::max<int64_t>(row - kLine, 0);
    const int64_t last = cuts_agree ? ceil_div(cut(out, end), kSize) : end;
    return {op_.in.as<T>() + at.of[0] + (first * in_pitch_) + col,
            out,
            std::min(tile_cols_, cols_ - col),
            row,
            end,
            first,
            last};
  }

  HWY_NOINLINE void move_tiles(int64_t begin, int64_t end) const {
    alignas(kCacheLine) T buffer[kCapacity];
    const bool one_run = down_ == 1 && out_pitch_ == rows_;
    Writer writer(streaming_);
    Place next = place(begin);
    for (int64_t index = begin; index < end; ++index) {
      const Place tile = next;
      // The tile after a task's last one is most likely this thread's too.
      if (index + 1 < batch_.count * down_ * across_) {
        next = place(index + 1);
        writer.fetch_next(next.in, in_pitch_, next.last - next.first, next.cols);
      }
      if (one_run && !streaming_) {
        transpose_tiles<T>({tile.in, in_pitch_, tile.out, rows_, rows_, tile.cols});
        continue;
      }
      transpose_tiles<T>({tile.in, in_pitch_, buffer, buffer_pitch_, tile.last - tile.first, tile.cols});
      if (one_run) {
        writer.write(bytes_of(buffer), bytes_of(tile.out), rows_ * tile.cols * kSize);
        continue;
      }
      for (int64_t col = 0; col < tile.cols; ++col) {
        T* const to = tile.out + (col * out_pitch_);
        const int64_t start = cut(to, tile.row);
        writer.write(bytes_of(buffer + (col * buffer_pitch_)) + (start - (tile.first * kSize)), bytes_of(to) + start,
                     cut(to, tile.end) - start);
      }
    }
    if (streaming_) finish_streaming();
  }

  const Transposition& op_;
  Indexer<2> batch_;
  int64_t rows_, cols_, in_pitch_, out_pitch_;
  bool streaming_;
  int64_t tile_rows_ = 0, tile_cols_ = 0, buffer_pitch_ = 0;
  int64_t down_ = 0, across_ = 0;  // Tiles in a matrix.
};

}  // namespace

void run(const Transposition& op, Team team) {
  with_element(op.in.dtype, [&]<class T>(T /*element*/) HWY_ATTR { Transposer<T>(op).run(team); });
}

}  // namespace kl::cpu::KL_SIMD
HWY_AFTER_NAMESPACE();
