#include "evaluator/processor.h"

#include <atomic>
#include <charconv>
#include <chrono>
#include <condition_variable>
#include <cstring>
#include <mutex>
#include <thread>

#include "support/error.h"
#include "support/os/system.h"

namespace graphferry::evaluator {
namespace {

/// The minimum work that is worth giving to another thread.
constexpr double kMinCyclesPerThread = 15'000;
/// How long an idle worker spins, waiting for the next job, before it sleeps.
constexpr auto kSpinTime = std::chrono::microseconds(200);

const simd::Routines* routines_for(Instructions instructions) {
  support::require(instructions <= best_instructions(), "this processor lacks those instructions");
#ifdef __x86_64__
  if (instructions == Instructions::Avx512) return &simd::avx512_routines();
  if (instructions == Instructions::Avx2) return &simd::avx2_routines();
#endif
  return instructions == Instructions::Plain ? nullptr : &simd::baseline_routines();
}

/// Returns the number of usable cores, or OMP_NUM_THREADS if that is smaller.
int default_threads() {
  const int cores = support::usable_cores();
  int wanted = cores;
  if (const char* text = std::getenv("OMP_NUM_THREADS"))
    std::from_chars(text, text + std::strlen(text), wanted);
  return std::max(std::min(wanted, cores), 1);
}

/// A set of tasks that threads take one at a time. On a busy machine, no thread then waits for one
/// that has not been scheduled yet, as it would at an OpenMP barrier.
class Job {
 public:
  Job(int64_t count, const std::function<void(int64_t)>& task)
      : count_(count), unfinished_(count), task_(task) {}

  void help() {
    for (int64_t i = next_++; i < count_; i = next_++) {
      try {
        task_(i);
      } catch (...) {
        if (!has_failed_.test_and_set()) failure_ = std::current_exception();
      }
      --unfinished_;
    }
  }

  void finish() {
    help();
    while (unfinished_ > 0) std::this_thread::yield();
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  int64_t count_;
  std::atomic<int64_t> next_ = 0;
  std::atomic<int64_t> unfinished_;
  /// This reference dangles once all tasks have ended. That is safe: a late worker finds no task.
  const std::function<void(int64_t)>& task_;
  std::atomic_flag has_failed_;
  std::exception_ptr failure_;
};

}  // namespace

class Processor::ThreadPool {
 public:
  ~ThreadPool() {
    post(nullptr);
    for (std::thread& worker : workers_) worker.join();
  }

  void run(int64_t threads, int64_t count, const std::function<void(int64_t)>& task) {
    const auto job = std::make_shared<Job>(count, task);
    post(job);
    try {
      while (std::ssize(workers_) < threads - 1) workers_.emplace_back([this] { serve(); });
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): fewer threads will do.
    }
    job->finish();
  }

 private:
  /// Publishes a job to the workers. Posting a null job tells them to exit.
  void post(std::shared_ptr<Job> job) {
    {
      const std::scoped_lock lock(mutex_);
      job_ = std::move(job);
      ++posts_;
    }
    posted_.notify_all();
  }

  void serve() {
    for (int64_t seen = 0;;) {
      const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
      while (posts_ == seen && std::chrono::steady_clock::now() < deadline) pause();
      std::unique_lock lock(mutex_, std::defer_lock);
      while (!lock.try_lock()) std::this_thread::yield();  // Blocking would put it to sleep.
      posted_.wait(lock, [&] { return posts_ != seen; });
      seen = posts_;
      const std::shared_ptr<Job> job = job_;
      lock.unlock();
      if (!job) return;
      job->help();
    }
  }

  static void pause() {
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }

  std::mutex mutex_;
  std::condition_variable posted_;
  std::shared_ptr<Job> job_;
  std::atomic<int64_t> posts_ = 0;
  std::vector<std::thread> workers_;  // Emscripten's libc++ has no std::jthread.
};

Instructions best_instructions() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return __builtin_cpu_supports("avx512bw") ? Instructions::Avx512 : Instructions::Avx2;
#endif
  return Instructions::Baseline;
}

Processor::Processor(const Options& options)
    : routines_(routines_for(options.instructions)), threads_(options.threads) {}

Processor::~Processor() = default;

int64_t Processor::threads_for(double cycles) const {
  if (cycles < 2 * kMinCyclesPerThread) return 1;
  static const int cores = default_threads();
  return static_cast<int64_t>(
      std::min<double>(cycles / kMinCyclesPerThread, threads_ > 0 ? threads_ : cores));
}

void Processor::for_each(int64_t count, double cycles, const std::function<void(int64_t)>& task) {
  const int64_t threads = std::min(threads_for(cycles), count);
  if (threads <= 1) {
    for (int64_t i = 0; i < count; ++i) task(i);
    return;
  }
  if (!pool_) pool_ = std::make_unique<ThreadPool>();
  pool_->run(threads, count, task);
}

void Processor::for_ranges(int64_t count, int64_t cycles_per_item,
                           const std::function<void(int64_t, int64_t)>& task) {
  const double cycles = static_cast<double>(count) * static_cast<double>(cycles_per_item);
  const int64_t threads = threads_for(cycles);
  const int64_t ranges = std::min(threads == 1 ? 1 : 2 * threads, count);
  for_each(ranges, cycles, [&](int64_t i) { task(count * i / ranges, count * (i + 1) / ranges); });
}

}  // namespace graphferry::evaluator
