#include <nlohmann/json.hpp>

#include "base/text.h"
#include "codec/fleet_api_fields.h"
#include "codec/json_schema.h"
#include "hub/route.h"

namespace gpuward::fleet {
namespace {

using Json = nlohmann::ordered_json;
using Use = JsonSchemas::Use;

constexpr const char* kOtherSchemas = R"({
  "Nothing": {"type": "object"},
  "Targets": {"type": "array", "items": {"type": "object", "required": ["targets", "labels"], "properties": {
    "targets": {"type": "array", "items": {"type": "string"}},
    "labels": {"type": "object", "additionalProperties": {"type": "string"}}}}}})";

template <class... Types>
void add_schemas(JsonSchemas& schemas, Use use) {
  (schemas.of<Types>(use), ...);
}

Json all_schemas() {
  JsonSchemas schemas;
  add_schemas<Session, Overview, Cursor, FleetMap, NodeList, NodeDetail, NodeSamples, GpuDetail, Ticket, IncidentList,
              IncidentDetail, StepList, TestList, FleetJobList, FleetJob, FleetPeers, LabList, SearchHits, AuditList,
              SilenceList, Refusal>(schemas, Use::answer);
  add_schemas<OrderRequest, SilenceRequest>(schemas, Use::request);
  Json json = Json::parse(kOtherSchemas);
  for (const auto& [name, schema] : schemas.named()) json[name] = Json::parse(schema);
  return json;
}

Json content_of(std::string_view schema) {
  return {{"application/json", {{"schema", {{"$ref", fmt::format("#/components/schemas/{}", schema)}}}}}};
}

Json parameters_of(const Route& route) {
  constexpr std::array kTypes{"string", "integer", "number", "boolean"};
  Json list = Json::array();
  if (const auto rest = after(route.path, "{")) {
    list.push_back({{"name", rest->substr(0, rest->find('}'))},
                    {"in", "path"},
                    {"required", true},
                    {"schema", {{"type", "string"}}}});
  }
  for (const Parameter& parameter : route.parameters) {
    Json schema{{"type", kTypes.at(static_cast<std::size_t>(parameter.type))}};
    if (!parameter.choices.empty()) schema["enum"] = parameter.choices;
    if (parameter.type == Parameter::Type::integer) schema.update({{"minimum", 0}, {"maximum", parameter.most}});
    list.push_back({{"name", parameter.name}, {"in", "query"}, {"description", parameter.meaning}, {"schema", schema}});
  }
  return list;
}

Json operation_of(const Route& route) {
  Json operation{{"operationId", route.name},
                 {"summary", route.summary},
                 {"tags", Json::array({name_of(route.role)})},
                 {"parameters", parameters_of(route)}};
  if (!route.request.empty()) operation["requestBody"] = {{"required", true}, {"content", content_of(route.request)}};
  operation["responses"] = {{"200", {{"description", "Done"}, {"content", content_of(route.answer)}}},
                            {"default", {{"description", "Refused"}, {"content", content_of("Refusal")}}}};
  return operation;
}

}  // namespace

std::string describe_api() {
  Json api{{"openapi", "3.1.0"},
           {"info",
            {{"title", "gpuward hub"},
             {"version", GPUWARD_VERSION},
             {"description",
              "Times are seconds since 1970, shares run from 0 to 1, and what is not known is null. An operation's tag "
              "is the least role that it needs. Fields, and the values of enumerations, may be added."}}},
           {"servers", Json::array({{{"url", kApiRoot}}})},
           {"security", Json::array({{{"token", Json::array()}}})}};
  for (const Route& route : all_routes())
    api["paths"][std::string(route.path)][to_lower(route.method)] = operation_of(route);
  api["components"] = {{"securitySchemes", {{"token", {{"type", "http"}, {"scheme", "bearer"}}}}},
                       {"schemas", all_schemas()}};
  return api.dump(2) + '\n';
}

}  // namespace gpuward::fleet
