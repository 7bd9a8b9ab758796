#include "demo/scenes.h"

#include <utility>

namespace gpuward::demo::scene {

void fall_off_the_bus(const Target& target) {
  Board& board = target.board();
  board.gpu.trouble = GpuTrouble::lost;
  board.has_crashed_its_job = true;
  target.hardware().log_xid(target.gpu, 79, "GPU has fallen off the bus.");
  target.hardware().log(fmt::format("GPU {}: GPU has fallen off the bus.", board.gpu.pci->text()));
}

void double_bit_error(const Target& target) {
  target.board().has_crashed_its_job = true;
  Gpu& gpu = target.board().gpu;
  ++*gpu.uncorrected_volatile;
  ++*gpu.uncorrected_aggregate;
  ++*gpu.rows_remapped_uncorrected;
  gpu.remap_pending = true;
  gpu.recovery = Recovery::drain_and_reset;
  target.hardware().log_xid(target.gpu, 48,
                            "An uncorrectable double bit error (DBE) has been detected on GPU in the framebuffer at "
                            "partition 4, subpartition 1.");
  target.hardware().log_xid(target.gpu, 63, "Row Remapper: New row marked for remapping, reset gpu to activate.");
}

void fail_to_remap(const Target& target) {
  Board& board = target.board();
  board.has_bad_memory = board.has_crashed_its_job = true;
  board.gpu.rows_remapped_uncorrected = 8;
  board.gpu.remap_failed = true;
  target.hardware().log_xid(target.gpu, 64,
                            "Row Remapper Error: (0x00000002eebc4100) - All reserved rows for bank are remapped");
}

void program_faults(const Target& target) {
  target.board().has_crashed_its_job = true;
  target.hardware().log_xid(target.gpu, 31,
                            "Ch 00000008, intr 00000000. MMU Fault: ENGINE GRAPHICS GPC1 GPCCLIENT_T1_3 faulted @ "
                            "0x7f60_4f200000. Fault is of type FAULT_PDE ACCESS_TYPE_VIRT_READ");
}

void correct_some_errors(const Target& target) {
  target.board().corrected_errors_per_day = 12;
}

void correct_more_errors(const Target& target) {
  target.board().corrected_errors_per_day = 90;
  target.board().gpu.rows_remapped_corrected = 3;
}

void spoil_nvlink(const Target& target) {
  target.board().nvlink_errors_per_minute = 400;
}

void mend_nvlink(const Target& target) {
  target.board().nvlink_errors_per_minute = 0;
}

void overheat(const Target& target) {
  target.board().is_overheating = true;
}

void cool_down(const Target& target) {
  target.board().is_overheating = false;
}

void draw_more_power(const Target& target) {
  target.board().power_factor = 1.3;
}

void upgrade_driver_alone(const Target& target) {
  target.cluster.cancel_jobs_on(target.node);
  target.hardware().driver = "580.65.06";
}

void roll_driver_back(const Target& target) {
  target.hardware().driver = target.hardware().fabric_manager;
}

void turn_persistence_off(const Target& target) {
  for (Board& board : target.hardware().boards) board.gpu.persistence = false;
}

void keep_old_driver(const Target& target) {
  target.hardware().driver = target.hardware().fabric_manager = "550.54.15";
}

void keep_old_vbios(const Target& target) {
  for (Board& board : target.hardware().boards) board.gpu.vbios = "96.00.61.00.01";
}

void show_fewer_nvlinks(const Target& target) {
  for (Board& board : target.hardware().boards) board.gpu.nvlinks.resize(12);
}

void break_jobs(const Target& target) {
  target.hardware().breaks_jobs = true;
  target.cluster.cancel_jobs_on(target.node);
}

void cut_off(const Target& target) {
  target.cluster.cancel_jobs_on(target.node);
  target.cluster.node(target.node).is_cut_off = true;
}

// The two boards are in the same slot, so each keeps its index and address.
void swap_with_next_node(const Target& target) {
  const Target next{target.cluster, target.node + 1, target.gpu};
  for (const Target& each : {target, next}) {
    each.cluster.cancel_jobs_on(each.node);
    each.hardware().reboot();
  }
  std::swap(target.board(), next.board());
  std::swap(target.board().gpu.telemetry, next.board().gpu.telemetry);  // the driver's counters stay with the slot
}

void train_on_four_nodes(const Target& target) {
  target.cluster.force_job(kJobKinds[0], target.node, 8 * kHour);
}

void train_on_two_nodes(const Target& target) {
  target.cluster.force_job(kJobKinds[1], target.node, 8 * kHour);
}

void ask_for_test(const Target& target) {
  target.cluster.obey(target.node, {.kind = OrderKind::test, .level = 2, .reason = "for the ticket", .by = "ada"});
}

}  // namespace gpuward::demo::scene
