#pragma once

#include <optional>
#include <string_view>

// Every key that Slurm's parser accepts. It stops at any other.

namespace gpuward::slurm_conf {

// The first key of a line in one of the three files, or the later keys of a line of one kind.
enum class Scope { slurm, gres, cgroup, node, partition, record };

struct Key {
  enum class Value { text, number, flag };
  enum class Age {
    lasting,
    added,    // after the oldest known release
    ignored,  // by the newest, which logs an error
    dropped,  // the oldest takes it, and the newest stops at it
    removed,  // every known release stops at it
  };

  std::string_view name;
  Value value = Value::text;
  Age age = Age::lasting;
};

const Key* find_key(Scope scope, std::string_view name);
std::string_view nearest_key(Scope scope, std::string_view name);

std::optional<bool> parse_flag(std::string_view value);

}  // namespace gpuward::slurm_conf
