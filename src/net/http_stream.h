#pragma once

#include <memory>
#include <string>

#include "base/files.h"

namespace gpuward {

// One HTTP exchange on a Unix socket, whose bodies may be of any length.
class HttpStream {
 public:
  struct Request {
    enum class Kind { plain, upload, upgrade };

    std::string method = "GET";
    std::string target;
    std::string json;
    Kind kind = Kind::plain;
  };

  // No single read or write waits longer than `patience`.
  static Result<HttpStream> open(const std::string& socket, const Request& request, Seconds patience);

  // For an upload. An empty piece ends it.
  Result<void> write(std::string_view piece);

  Result<unsigned> read_head();  // gives the status
  [[nodiscard]] std::string header(std::string_view name) const;

  // The next of the body, or of what follows an upgrade, valid until the next call; nothing at its end. It reads the
  // socket at most once, and not at all while has_buffered(), so the piece may be empty.
  Result<std::optional<std::string_view>> read();
  Result<std::string> read_rest();  // of a short body
  [[nodiscard]] bool has_buffered() const;

  [[nodiscard]] const Fd& socket() const;

 private:
  struct State;
  explicit HttpStream(std::shared_ptr<State> state) : state_(std::move(state)) {}
  std::shared_ptr<State> state_;
};

}  // namespace gpuward
