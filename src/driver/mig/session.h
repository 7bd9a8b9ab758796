#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/child.h"
#include "driver/nvml_library.h"
#include "driver/nvml_mig_abi.h"

namespace gpuward::nvml {

// More than there can be of profiles' kinds, and of places or instances of one profile. Asking past the kinds that are
// known finds those of a newer driver.
constexpr unsigned kMostMigEntries = 64;

// NVML in a child process, for calls whose failure ends the work.
class MigSession {
 public:
  using Work = std::function<Result<void>(const MigSession&, const LineSink& send)>;

  // Forks, starts NVML, and hands what `work` sends to `on_line`. The error names the call that failed, hung or
  // crashed.
  static Result<void> run(Seconds timeout, const Work& work, const LineSink& on_line = {});

  [[nodiscard]] const Library& library() const { return library_; }

  template <class... Arguments>
  Result<void> must(Function<Arguments...> function, std::type_identity_t<Arguments>... arguments) const {
    return check(function.name, library_.call(function, arguments...));
  }
  static Result<void> check(const char* call, Status status);

  // Fails if another GPU has taken its index.
  [[nodiscard]] Result<Device> open(const Gpu& gpu) const;

  [[nodiscard]] Result<std::vector<PartProfile>> part_profiles(GpuInstance instance) const;

 private:
  explicit MigSession(Library library) : library_(library) {}

  Library library_;
};

}  // namespace gpuward::nvml
