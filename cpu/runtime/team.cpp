// The thread pool. A caller puts its job in the slots of free helpers, works on it too, and at the end takes back
// the offers that nobody has picked up. So it waits only for tasks that are running, never for a thread to wake.
#include "cpu/runtime/team.h"

#include <array>
#include <atomic>
#include <bitset>
#include <exception>

#include "core/base/attempt.h"
#include "core/base/cancel.h"
#include "core/base/immortal.h"
#include "core/base/per_process.h"
#include "core/base/platform/platform.h"
#include "cpu/runtime/waiting.h"

namespace kl::cpu {
namespace {

// Tasks, dealt out in one contiguous share a thread. A thread that ends its share goes on to those of the others.
class Job {
 public:
  Job(int64_t count, int threads, FunctionRef<void(int64_t)> task)
      : task_(task), share_count_(std::min(threads, kMaxShares)) {
    const auto first = [&](int share) {
      return (count / share_count_ * share) + std::min<int64_t>(share, count % share_count_);
    };
    for (int share = 0; share < share_count_; ++share) {
      shares_[share].next.store(first(share), std::memory_order_relaxed);
      shares_[share].end = first(share + 1);
    }
  }

  void work(int seat) noexcept {
    for (int step = 0; step < share_count_; ++step) {
      Share& share = shares_[(seat + step) % share_count_];
      while (share.next.load(std::memory_order_relaxed) < share.end) {
        const int64_t index = share.next.fetch_add(1, std::memory_order_relaxed);
        if (index < share.end && !run(index)) return;
      }
    }
  }

  void help(int seat) noexcept {
    const CancelScope cancelling(token_, CancelScope::Thread::kOurs);
    work(seat);
  }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  // Bounds the job's size on the caller's stack. Further threads double up.
  static constexpr int kMaxShares = 64;

  struct alignas(kCacheLine) Share {
    std::atomic<int64_t> next;
    int64_t end;
  };

  // Returns whether to go on.
  bool run(int64_t index) noexcept {
    try {
      stop_if_cancelled();
      task_(index);
      return true;
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
      return !is_cancelled();
    }
  }

  FunctionRef<void(int64_t)> task_;
  const std::shared_ptr<CancelToken>& token_ = current_cancel_token();
  int share_count_;
  std::atomic<bool> failed_{false};
  std::exception_ptr failure_;
  std::array<Share, kMaxShares> shares_;
};

// One helper's slot for work: empty, or the address of a job on offer, or that address plus one while the helper works
// on it.
class JobSlot {
 public:
  bool offer(Job& job) {
    std::byte* empty = nullptr;
    return content_.compare_exchange_strong(empty, offered(job));
  }

  [[nodiscard]] bool has_offer() const { return is_offer(content_); }

  // The helper's side: works on the job on offer, unless it has just been taken back.
  void accept(int seat) {
    std::byte* content = content_;
    if (!is_offer(content) || !content_.compare_exchange_strong(content, content + 1)) return;
    reinterpret_cast<Job*>(content)->help(seat);
    content_ = nullptr;
    emptied_.notify();
  }

  // Returns once the helper can no longer touch the job.
  void take_back(Job& job) {
    std::byte* content = offered(job);
    if (content_ == content && content_.compare_exchange_strong(content, nullptr)) return;
    // Only this thread can poll the token on the helper's behalf.
    emptied_.wait_until([&] { return content_ != offered(job) + 1; }, is_cancelled);
  }

 private:
  static std::byte* offered(Job& job) { return reinterpret_cast<std::byte*>(&job); }
  static bool is_offer(std::byte* content) {
    return content != nullptr && reinterpret_cast<uintptr_t>(content) % 2 == 0;
  }

  std::atomic<std::byte*> content_{nullptr};
  Wakeup emptied_;
};

class ThreadPool {
 public:
  // `seats` is the size of the pool that the job may draw on, and `wanted` how many threads it can keep busy.
  void run(Job& job, int seats, int wanted) {
    std::bitset<kMaxThreads> offered;
    bool any_asleep = false;
    int end = 1;
    for (int threads = 1; end < seats && threads < wanted; ++end) {
      if (!helpers_[end].slot.offer(job)) continue;
      offered[end] = true;
      any_asleep = any_asleep || helpers_[end].asleep;
      ++threads;
    }
    if (any_asleep) wake(1);
    job.work(0);
    for (int seat = 1; seat < end; ++seat) {
      if (offered[seat]) helpers_[seat].slot.take_back(job);
    }
  }

 private:
  struct alignas(2 * kCacheLine) Helper {  // Cores fetch lines in pairs.
    std::atomic<bool> asleep{true};        // Whoever clears it owns `started`, and must wake the helper.
    bool started = false;
    JobSlot slot;
    Wakeup wakeup;
  };

  // Wakes or starts up to `count` sleepers that have an offer. That takes a system call each, so a caller wakes one
  // and each helper that wakes passes it on to more.
  void wake(int count) noexcept {
    for (int seat = 1; seat < kMaxThreads && count > 0; ++seat) {
      Helper& helper = helpers_[seat];
      if (!helper.slot.has_offer() || !helper.asleep || !helper.asleep.exchange(false)) continue;
      --count;
      if (std::exchange(helper.started, true)) {
        helper.wakeup.notify();
      } else if (!attempt([&] { platform::start_thread("kernlet-cpu", [this, seat] { serve(seat); }); })) {
        helper.started = false;
        helper.asleep = true;
      }
    }
  }

  [[noreturn]] void serve(int seat) {
    constexpr int kWakesPassedOn = 3;
    Helper& helper = helpers_[seat];
    for (;;) {
      wake(kWakesPassedOn);
      while (spin_until([&] { return helper.slot.has_offer(); })) helper.slot.accept(seat);
      helper.asleep = true;
      // An offer made just now may have found the helper awake.
      if (helper.slot.has_offer()) helper.asleep = false;
      helper.wakeup.sleep_until([&] { return !helper.asleep; });
    }
  }

  std::array<Helper, kMaxThreads> helpers_;  // Seat 0 is the caller's.
};

}  // namespace

int64_t Team::parts_of_each(int64_t items, int64_t tasks) const {
  // Long work gets several parts a thread, so that the others can make up for one that is slow.
  constexpr int64_t kTasksInLongPart = 8;
  constexpr int64_t kMostRounds = 8;
  if (size_ == 1) return 1;
  const int64_t most = std::max<int64_t>(tasks / items, 1);
  const int64_t rounds = std::clamp<int64_t>(tasks / (kTasksInLongPart * size_), 1, kMostRounds);
  int64_t parts = std::min(ceil_div(rounds * size_, items), most);
  const auto is_uneven = [&](int64_t count) { return 8 * count < 7 * round_up(count, size_); };
  while (parts < most && is_uneven(items * parts)) ++parts;
  return parts;
}

void Team::for_each(int64_t count, FunctionRef<void(int64_t)> task) const {
  if (count <= 1) {
    if (count == 1) task(0);
    return;
  }
  const auto threads = static_cast<int>(std::min<int64_t>(size_, count));
  Job job(count, threads, task);
  if (threads == 1) {
    job.work(0);
  } else {
    immortal<PerProcess<ThreadPool>>().get().run(job, size_, threads);
  }
  job.rethrow_failure();
}

}  // namespace kl::cpu
