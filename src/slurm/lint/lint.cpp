#include "slurm/lint/lint.h"

#include <algorithm>
#include <map>

#include "base/host_list.h"
#include "base/lists.h"
#include "base/text.h"
#include "slurm/lint/checks.h"

namespace gpuward::slurm_conf {
namespace {

constexpr std::size_t kMostDevicesJudged = 1'000'000;
constexpr std::size_t kMostGresTypes = 256;

// Nodes with one NodeName line in slurm.conf, and the same NodeName lines in gres.conf.
struct Group {
  const Entry* entry = nullptr;
  std::vector<const ConfLine*> lines;
  std::vector<std::string> names;
  bool has_machine = false;
  LintLog log;
};

std::vector<std::vector<const ConfLine*>> lines_by_node(const ConfFile& gres, Roster& roster, LintLog& log) {
  std::vector<std::vector<const ConfLine*>> lines(roster.nodes().size());
  for (const ConfLine& line : gres.lines) {
    if (!line.opens_with("NodeName")) continue;
    const auto names = roster.expand(line.settings.front().value);
    if (!names) {
      log.warn("slurm-node-list", line, names.error().message + ", so the record applies to no node",
               "Write it as in NodeName=gpu[01-04,07].");
      continue;
    }
    if (!line.value("Name") && !line.value("AutoDetect"))
      log.warn("slurm-gres-record", line, "Slurm ignores a record without Name", write_line(line.with("Name", "gpu")));
    for (const std::string& name : *names) {
      if (const auto node = roster.find(name); node && (lines[*node].empty() || lines[*node].back() != &line))
        lines[*node].push_back(&line);
    }
  }
  return lines;
}

std::vector<Group> group_nodes(const ClusterView& cluster, Roster& roster, const LintOptions& options, LintLog& log) {
  const auto lines = lines_by_node(cluster.conf.gres, roster, log);
  std::vector<Group> groups;
  std::map<std::tuple<const Entry*, bool, std::vector<const ConfLine*>>, std::size_t> positions;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const auto& [name, entry] = roster.nodes()[i];
    if (!options.node.empty() && name != options.node) continue;
    const bool has_machine = name == options.machine_node;
    const auto [position, is_new] = positions.try_emplace({entry, has_machine, lines[i]}, groups.size());
    if (is_new) groups.push_back({entry, lines[i], {}, has_machine});
    groups[position->second].names.push_back(name);
  }
  if (!options.machine.is_known()) {
    if (cluster.has_gpus) log.skip("hardware", "run lint on the node, or give --devices or --hardware");
  } else if (options.machine_node.empty()) {
    std::set<Text> kinds;
    for (const Group& group : groups) {
      if (promises_gpus(*group.entry)) kinds.insert(group.entry->value("Gres"));
    }
    if (kinds.size() > 1) log.skip("hardware", "the GPU nodes differ; say with --node which one it is");
    for (Group& group : groups)
      group.has_machine = kinds.empty() ? groups.size() == 1 : kinds.size() == 1 && promises_gpus(*group.entry);
  }
  return groups;
}

// A gres.conf without NodeName lines is often one node's own. If it fits some nodes, the others may have theirs.
void merge_groups(std::vector<Group> groups, bool may_be_local, LintLog& log) {
  const auto fits = [](const Group& group) { return group.log.count(Severity::critical) == 0; };
  const bool some_fit = std::ranges::any_of(groups, [&](const Group& g) { return promises_gpus(*g.entry) && fits(g); });
  const bool some_have_gpus = std::ranges::any_of(groups, [](const Group& g) { return promises_gpus(*g.entry); });
  std::vector<std::string> others;
  for (Group& group : groups) {
    const bool is_foreign = promises_gpus(*group.entry) ? some_fit && !fits(group)
                                                        : some_have_gpus && group.log.count(Severity::warning) > 0;
    if (may_be_local && is_foreign && !group.has_machine) {
      append(others, std::move(group.names));
    } else {
      log.merge(std::move(group.log), group.names);
    }
  }
  if (!others.empty())
    log.skip(some_hosts(others),
             "gres.conf does not fit them, and is taken to be other nodes' own; judge them by it with --node");
}

Result<void> check_nodes(const ClusterView& cluster, const LintOptions& options, LintLog& log) {
  Roster roster = check_roster(cluster, options.node, log);
  std::vector<Group> groups = group_nodes(cluster, roster, options, log);
  if (roster.is_exhausted())
    return fail("{}: it defines more than {} nodes, or its lists hold more than {} names", cluster.conf.slurm.path,
                kMostHosts, Roster::kMostNames);
  check_defaults(cluster, roster, log);
  std::vector<const ConfLine*> common;
  for (const ConfLine& line : cluster.conf.gres.lines) {
    if (!line.opens_with("NodeName")) common.push_back(&line);
  }
  const Machine unknown;
  std::size_t devices = 0;
  for (Group& group : groups) {
    std::vector<const ConfLine*> lines = common;
    append(lines, group.lines);
    if (lines.size() > kMostDevices)
      return fail("{}: it has more than {} records for {}", cluster.conf.gres.path, kMostDevices, group.names.front());
    const NodeView node{cluster,
                        *group.entry,
                        parse_gres_items(group.entry->value("Gres").value_or("")),
                        gres_from(lines),
                        group.has_machine ? options.machine : unknown,
                        group.has_machine || !cluster.has_gpus};
    for (const GresRecord& record : node.gres.records) devices += 1 + record.files.size();
    if (devices > kMostDevicesJudged)
      return fail("{}: it has more than {} devices to judge; choose a node with --node", cluster.conf.gres.path,
                  kMostDevicesJudged);
    LintLog own;
    check_size(node, own);
    check_items(node, own);
    log.merge(std::move(own), group.names);
    check_counts(node, group.log);
  }
  const bool may_be_local = common.size() == cluster.conf.gres.lines.size() &&
                            std::ranges::any_of(common, [](const ConfLine* line) { return line->opens_with("Name"); });
  merge_groups(std::move(groups), may_be_local, log);
  return {};
}

}  // namespace

