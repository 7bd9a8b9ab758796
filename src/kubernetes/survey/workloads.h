#pragma once

#include <string>
#include <vector>

#include "kubernetes/survey/site.h"

namespace gpuward::k8s::setup {

enum class Role { production, batch, daemon, other };

// A controller with its unfinished pods, or a pod that has none. It points into the site.
struct Workload {
  std::string kind;
  std::string name_space;
  std::string name;
  const Controller* controller = nullptr;  // if it is in the input
  std::vector<const Pod*> pods;
  const Pod* pattern = nullptr;  // its newest pod, which shows what admission adds; else its template
  Role role = Role::other;

  [[nodiscard]] std::string title() const;  // "Deployment shop/llm"
  [[nodiscard]] bool asks_for_gpus() const { return role != Role::daemon && pattern->requests.gpus() > 0; }
  [[nodiscard]] bool has_default_scheduler() const;
  [[nodiscard]] std::vector<const Pod*> waiting() const;

  // By NAMESPACE, NAMESPACE/NAME or NAMESPACE/KIND/NAME. One of its pods' names will do.
  [[nodiscard]] bool is_named(std::string_view choice) const;
};

std::vector<Workload> workloads_of(const Site& site);

// Whether a name has one of these among its words: "ml-prod" has "prod", and "product" has not.
bool has_word(std::string_view name, std::initializer_list<std::string_view> words);
bool sounds_like_production(std::string_view name);

}  // namespace gpuward::k8s::setup
