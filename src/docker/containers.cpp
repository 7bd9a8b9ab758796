#include "docker/containers.h"

#include <map>

#include "base/text.h"
#include "base/units.h"
#include "base/url_escaping.h"
#include "formats/json_access.h"
#include "net/unix_socket.h"
#include "tenancy/admission.h"

namespace gpuward::docker {
namespace {

using json_access::at;
using json_access::Json;
using json_access::number;
using json_access::parse;
using json_access::text;

// Some storage drivers copy the whole image.
constexpr Seconds kSlowWork{600};

Result<void> done(const Result<Text>& answer) {
  return answer.map([](const Text& /*body*/) {});
}

class PullProgress {
 public:
  Result<void> add(std::string_view line) {
    const Json event = parse(line);
    if (at(event, "error").is_string()) return fail("{}", text(at(event, "error")));
    const std::string status = text(at(event, "status"));
    const bool is_complete = status == "Pull complete" || status == "Already exists";
    if (!is_complete && status != "Pulling fs layer" && status != "Downloading" && status != "Download complete")
      return {};
    Layer& layer = layers_[text(at(event, "id"))];
    layer.size = std::max(layer.size, number(at(event, "progressDetail", "total")));
    layer.fetched = status == "Downloading" ? number(at(event, "progressDetail", "current")) : layer.size;
    layer.is_complete = is_complete;
    return {};
  }

  [[nodiscard]] std::string describe() const {
    double fetched = 0;
    std::size_t complete = 0;
    for (const auto& [id, layer] : layers_) {
      fetched += layer.fetched;
      complete += layer.is_complete ? 1 : 0;
    }
    return layers_.empty() ? "asking the registry"
                           : fmt::format("{} of {} done, {} fetched", complete, counted(std::ssize(layers_), "layer"),
                                         bytes_text(fetched));
  }

 private:
  struct Layer {
    double size = 0;
    double fetched = 0;
    bool is_complete = false;
  };

