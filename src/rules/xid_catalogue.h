#pragma once

#include <span>
#include <string_view>

#include "rules/handling.h"

namespace gpuward {

struct XidEntry {
  // The immediate action in NVIDIA's Xid catalogue.
  enum class Advice {
    none_given,
    ignore,
    restart_app,
    reset_gpu,
    reboot,
    check_hardware,
    update,
    contact_support,
    depends
  };

  int code;
  std::string_view name;
  Advice advice;
  Handling handling;
};
constexpr auto names_of(XidEntry::Advice /*unused*/) {
  return std::to_array<std::string_view>({"none given", "ignore", "restart the application", "reset the GPU", "reboot",
                                          "check seating and cables", "update the driver or firmware",
                                          "contact support", "depends on the details and on other Xids"});
}

std::span<const XidEntry> xid_catalogue();
const XidEntry* find_xid(int code);

}  // namespace gpuward
