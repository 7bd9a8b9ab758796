#include "kubernetes/survey/plugin_config.h"

#include "formats/json_access.h"
#include "formats/yaml.h"
#include "kubernetes/objects/quantity.h"

namespace gpuward::k8s::setup {
namespace {

using json_access::at;
using Json = nlohmann::ordered_json;

Result<void> check_sharing(const Json& sharing, std::string_view way) {
  if (at(sharing, way).is_null()) return {};
  const Json& resources = at(sharing, way, "resources");
  if (!resources.is_array() || resources.empty()) return fail("sharing.{} lists no resources", way);
  for (const Json& resource : resources) {
    if (json_access::text(at(resource, "name")).empty()) return fail("a resource under sharing.{} has no name", way);
    const Json& replicas = at(resource, "replicas");
    if (!replicas.is_number_integer() || replicas < 2)
      return fail("replicas under sharing.{} must be a whole number, 2 or more", way);
  }
  return {};
}

Result<Json> parse_config(std::string_view text) {
  auto documents = parse_yaml(text);
  if (!documents) return fail(documents.error());
  if (documents->empty() || documents->front().is_null()) return Json::object();
  const Json& config = documents->front();
  if (!config.is_object()) return fail("it is not a map of settings");
  if (const Json& version = at(config, "version"); !version.is_null() && version != "v1")
    return fail("version must be v1");
  if (const Json& sharing = at(config, "sharing"); !sharing.is_null() && !sharing.is_object())
    return fail("sharing is not a map");
  for (const std::string_view way : {"timeSlicing", "mps"}) {
    if (const auto checked = check_sharing(at(config, "sharing"), way); !checked) return fail(checked.error());
  }
  return config;
}

}  // namespace

Result<void> check_plugin_config(std::string_view text) {
  return parse_config(text).map([](const Json& /*config*/) {});
}

Result<std::string> with_time_slicing(std::string_view text, const TimeSlicing& slicing) {
  auto config = parse_config(text);
  if (!config) return fail(config.error());
  Json resources = Json::array({{{"name", kWholeGpu}, {"replicas", slicing.replicas}}});
  for (const Json& other : at(*config, "sharing", "timeSlicing", "resources")) {
    if (json_access::text(at(other, "name")) != kWholeGpu) resources.push_back(other);
  }
  (*config)["version"] = "v1";
  (*config)["sharing"] = Json::object();
  (*config)["sharing"]["timeSlicing"] = {{"renameByDefault", slicing.renames},
                                         {"failRequestsGreaterThanOne", slicing.refuses_several},
                                         {"resources", resources}};
  return write_yaml(*config);
}

}  // namespace gpuward::k8s::setup
