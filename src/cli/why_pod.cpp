#include "cli/why_pod.h"

#include <algorithm>
#include <memory>

#include "base/files.h"
#include "base/phrases.h"
#include "base/text.h"
#include "cli/cluster_options.h"
#include "cli/console.h"
#include "cli/settings.h"
#include "kubernetes/dump/read_cluster.h"
#include "kubernetes/why/explain.h"
#include "kubernetes/why/live.h"
#include "views/pod_wait_views.h"

namespace gpuward {
namespace {

struct PodOptions {
  std::string name;
  std::string name_space;
  std::vector<std::string> from;
  std::string timeout;
  ClusterOptions cluster;
};

using Pods = std::vector<const k8s::Pod*>;

int print_answer(const PodAnswer& answer, const CommonOptions& common, int status) {
  return print_result(common.json ? render_json(answer) : render_text(answer, stdout_style()), status);
}

int give_up(const PodOptions& options, const std::string& why, const CommonOptions& common) {
  print_error(why);
  if (!common.json) return kExitUnknown;
  const PodAnswer answer{.pod = options.name,
                         .name_space = options.name_space,
                         .main = {.summary = why},
                         .certain = false,
                         .unchecked = {{"pod", why}}};
  return print_answer(answer, common, kExitUnknown);
}

std::string names_of_pods(const Pods& pods) {
  std::vector<std::string> names;
  for (const k8s::Pod* pod : pods) names.push_back(pod->full_name());
  return some_of(names, 10);
}

// Those that the options leave, narrowed to the ones that wait, or to the default namespace, if that leaves any.
Pods pods_meant(const k8s::Cluster& cluster, std::string_view name, std::string_view name_space) {
  Pods pods;
  for (const k8s::Pod& pod : cluster.pods) {
    if ((name.empty() || pod.name == name) && (name_space.empty() || pod.name_space == name_space))
      pods.push_back(&pod);
  }
  const auto narrow = [&](const auto& keeps) {
    if (std::ranges::any_of(pods, keeps)) std::erase_if(pods, std::not_fn(keeps));
  };
  if (name.empty()) {
    narrow([](const k8s::Pod* pod) { return k8s::awaits_a_node(*pod); });
    narrow([](const k8s::Pod* pod) { return pod->phase == "Pending"; });
  } else {
    narrow([](const k8s::Pod* pod) { return pod->name_space == "default"; });
  }
  return pods;
}

std::string why_not_found(const k8s::Cluster& cluster, const PodOptions& options) {
  const std::string whole = fmt::format("save a whole dump with: {}", k8s::kDumpCommand);
  if (cluster.pods.empty()) return "the input has no pods; " + whole;
  const std::string missing = fmt::format("the input has no pod{}{}{}{}", options.name.empty() ? "" : " ", options.name,
                                          options.name_space.empty() ? "" : " in namespace ", options.name_space);
  Pods others = pods_meant(cluster, options.name, "");
  if (others.empty()) others = pods_meant(cluster, "", "");
  return fmt::format("{}, but has {}; if it is partial, {}", missing, names_of_pods(others), whole);
}

int run_saved(const PodOptions& options, const CommonOptions& common) {
  k8s::Cluster cluster;
  const std::vector<std::string> errors = k8s::read_saved(options.from, cluster);
  // A node or a pod that was lost could turn the answer into its opposite.
  if (!errors.empty()) return give_up(options, some_of(errors), common);
  const Pods pods = pods_meant(cluster, options.name, options.name_space);
  if (pods.empty()) return give_up(options, why_not_found(cluster, options), common);
  if (pods.size() > 1) return usage_error("the input holds several pods; name one of " + names_of_pods(pods));
  if (k8s::awaits_a_node(*pods.front()) && cluster.nodes.empty()) {
    return give_up(options, fmt::format("the input has no nodes; save a whole dump with: {}", k8s::kDumpCommand),
                   common);
  }
  const PodAnswer answer = k8s::explain_pod(cluster, *pods.front());
  return print_answer(answer, common, answer.exit_status());
}

int run_live(PodOptions options, const CommonOptions& common) {
  const auto config = load_config(common);
  if (!config) return usage_error(config.error().message);
  k8s::Access access = options.cluster.access(*config);
  if (!options.timeout.empty()) {
    const auto timeout = choose_timeout(options.timeout, {});
    if (!timeout) return usage_error(timeout.error().message);
    access.timeout = *timeout;
  }
  auto client = k8s::Client::open(access);
  if (!client) return give_up(options, client.error().message, common);
  if (options.name_space.empty()) options.name_space = client->credentials().name_space;
  const auto answer = k8s::explain_live(*client, options.name_space, options.name);
  if (!answer) return give_up(options, answer.error().message, common);
  return print_answer(*answer, common, answer->exit_status());
}

bool is_object_name(std::string_view name) {
  const auto is_allowed = [](char c) { return (c >= 'a' && c <= 'z') || is_digit(c) || c == '-' || c == '.'; };
  return !name.empty() && name.front() != '.' && name.front() != '-' && std::ranges::all_of(name, is_allowed);
}

// --from takes every word after it.
void take_name_from_paths(PodOptions& options) {
  if (!options.name.empty() || options.from.size() < 2) return;
  const std::string& last = options.from.back();
  if (!is_object_name(last) || contains(last, ".") || path_exists(last)) return;
  options.name = last;
  options.from.pop_back();
}

int run_pod(PodOptions options, const CommonOptions& common) {
  take_name_from_paths(options);
  if (options.name.empty() && options.from.empty()) return usage_error("give a pod's name, or a dump with --from");
  if (!options.from.empty() && options.cluster.are_given()) {
    return usage_error("--from reads no cluster, so --kubeconfig and --context do not go with it");
  }
  const std::string given = options.name;
  if (const auto parts = split(given, '/'); parts.size() == 2 && !parts[1].empty()) {
    if (parts[0] != "pod" && parts[0] != "pods") {
      if (!options.name_space.empty() && options.name_space != parts[0]) {
        return usage_error(fmt::format("'{}' is not in namespace {}", given, options.name_space));
      }
      options.name_space = parts[0];
    }
    options.name = parts[1];
  }
  if (!options.from.empty()) return run_saved(options, common);
  if (path_exists(given) && contains(given, ".") && !is_directory(given)) {
    return usage_error(fmt::format("to read the file {}, put --from before it", given));
  }
  if (!is_object_name(options.name)) return usage_error(fmt::format("'{}' is no pod's name", given));
  if (!options.name_space.empty() && !is_object_name(options.name_space)) {
    return usage_error(fmt::format("'{}' is no namespace's name", options.name_space));
  }
  return run_live(std::move(options), common);
}

}  // namespace

Command why_pod_command() {
  const auto options = std::make_shared<PodOptions>();
  return {
      .name = "pod",
      .summary = "Say why a Kubernetes pod is pending, and what would start it",
      .examples = R"(  gpuward why pod train-0 -n research           ask the cluster
  gpuward why pod train-0 --from cluster.json   a dump, in JSON or YAML
  kubectl get nodes,pods -A -o json | gpuward why pod train-0 --from -

Exit status: 0 not pending, 1 waiting helps or may, 2 someone must act, 3 unknown or unreadable input, 64 usage error.)",
      .options = options->cluster.added_to(
          {{"NAME", &options->name, "The pod; with --from, needed only if several wait"},
           {"-n,--namespace", &options->name_space, "Its namespace, if not that of the context", "NS"},
           {"--from", &options->from,
            "Read the output of kubectl get: files, folders, archives, or - for standard input", "PATH"},
           {"--timeout", &options->timeout, "Wait this long for each answer from the API server (default 15s)",
            "TIME"}}),
      .run = [options](const CommonOptions& common) { return run_pod(*options, common); },
  };
}

}  // namespace gpuward
