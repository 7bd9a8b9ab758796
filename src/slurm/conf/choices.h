#pragma once

#include <span>
#include <string>
#include <string_view>

#include "slurm/conf/keys.h"

// The keys whose value is one of some words, or a list of them.

namespace gpuward::slurm_conf {

struct Choices {
  enum class Kind {
    fixed,    // alike in all known releases
    growing,  // known for the oldest and the newest; one between them may have had more
    plugin,   // a site can add its own
  };

  Scope scope;
  std::string_view key;
  Kind kind;
  std::string_view words;      // of the oldest and the newest release together; "x*" is anything that starts with x
  std::string_view prefix;     // of a plugin's name
  std::string_view withdrawn;  // plugins that no known release loads here

  [[nodiscard]] bool has(std::string_view item) const;
  [[nodiscard]] bool is_withdrawn(std::string_view item) const;
  [[nodiscard]] std::string nearest_to(std::string_view item) const;

  // Whether it is one letter away from a plugin of Slurm's, and so no name that a site would choose.
  [[nodiscard]] bool is_misspelt(std::string_view item) const;
};

std::span<const Choices> all_choices();
const Choices* find_choices(Scope scope, std::string_view key);

}  // namespace gpuward::slurm_conf
