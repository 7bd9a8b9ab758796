#include "docker/streams.h"

#include "base/text.h"
#include "base/url_escaping.h"
#include "formats/base64.h"
#include "formats/json_access.h"

namespace gpuward::docker {
namespace {

using json_access::at;
using json_access::Json;
using json_access::number;
using json_access::parse;
using json_access::text;
using Kind = HttpStream::Request::Kind;

std::string archive_of(const std::string& id, const std::string& path) {
  return fmt::format("/containers/{}/archive?path={}", id, url_escaped(path));
}

}  // namespace

Result<void> OutputSplitter::add(std::string_view bytes, const Sink& sink) {
  constexpr std::size_t kHeading = 8;
  while (!bytes.empty()) {
    const std::size_t count = std::min(has_tty_    ? bytes.size()
                                       : left_ > 0 ? left_
                                                   : kHeading - heading_.size(),
                                       bytes.size());
    const std::string_view piece = bytes.substr(0, count);
    bytes.remove_prefix(count);
    if (has_tty_ || left_ > 0) {
      left_ -= has_tty_ ? 0 : count;
      if (auto passed = sink(is_error_, piece); !passed) return passed;
    } else if (heading_.append(piece).size() == kHeading) {
      is_error_ = heading_.front() != 1;
      for (const char byte : heading_.substr(kHeading / 2)) left_ = left_ << 8 | static_cast<unsigned char>(byte);
      heading_.clear();
    }
  }
  return {};
}

Result<HttpStream> attach(Engine& engine, const std::string& id, bool with_input, const std::string& detach_keys) {
  return engine.stream({.method = "POST",
                        .target = fmt::format("/containers/{}/attach?stream=1&stdin={}&stdout=1&stderr=1&detachKeys={}",
                                              id, with_input, url_escaped(detach_keys)),
                        .kind = Kind::upgrade});
}

Result<HttpStream> await_exit(Engine& engine, const std::string& id, bool is_running) {
  return engine.stream(
      {"POST", fmt::format("/containers/{}/wait?condition={}", id, is_running ? "not-running" : "next-exit")});
}

Result<std::int64_t> read_exit_status(HttpStream& awaited) {
  const auto body = awaited.read_rest();
  if (!body) return fail(body.error());
  const Json answer = parse(*body);
  if (!at(answer, "StatusCode").is_number()) return fail("it gave no exit status");
  return static_cast<std::int64_t>(number(at(answer, "StatusCode")));
}

Result<std::string> create_exec(Engine& engine, const std::string& id, const lab::Process& process,
                                const lab::SessionOptions& options) {
  const Json body{{"Cmd", process.command},        {"Env", process.environment}, {"User", process.user},
                  {"WorkingDir", process.workdir}, {"Tty", options.tty},         {"AttachStdin", options.stdin_open},
                  {"AttachStdout", true},          {"AttachStderr", true},       {"DetachKeys", options.detach_keys}};
  const auto answer = engine.call("POST", fmt::format("/containers/{}/exec", id), json_access::dump(body));
  if (!answer) return fail(answer.error());
  std::string exec_id = text(at(parse(answer->value_or("")), "Id"));
  if (!is_id(exec_id)) return fail("Docker gave no id for the command");
  return exec_id;
}

Result<HttpStream> start_exec(Engine& engine, const std::string& exec_id, bool has_tty) {
  return engine.stream({"POST", fmt::format("/exec/{}/start", exec_id),
                        fmt::format(R"({{"Detach":false,"Tty":{}}})", has_tty), Kind::upgrade});
}

Result<ExecState> inspect_exec(Engine& engine, const std::string& exec_id) {
  const auto body = engine.call("GET", fmt::format("/exec/{}/json", exec_id));
  if (!body) return fail(body.error());
  if (!*body) return fail("Docker no longer knows the command; its container has gone, or Docker was restarted");
  const Json state = parse(**body);
  if (at(state, "Running") == true || !at(state, "ExitCode").is_number())
    return ExecState{.pid = static_cast<std::int64_t>(number(at(state, "Pid")))};
  return ExecState{.exit_status = static_cast<std::int64_t>(number(at(state, "ExitCode")))};
}

Result<void> resize(Engine& engine, const std::string& what, const lab::TerminalSize& size) {
  return engine.call("POST", fmt::format("/{}/resize?h={}&w={}", what, size.rows, size.columns))
      .map([](const Text& /*body*/) {});
}

Result<void> send_signal(Engine& engine, const std::string& id, int signal) {
  return engine.call("POST", fmt::format("/containers/{}/kill?signal={}", id, signal)).map([](const Text& /*body*/) {});
}

Result<HttpStream> open_logs(Engine& engine, const std::string& id, const lab::LogOptions& options) {
  return engine.stream(
      {.target = fmt::format("/containers/{}/logs?stdout=1&stderr=1&follow={}&timestamps={}&tail={}&since={:.0f}", id,
                             options.follow, options.timestamps, options.tail ? std::to_string(*options.tail) : "all",
                             std::max(options.since.value_or(0), 0.0))});
}

Result<std::optional<PathStat>> stat_path(Engine& engine, const std::string& id, const std::string& path) {
  constexpr std::int64_t kFolderBit = std::int64_t{1} << 31;  // of Go's FileMode
  auto stream = engine.open({"HEAD", archive_of(id, path)});
  if (!stream) return fail(stream.error());
  const auto status = stream->read_head();
  if (!status) return fail("Docker does not answer: {}", status.error().message);
  if (*status == 404) return std::nullopt;
  if (*status != 200) return fail("Docker answers {} when asked about {}; is a part of it no folder?", *status, path);
  const Json stat = parse(decode_base64(stream->header("X-Docker-Container-Path-Stat")).value_or(""));
  const std::string target = text(at(stat, "linkTarget"));
  return PathStat{(static_cast<std::int64_t>(number(at(stat, "mode"))) & kFolderBit) != 0,
                  target.empty() ? Text() : target};
}

Result<HttpStream> download(Engine& engine, const std::string& id, const std::string& path) {
  return engine.stream({.target = archive_of(id, path)});
}

Result<HttpStream> upload(Engine& engine, const std::string& id, const std::string& folder) {
  return engine.open(
      {.method = "PUT", .target = archive_of(id, folder) + "&noOverwriteDirNonDir=true", .kind = Kind::upload});
}

}  // namespace gpuward::docker