  std::map<std::string, Layer> layers_;
};

Json host_config(const Creation& creation) {
  const lab::Reach& reach = creation.reach;
  // A device file made in a shared folder would open that device to whoever logs in to the host.
  Json host{{"ShmSize", creation.shm_bytes},
            {"CapDrop", {"MKNOD"}},
            {"NetworkMode", reach.networks.at(0)},
            {"IpcMode", "private"}};
  if (creation.device_gid) host["GroupAdd"] = {std::to_string(*creation.device_gid)};
  if (!reach.gpu_names.empty())
    host["DeviceRequests"].push_back(
        {{"DeviceIDs", reach.gpu_names}, {"Capabilities", Json::array({Json::array({"gpu"})})}});
  for (const lab::Mount& mount : reach.mounts) {
    host["Mounts"].push_back({{"Type", mount.is_volume ? "volume" : "bind"},
                              {"Source", mount.source},
                              {"Target", mount.target},
                              {"ReadOnly", mount.read_only}});
  }
  for (const lab::PublishedPort& port : reach.ports) {
    host["PortBindings"][fmt::format("{}/{}", port.port, port.protocol)].push_back(
        {{"HostIp", port.host_ip}, {"HostPort", std::to_string(port.host_port.value())}});
  }
  return host;
}

}  // namespace

Result<std::vector<Listing>> list_all(Engine& engine) {
  return engine.call("GET", "/containers/json?all=1").and_then([](const Text& body) {
    return parse_listings(body.value_or(""));
  });
}

Result<std::optional<lab::Inspection>> inspect_reach(Engine& engine, const std::string& name_or_id) {
  const auto body = engine.call("GET", fmt::format("/containers/{}/json", url_escaped(name_or_id)));
  if (!body) return fail(body.error());
  if (!*body) return std::nullopt;
  auto found = parse_inspection(**body);
  if (!found) return fail(found.error());
  const auto image = find_image(engine, found->image_id);
  if (!image) return fail(image.error());
  lab::add_environment(found->environment, image->value_or(Image{}).environment, found->reach);
  for (lab::Mount& mount : found->reach.mounts) {
    const auto volume = mount.is_volume ? engine.call("GET", "/volumes/" + url_escaped(mount.source)) : Text();
    if (!volume) return fail(volume.error());
    if (!*volume || is_plain_volume(**volume)) continue;
    found->reach.escapes.push_back(fmt::format("--volume {}, which has a driver or options of its own,", mount.source));
    if (const Text folder = folder_behind_volume(**volume)) mount = {false, *folder, mount.target, mount.read_only};
  }
  return std::move(*found);
}

Result<std::optional<Image>> find_image(Engine& engine, const std::string& name) {
  return engine.call("GET", fmt::format("/images/{}/json", url_escaped(name))).map([](const Text& body) {
    return body ? std::optional(parse_image(*body)) : std::nullopt;
  });
}

Result<void> pull(Engine& engine, const std::string& repository, const std::string& tag_or_digest,
                  const std::function<bool(std::string_view)>& on_progress) {
  PullProgress progress;
  on_progress(progress.describe());
  auto stream = engine.open(
      {"POST", fmt::format("/images/create?fromImage={}&tag={}", url_escaped(repository), url_escaped(tag_or_digest))});
  if (!stream) return fail(stream.error());
  set_patience(stream->socket(), kSlowWork);
  if (auto begun = engine.expect_success(*stream); !begun) return begun;
  for (std::string partial;;) {
    const auto piece = stream->read();
    if (!piece) return fail("Docker broke off: {}", piece.error().message);
    if (!*piece) return {};
    partial += **piece;
    for (auto end = partial.find('\n'); end != std::string::npos; end = partial.find('\n')) {
      if (auto added = progress.add(std::string_view(partial).substr(0, end)); !added) return added;
      partial.erase(0, end + 1);
    }
    if (!on_progress(progress.describe())) return fail("it was broken off");
  }
}

Result<std::string> create(Engine& engine, const Creation& creation) {
  const lab::Process& process = creation.process;
  Json body{{"Image", creation.image},
            {"Hostname", creation.hostname},
            {"Env", process.environment},
            {"User", process.user},
            {"WorkingDir", process.workdir},
            {"Tty", creation.has_tty},
            {"OpenStdin", true},
            {"Labels", {{kClaimLabel, creation.claim}, {kGroupLabel, creation.group}}},
            {"HostConfig", host_config(creation)}};
  if (!process.command.empty()) body["Cmd"] = process.command;
  if (!creation.entrypoint.empty()) body["Entrypoint"] = Json::array({creation.entrypoint});
  for (const lab::PublishedPort& port : creation.reach.ports)
    body["ExposedPorts"][fmt::format("{}/{}", port.port, port.protocol)] = Json::object();
  const auto answer =
      engine.call("POST", "/containers/create?name=" + url_escaped(creation.name), json_access::dump(body), kSlowWork);
  if (!answer) return fail(answer.error());
  std::string id = text(at(parse(answer->value_or("")), "Id"));
  if (!is_id(id)) return fail("Docker gave no id for the new container");
  return id;
}

Result<void> start(Engine& engine, const std::string& id) {
  return done(engine.call("POST", fmt::format("/containers/{}/start", id), {}, Seconds(90)));
}

Result<void> stop(Engine& engine, const std::string& id, Number grace_seconds) {
  return done(engine.call(
      "POST", fmt::format("/containers/{}/stop{}", id, grace_seconds ? fmt::format("?t={}", *grace_seconds) : ""), {},
      Seconds(grace_seconds.value_or(60))));
}

Result<void> remove(Engine& engine, const std::string& id, bool even_if_running, bool with_nameless_volumes) {
  return done(engine.call("DELETE",
                          fmt::format("/containers/{}?force={}&v={}", id, even_if_running, with_nameless_volumes), {},
                          kSlowWork));
}

Result<bool> has_network(Engine& engine, const std::string& name) {
  return engine.call("GET", "/networks/" + url_escaped(name)).map([&](const Text& body) {
    return at(parse(body.value_or("")), "Name") == name;
  });
}

Result<void> drop_restart_policy(Engine& engine, const std::string& id) {
  return done(engine.call("POST", fmt::format("/containers/{}/update", id), R"({"RestartPolicy":{"Name":"no"}})"));
}

Result<std::string> data_folder(Engine& engine) {
  return engine.call("GET", "/info").map([](const Text& body) {
    return text(at(parse(body.value_or("")), "DockerRootDir"));
  });
}

}  // namespace gpuward::docker
