#include <algorithm>

#include "kubernetes/dump/fields.h"

namespace gpuward::k8s {

PriorityClass read_priority_class(Value object, Fields& fields) {
  return {.name = fields.text(object["metadata"]["name"]),
          .value = fields.integer(object["value"]).value_or(0),
          .is_default = object["globalDefault"].is_true(),
          .never_preempts = object["preemptionPolicy"].text() == "Never"};
}

DisruptionBudget read_budget(Value object, Fields& fields) {
  return {.name = fields.text(object["metadata"]["name"]),
          .name_space = fields.text(object["metadata"]["namespace"], "default"),
          .pods = fields.label_selector(object["spec"]["selector"]),
          .disruptions_allowed = fields.integer(object["status"]["disruptionsAllowed"]).value_or(0)};
}

// Of the core group, or of events.k8s.io.
void read_event(Value object, Fields& fields, Cluster& cluster) {
  const Value subject = object[object["regarding"] ? "regarding" : "involvedObject"];
  if (object["type"].text() != "Warning" || subject["kind"].text() != "Pod") return;
  const std::string_view time =
      std::max({object["lastTimestamp"].text(), object["eventTime"].text(), object["series"]["lastObservedTime"].text(),
                object["metadata"]["creationTimestamp"].text()});
  PodWarning& latest = cluster.warnings[{fields.text(subject["namespace"], "default"), fields.text(subject["name"])}];
  if (time < latest.time) return;
  latest = {fields.text(object["reason"]), fields.text(object[object["note"] ? "note" : "message"]),
            cluster.texts.shared(time)};
}

}  // namespace gpuward::k8s
