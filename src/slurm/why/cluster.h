#pragma once

#include <deque>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/report.h"
#include "slurm/why/values.h"

// What is known of a cluster. An empty text or number is one that the input lacks, or a limit that is not set.

namespace gpuward::why_job {

// Where a record came from, which decides between two records of one thing.
struct Origin {
  std::string place;        // "jobs.txt:41"
  bool is_row = false;      // of squeue or sinfo, which show little and cut it short
  std::int64_t latest = 0;  // the last past moment that it mentions
  std::string doubt;
};

struct Job {
  Origin origin;
  std::string id;  // as squeue writes it: "7", "7_3", "7_[4-9%2]", "7+1"
  std::string number, sluid;
  std::string family;  // the number of its array or heterogeneous job, or its own
  std::string tasks;   // of an array: "3", "4-9%2"
  Number throttle;
  std::string name, user, uid, account, qos, partitions, reservation;
  std::string state, reason, dependency, exit_code, admin_comment;
  Number priority, restarts;
  Number time_limit, time_min;  // minutes
  Number submitted, eligible, start, end, deadline;
  std::string nodes, planned_nodes, required_nodes, excluded_nodes;
  Number min_nodes, max_nodes, cpus, task_count, cpus_per_node, cpus_per_task;
  Number memory_per_node, memory_per_cpu, disk_per_node;  // MiB
  std::string tres, gres_per_node, gres_per_job, gres_per_task, gres_per_socket, features, licences;
  std::string cpus_per_gres, memory_per_gres;
  bool exclusive = false;

  [[nodiscard]] bool is_pending() const;
  [[nodiscard]] bool is_active() const;  // holds its resources
  [[nodiscard]] Number least_minutes() const { return time_min ? time_min : time_limit; }
};

struct Node {
  Origin origin;
  std::string name;
  std::string state;  // as scontrol writes it: "MIXED+DRAIN"
  std::string reason, reason_set, partitions;
  std::optional<std::string> features;
  Number cpus, cpus_used, memory, memory_used, disk;
  std::optional<Amounts> gres, gres_used;

  [[nodiscard]] bool is(std::string_view flag) const;
};

struct Partition {
  Origin origin;
  std::string state, qos, allow_accounts, deny_accounts, allow_qos, deny_qos;
  std::optional<std::string> nodes;
  Number max_time, min_nodes, max_nodes, total_nodes, max_cpus_per_node, max_memory_per_node;
  bool needs_reservation = false;
};

struct Reservation {
  std::string nodes, flags, state;
  Number start, end;
  bool whole_nodes = true;
};

struct Licence {
  Number total, used, reserved;
};

struct Limit {
  std::string key;       // as assoc_mgr prints it: "MaxTRESPU"
  std::string resource;  // empty for a count of jobs or minutes
  std::string subject;   // the user or account whose use a QOS counts
  std::int64_t value = 0;
  Number used;
};

struct Association {
  std::string account, user, partition, parent;
  std::vector<Limit> limits;
};

template <class T>
using ByName = std::map<std::string, T, std::less<>>;

struct Cluster {
  std::deque<Job> jobs;
  std::unordered_map<std::string, std::size_t> job_index;  // by id
  std::deque<Node> nodes;
  std::unordered_map<std::string, std::size_t> node_index;
  ByName<Partition> partitions;
  ByName<Reservation> reservations;
  ByName<Licence> licences;
  ByName<std::vector<Limit>> qos;
  std::vector<Association> associations;
  ByName<std::string> config;  // values in lower case

  bool reservations_seen = false;
  bool is_live = false;
  Number latest;  // the last past moment that the input mentions
  std::vector<Unchecked> gaps;

  // A record takes the place of one that is older or says less. Rows add to each other.
  void add(Job job);
  void add(Node node);
  void add(const std::string& name, Partition partition);

  [[nodiscard]] const Node* node(const std::string& name) const;
  [[nodiscard]] std::string_view setting(std::string_view key) const;
};

template <class T>
const T* find_in(const ByName<T>& map, std::string_view name) {
  const auto found = map.find(name);
  return found == map.end() ? nullptr : &found->second;
}

}  // namespace gpuward::why_job