Result<Configuration> read_configuration(const std::string& slurm_conf_path, const std::string& root,
                                         const FileLoader& load) {
  auto slurm = read_conf(slurm_conf_path, root, load);
  if (!slurm) return fail(slurm.error());
  if (!slurm->exists) return fail("{}: there is no such file", slurm_conf_path);
  if (slurm->lines.empty() && slurm->faults.empty()) return fail("{}: the file holds no settings", slurm_conf_path);
  auto gres = read_conf(beside(slurm_conf_path, "gres.conf"), root, load);
  if (!gres) return fail(gres.error());
  auto cgroup = read_conf(beside(slurm_conf_path, "cgroup.conf"), root, load);
  if (!cgroup) return fail(cgroup.error());
  return Configuration{std::move(*slurm), std::move(*gres), std::move(*cgroup)};
}

bool ClusterView::may_serve_more() const {
  return is_fragment || !conf.slurm.list("JobSubmitPlugins").empty() || !conf.slurm.list("CliFilterPlugins").empty() ||
         conf.slurm.value("MaxNodeCount").has_value();
}

ClusterView view_of(const Configuration& conf, Release release) {
  ClusterView cluster{conf, release, entries_of(conf.slurm, "NodeName"), entries_of(conf.slurm, "PartitionName")};
  for (const std::string& type : conf.slurm.list("GresTypes")) {
    if (cluster.gres_types.size() < kMostGresTypes) add_once(cluster.gres_types, type);
  }
  cluster.has_gpus = std::ranges::any_of(cluster.nodes, promises_gpus);
  cluster.is_fragment =
      !conf.slurm.value("ClusterName") && !conf.slurm.value("SlurmctldHost") && !conf.slurm.value("ControlMachine");
  return cluster;
}

Text node_name_of_host(const ConfFile& slurm, std::string_view host) {
  for (const std::string_view name : {host, host.substr(0, host.find('.'))}) {
    for (const Entry& entry : entries_of(slurm, "NodeName")) {
      const Text aliases = entry.line->value("NodeHostname");
      if (!host_list_holds(aliases.value_or(entry.name()), name)) continue;
      if (!aliases) return std::string(name);
      const auto hosts = expand_host_list(*aliases).value_or(std::vector<std::string>{});
      const auto nodes = expand_host_list(entry.name()).value_or(std::vector<std::string>{});
      const auto position = std::ranges::find(hosts, name) - hosts.begin();
      if (position < std::ssize(nodes)) return nodes[position];
    }
  }
  return std::nullopt;
}

Result<NodeReport> lint_configuration(const Configuration& conf, const LintOptions& options) {
  const ClusterView cluster = view_of(conf, options.release);
  LintLog log;
  const bool is_whole = check_syntax(cluster, log);
  if (std::ranges::none_of(conf.slurm.faults, [](const FileFault& f) { return f.kind == FileFault::Kind::include; })) {
    check_values(cluster, log);
    check_settings(cluster, log);
  }
  if (!is_whole) {
    log.skip("nodes", "the files must parse first");
  } else if (const auto checked = check_nodes(cluster, options, log); !checked) {
    return fail(checked.error());
  }
  if (options.release < kOldestKnown || options.release > kNewestKnown) {
    log.skip("Slurm " + release_name(options.release),
             fmt::format("the rules are those of {} to {}", release_name(kOldestKnown), release_name(kNewestKnown)));
  }
  NodeReport report = log.report(conf.slurm.path);
  if (!options.node.empty()) report.host = options.node;
  return report;
}

}  // namespace gpuward::slurm_conf
