#pragma once

#include "formats/log_reader.h"

namespace gpuward {

// The events of the current boot, from one or more records of it, such as the journal and the ring buffer.
class LiveLog {
 public:
  void feed(std::string_view origin, std::string_view lines);
  void add_to(Snapshot& node) const;
  [[nodiscard]] const LogReader::Progress& progress() const { return reader_.progress(); }

 private:
  Contents contents_;
  LogReader reader_{contents_};
  std::size_t line_number_ = 0;
};

}  // namespace gpuward
