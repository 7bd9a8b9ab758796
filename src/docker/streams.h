#pragma once

#include <functional>

#include "docker/engine.h"
#include "model/lab_messages.h"

// Terminals, logs and archives.

namespace gpuward::docker {

// Without a terminal, Docker sends both outputs as frames. With one, all is the first.
class OutputSplitter {
 public:
  using Sink = std::function<Result<void>(bool is_error, std::string_view bytes)>;

  explicit OutputSplitter(bool has_tty) : has_tty_(has_tty) {}
  Result<void> add(std::string_view bytes, const Sink& sink);

 private:
  bool has_tty_;
  std::string heading_;
  std::size_t left_ = 0;
  bool is_error_ = false;
};

Result<HttpStream> attach(Engine& engine, const std::string& id, bool with_input, const std::string& detach_keys);

// Asked before the container can end, and read once it has.
Result<HttpStream> await_exit(Engine& engine, const std::string& id, bool is_running);
Result<std::int64_t> read_exit_status(HttpStream& awaited);

Result<std::string> create_exec(Engine& engine, const std::string& id, const lab::Process& process,
                                const lab::SessionOptions& options);
Result<HttpStream> start_exec(Engine& engine, const std::string& exec_id, bool has_tty);

struct ExecState {
  std::int64_t pid = 0;
  Number exit_status;
};
Result<ExecState> inspect_exec(Engine& engine, const std::string& exec_id);

// `what` is "containers/ID" or "exec/ID".
Result<void> resize(Engine& engine, const std::string& what, const lab::TerminalSize& size);
Result<void> send_signal(Engine& engine, const std::string& id, int signal);

Result<HttpStream> open_logs(Engine& engine, const std::string& id, const lab::LogOptions& options);

struct PathStat {
  bool is_folder = false;
  Text link_target;  // a full path, with every link followed
};

// Nothing if it is not there.
Result<std::optional<PathStat>> stat_path(Engine& engine, const std::string& id, const std::string& path);
Result<HttpStream> download(Engine& engine, const std::string& id, const std::string& path);
Result<HttpStream> upload(Engine& engine, const std::string& id, const std::string& folder);

}  // namespace gpuward::docker
