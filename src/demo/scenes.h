#pragma once

#include "demo/cluster.h"

// What can happen to the simulated hardware. A scene changes readings and writes log lines, and nothing more.

namespace gpuward::demo {

struct Target {
  Cluster& cluster;
  std::size_t node = 0;
  std::size_t gpu = 0;

  [[nodiscard]] Hardware& hardware() const { return cluster.node(node).hardware; }
  [[nodiscard]] Board& board() const { return hardware().boards.at(gpu); }
};

using Scene = void (*)(const Target&);

namespace scene {

void fall_off_the_bus(const Target& target);
void double_bit_error(const Target& target);
void fail_to_remap(const Target& target);
void program_faults(const Target& target);
void correct_some_errors(const Target& target);
void correct_more_errors(const Target& target);
void spoil_nvlink(const Target& target);
void mend_nvlink(const Target& target);
void overheat(const Target& target);
void cool_down(const Target& target);
void draw_more_power(const Target& target);
void upgrade_driver_alone(const Target& target);
void roll_driver_back(const Target& target);
void turn_persistence_off(const Target& target);
void keep_old_driver(const Target& target);
void keep_old_vbios(const Target& target);
void show_fewer_nvlinks(const Target& target);
void break_jobs(const Target& target);
void cut_off(const Target& target);
void swap_with_next_node(const Target& target);
void train_on_four_nodes(const Target& target);
void train_on_two_nodes(const Target& target);
void ask_for_test(const Target& target);

}  // namespace scene
}  // namespace gpuward::demo
