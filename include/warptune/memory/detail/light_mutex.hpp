// A lock for work that mostly takes tens of nanoseconds, but now and then calls the driver.
#pragma once

#include <atomic>
#include <chrono>
#include <thread>

namespace warptune::memory::detail {

/// It costs one atomic instruction where `std::mutex` costs two, because waiters are never woken: they look again, at
/// longer and longer intervals. That also leaves the holder its cache lines.
class light_mutex {
 public:
  void lock() {
    if (held_.exchange(true, std::memory_order_acquire)) [[unlikely]]
      wait_and_lock();
  }

  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  [[gnu::noinline]] void wait_and_lock() {
    for (unsigned tries = 0; held_.load(std::memory_order_relaxed) || held_.exchange(true, std::memory_order_acquire);
         ++tries) {
      tries < 100 ? std::this_thread::yield() : std::this_thread::sleep_for(std::chrono::microseconds(20));
    }
  }

  std::atomic<bool> held_ = false;
};

/// Lets go of a lock that is held, for a while.
class unlocked {
 public:
  explicit unlocked(light_mutex& held) : mutex_(held) { mutex_.unlock(); }
  unlocked(const unlocked&) = delete;
  unlocked& operator=(const unlocked&) = delete;
  ~unlocked() { mutex_.lock(); }

 private:
  light_mutex& mutex_;
};

}  // namespace warptune::memory::detail
