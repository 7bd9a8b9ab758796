#pragma once

#include <functional>
#include <string>
#include <vector>

#include "nvml/entry.h"

// One GPU's MIG profiles and instances. It shares no table with the product.

namespace stand_in {

struct MigProfile {
  unsigned kind;
  unsigned id;
  unsigned slices;
  unsigned size;
  unsigned most;
  std::vector<unsigned> starts;
  std::string name;
};

struct MigPart {
  unsigned id;
  unsigned kind;  // which is its profile's id too
  unsigned serial;
};

struct MigInstance {
  unsigned id;
  MigProfile profile;
  unsigned start;
  std::vector<MigPart> parts;
};

struct MigState {
  bool mode = false;
  bool pending = false;
  std::vector<MigInstance> instances;
  unsigned last_serial = 0;  // of its devices' UUIDs

  [[nodiscard]] bool has_room(const MigProfile& profile, unsigned start) const;
  MigInstance* find(unsigned id);
};

std::vector<MigProfile> mig_profiles(unsigned gpu);

// Of a kind of compute instance in such a GPU instance; 0 if it has none of that kind.
unsigned part_slices(const MigProfile& profile, unsigned kind);

MigState read_mig(unsigned gpu);

// Counts the call, fails it if the scenario says so, and otherwise stores what `change` makes of the state.
Status change_mig(const char* call, unsigned gpu, const std::function<Status(MigState&)>& change);

}  // namespace stand_in
