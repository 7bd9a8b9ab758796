#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "docker/container.h"
#include "net/http_stream.h"

namespace gpuward::docker {

// The configured socket, else that of DOCKER_HOST, else the usual one while its daemon runs.
Text find_socket(const Text& configured, const std::string& root);

// The Engine API on a daemon's Unix socket.
class Engine {
 public:
  // `api_version` is that of an earlier connection, or a guess. It saves asking the daemon, which takes it 10 ms.
  Engine(std::string socket, Seconds timeout, std::string api_version = {})
      : socket_(std::move(socket)), timeout_(timeout), api_version_(std::move(api_version)) {}

  Result<std::vector<std::string>> running_ids();
  Result<std::optional<Container>> inspect(const std::string& id);  // nothing if there is no such container

  // As far as the daemon remembers: it keeps only its latest events, and none from before it started.
  Result<std::vector<LifeEvent>> starts_and_ends(double since, double until);

  // The body of the answer; nothing if what was to be read or deleted is not there. Any other refusal is an error, in
  // the daemon's words.
  Result<Text> call(const std::string& method, const std::string& path, const std::string& body = {},
                    Seconds longer_by = {});

  // Sends the request, and leaves the rest to the caller.
  Result<HttpStream> open(HttpStream::Request request);

  // The same, and reads the head of the answer, which must be a success.
  Result<HttpStream> stream(HttpStream::Request request);
  Result<void> expect_success(HttpStream& stream);

  // False if the latest call got no answer, and may or may not have been carried out.
  [[nodiscard]] bool has_answered() const { return has_answered_; }

  [[nodiscard]] const std::string& socket() const { return socket_; }
  [[nodiscard]] const std::string& api_version() const { return api_version_; }

 private:
  Result<std::string> versioned(const std::string& path);
  tl::unexpected<Error> silent(const Error& cause);

  std::string socket_;
  Seconds timeout_;
  std::string api_version_;
  bool has_answered_ = false;
};

}  // namespace gpuward::docker
