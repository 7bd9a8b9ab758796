#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "model/event.h"
#include "model/host.h"

namespace gpuward {

struct Span {
  double first = 0;
  double last = 0;
};

inline void widen(std::optional<Span>& span, double value) {
  span = span ? Span{std::min(span->first, value), std::max(span->last, value)} : Span{value, value};
}

// What one log says about one boot of one host.
struct BootLog {
  // What the source knows for certain. Where it knows nothing, the rules work it out from the clocks.
  enum class Standing { unknown, current, earlier };
  enum class WallClock { local, local_without_year, utc };

  struct Identity {
    Text uuid;
    Text serial;
  };

  std::string file;
  std::size_t section = 0;  // a bug report holds several logs
  std::size_t first_line = 0;
  Standing standing = Standing::unknown;
  Text boot_id;
  bool opens_with_boot = false;     // its first line marks a start-up
  bool is_fabric_managers = false;  // one run of Fabric Manager, from its own log
  bool is_syslog = false;           // its format can span reboots
  bool is_kernel_log = false;       // it has lines from the kernel

  WallClock wall_clock = WallClock::local;
  Number utc_offset;  // seconds, where the stamps state it
  std::optional<Span> wall;
  std::optional<Span> uptime;
  Decimal boot_wall;  // wall minus uptime, on the first line that has both

  EventLog log;
  Text driver_version;  // of the kernel module
  Text client_version;  // of a library that it refused
  std::map<PciAddress, Identity> gpus;
  std::set<PciAddress> switches;
  FabricManager fabric_manager;
};

}  // namespace gpuward
