#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/evidence.h"
#include "model/gpu.h"

namespace gpuward {

// When a line was logged, on whichever clocks its format carries.
struct Moment {
  Decimal uptime;  // seconds since boot
  Decimal wall;    // seconds since 1970, as written
  std::uint64_t line = 0;
};

// How long after `from` came `to`, if the two share a clock.
Decimal seconds_between(const Moment& from, const Moment& to);

// By a shared clock, else by position in the file.
bool comes_before(const Moment& a, const Moment& b);

// NVIDIA treats Xids as one burst until three minutes pass without one.
constexpr double kBurstGapSeconds = 180;

enum class EventKind {
  xid,
  sxid,
  off_bus,           // said without an Xid
  off_bus_at_probe,  // the same, while the driver was loading
  init_failed,
  probe_failed,  // for some device that the line does not name
  no_gpu_initialised,
  removed_in_use,
  power_cable,
  api_mismatch,
  pcie_error,
  pcie_unrecovered,
  driver_loaded,
};

// The word by which a line grades itself.
enum class Grade { unstated, corrected, non_fatal, fatal };

// Everything about a line that can change how it is judged. Lines with equal signatures are repeats.
struct Signature {
  EventKind kind = EventKind::xid;
  int code = 0;
  std::optional<PciAddress> device;
  Grade grade = Grade::unstated;
  bool is_detail = false;                 // one of the lines that trail an SXid
  bool names_nvidia = false;              // a PCIe error logged for a device that the NVIDIA driver holds
  bool asks_for_reset = false;            // "RST: Yes" or "D-RST: Yes"
  std::optional<Recovery> recovery_from;  // Xid 154
  std::optional<Recovery> recovery_to;
  std::optional<std::array<std::uint32_t, 7>> registers;  // Xid 74; for 144-150, intrInfo and errorStatus

  auto operator<=>(const Signature&) const = default;

  // "xid:79", "sxid:12028", or nothing for a line without a code.
  [[nodiscard]] Text code_name() const;
};

// One line, as a parser hands it over. The views live as long as the line.
struct Occurrence {
  Signature signature;
  Moment at;
  std::uint64_t count = 1;
  Number pid;
  std::string_view program;
  std::string_view site;  // "GPC 1, TPC 2" of an SM exception
  std::string_view file;
  std::string_view text;
};

// A run of repeats with no burst-sized gap in it.
struct Event {
  struct Process {
    std::int64_t pid = 0;
    std::string program;
    Moment first_seen;
  };

  Signature signature;
  Moment first;
  Moment last;
  std::uint64_t count = 0;
  Evidence evidence;               // the first line
  std::vector<Process> processes;  // the first few
  std::vector<std::string> sites;  // the first two: enough to tell one place from many
};

// Folds any number of lines into a bounded number of events.
class EventLog {
 public:
  static constexpr std::size_t kMostEvents = 8192;

  // False when the log is full and the line is of a new kind.
  bool add(const Occurrence& line);

  // Takes in events from another record of the same period. What both hold is counted once.
  void merge(const EventLog& other);

  void shift_years(int years);
  void erase_if(const std::function<bool(const Event&)>& is_unwanted);

  [[nodiscard]] const std::vector<Event>& events() const { return events_; }

 private:
  Event* event_for(const Signature& signature, const Moment& first, const Moment& last);

  std::vector<Event> events_;
  std::map<Signature, std::vector<std::size_t>> runs_;
};

}  // namespace gpuward
