#include "net/worker.h"

namespace gpuward {

Worker::Worker(EventLoop& loop) : loop_(loop), self_(std::make_shared<Worker*>(this)), thread_([this] { serve(); }) {}

Worker::~Worker() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void Worker::add(Halves halves) {
  dones_.push_back(std::move(halves.done));
  {
    const std::lock_guard lock(mutex_);
    works_.push_back(std::move(halves.work));
  }
  wake_.notify_one();
}

void Worker::serve() {
  while (true) {
    std::unique_lock lock(mutex_);
    wake_.wait(lock, [this] { return is_stopping_ || !works_.empty(); });
    if (is_stopping_) return;
    const std::function<void()> work = std::move(works_.front());
    works_.pop_front();
    lock.unlock();
    work();
    loop_.post([weak = std::weak_ptr(self_)] {
      const auto self = weak.lock();
      if (!self) return;
      const std::function<void()> done = std::move((*self)->dones_.front());
      (*self)->dones_.pop_front();
      done();
    });
  }
}

}  // namespace gpuward
