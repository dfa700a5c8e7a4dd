// The machine that the stand-in plays, as the environment describes it. README.md lists the variables.
#pragma once

#include <cstdint>
#include <vector>

namespace stand_in {

struct Card {
  int architecture;
  int multiprocessors;
  int resident_blocks;
  int most_shared_bytes;
  int clock_khz;
  int f64_ratio;
  bool watchdog;
  bool concurrent_managed;
  int compute_mode;
  int context_error;
  int sticky_error;
  int64_t memory_bytes;
};

struct Config {
  int driver_version;
  bool peer_access;
  bool batched;
  bool journal;
  bool compiles;
  int most_left;
  std::vector<Card> cards;
};

const Config& config();

// Every card has these limits.
inline constexpr int kMostThreadsInBlock = 1024;
inline constexpr int kMostThreadsInMultiprocessor = 2048;
inline constexpr int kMostBlockDepth = 64;
inline constexpr int kMostGridHeight = 65'535;
inline constexpr int kUsualSharedBytes = 48 << 10;

}  // namespace stand_in
