// A ring all-reduce of 64-bit integers, while the tensor cores work. The right partial sum is known at every hop, so a
// fault is pinned on the link where it first shows. Each round shuffles the ring, so that every link is used.

#include <algorithm>
#include <random>

#include "diag/workloads/matrix_load.h"
#include "diag/workloads/mismatches.h"
#include "diag/workloads/workloads.h"

namespace gpuward {
namespace {

struct Rank {
  Bench* bench;
  MatrixLoad load;
  Buffer data;
  Buffer inbox;
  TestResult result;
};

class Ring {
 public:
  explicit Ring(std::span<Bench> benches) {
    for (Bench& bench : benches)
      chunk_bytes_ = bench.affordable(chunk_bytes_, 1.0 / 64 / static_cast<double>(benches.size()));
    for (Bench& bench : benches) {
      for (Bench& peer : benches) {
        if (&peer != &bench) bench.device().connect_to(peer.device());
      }
      ranks_.push_back({&bench,
                        MatrixLoad(bench, TestKind::fp16_tensor),
                        bench.allocate(chunk_bytes_ * benches.size()),
                        bench.allocate(chunk_bytes_),
                        {.device = bench.identity(), .end = TestEnd::passed}});
    }
  }

  // False once anything has gone wrong.
  bool run_round() {
    std::ranges::shuffle(ranks_, shuffler_);
    pattern_ = random_pattern(shuffler_());
    pattern_.ring = size();
    for (unsigned rank = 0; rank < size(); ++rank) at(rank).bench->write(at(rank).data, sum_of(rank, 1));
    // First each chunk gathers a term from every rank, and then its sum goes round.
    for (unsigned step = 0; step < 2 * (size() - 1); ++step) {
      if (!pass_chunks_on(step)) return false;
    }
    for (Rank& rank : ranks_) rank.bench->check(rank.data, sum_of(0, size()));
    return std::ranges::all_of(ranks_, [](Rank& rank) {
      const auto found = rank.bench->take_mismatches();
      if (found) report_wrong_sum(rank, *found);
      return !found && rank.load.check_products(rank.result) && rank.bench->works();
    });
  }

  [[nodiscard]] const std::vector<Rank>& ranks() const { return ranks_; }

 private:
  [[nodiscard]] unsigned size() const { return static_cast<unsigned>(ranks_.size()); }
  Rank& at(unsigned rank) { return ranks_[rank % size()]; }

  [[nodiscard]] Pattern sum_of(unsigned first_rank, unsigned terms) const {
    Pattern sum = pattern_;
    sum.first_term = first_rank;
    sum.terms = std::min(terms, size());
    return sum;
  }

  // Chunk C starts at rank C, and moves on by one at each step.
  Buffer chunk_of(unsigned rank, unsigned chunk) { return at(rank).data.part(chunk * chunk_bytes_, chunk_bytes_); }

  Buffer arrival(unsigned chunk, unsigned step) {
    const Buffer own = chunk_of(chunk + step + 1, chunk);
    return step + 1 < size() ? Buffer{at(chunk + step + 1).inbox.address, own.bytes, own.offset} : own;
  }

  static void report_wrong_sum(Rank& rank, const Mismatches& found) {
    report_wrong_data(rank.result, found, "in an all-reduce's sum");
    rank.result.end = TestEnd::wrong_arithmetic;
  }

  bool pass_chunks_on(unsigned step) {
    for (Rank& rank : ranks_) {
      rank.load.top_up();
      rank.bench->device().await();
    }
    for (unsigned chunk = 0; chunk < size(); ++chunk) {
      cuda::Device& from = at(chunk + step).bench->device();
      from.call(cuda::kCopyToPeer, arrival(chunk, step).address, at(chunk + step + 1).bench->device().context(),
                chunk_of(chunk + step, chunk).address, from.context(), chunk_bytes_, from.stream());
    }
    for (Rank& rank : ranks_) rank.bench->device().await();
    for (unsigned chunk = 0; chunk < size(); ++chunk) {
      Bench& to = *at(chunk + step + 1).bench;
      to.check(arrival(chunk, step), sum_of(chunk, step + 1));
      if (step + 1 < size()) to.add(chunk_of(chunk + step + 1, chunk), arrival(chunk, step));
    }
    for (unsigned chunk = 0; chunk < size(); ++chunk) {
      if (!arrived_whole(chunk, step)) return false;
    }
    return true;
  }

  bool arrived_whole(unsigned chunk, unsigned step) {
    Rank& from = at(chunk + step);
    Rank& to = at(chunk + step + 1);
    const auto found = to.bench->take_mismatches();
    if (!found) return true;
    // The sender is asked whether it had the right data, once its notes are clear of what it received itself.
    from.bench->take_mismatches();
    from.bench->check(chunk_of(chunk + step, chunk), sum_of(chunk, step + 1));
    if (const auto at_source = from.bench->take_mismatches()) {
      report_wrong_sum(from, *at_source);
    } else {
      from.result.peer = to.bench->identity();
      report_wrong_data(from.result, *found, "after a hop of an all-reduce");
    }
    return false;
  }

  std::size_t chunk_bytes_ = 64 * kMebibyte;
  std::vector<Rank> ranks_;
  Pattern pattern_;
  std::mt19937_64 shuffler_{static_cast<kernels::U64>(unix_time_now())};
};

}  // namespace

void test_all_reduce(std::span<Bench> benches, Deadline deadline, const ResultSink& report) {
  const double started = steady_seconds();
  Ring ring(benches);
  bool is_sound = true;
  do {
    is_sound = ring.run_round();
  } while (is_sound && time_left(deadline) > Seconds(0));
  if (!benches.front().works()) return;
  for (const Rank& rank : ring.ranks()) {
    TestResult result = rank.result;
    result.seconds = steady_seconds() - started;
    if (is_sound || result.end != TestEnd::passed) report(std::move(result));
  }
}

}  // namespace gpuward
