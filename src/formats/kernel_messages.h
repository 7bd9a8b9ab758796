#pragma once

#include <optional>
#include <string_view>
#include <utility>

#include "model/boot_log.h"

namespace gpuward {

// Reads what one host's kernel says about GPUs. Some messages run over several lines, so it keeps a little state.
class KernelMessages {
 public:
  // Notes versions and identities in `boot`, and returns the fault or driver load that the message reports, if any.
  std::optional<Occurrence> read(std::string_view message, BootLog& boot);

  // Whether an Xid or SXid line was cut off or damaged since the last call.
  bool take_damage() { return std::exchange(damaged_, false); }

 private:
  std::optional<Occurrence> read_driver_message(std::string_view text, BootLog& boot);
  std::optional<Occurrence> read_switch_message(std::string_view text);
  void read_identity(std::string_view text, BootLog& boot);

  std::optional<PciAddress> last_named_;  // the serial number follows the UUID, and has no address of its own
  std::optional<PciAddress> being_probed_;
  std::optional<Signature> last_sxid_;
  bool awaits_client_version_ = false;
  bool damaged_ = false;
};

// Whether text with no timestamp in front is a message of the NVIDIA driver or of PCIe error reporting, and from where.
std::optional<std::string_view> find_kernel_message(std::string_view text);

}  // namespace gpuward
