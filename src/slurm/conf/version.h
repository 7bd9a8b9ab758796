#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gpuward::slurm_conf {

// A release as one number: 24.11.5 is 2411.
using Release = int;

// The rules were measured on these two and on 24.11.
constexpr Release kOldestKnown = 2205;
constexpr Release kNewestKnown = 2605;

// The first release in which a rule holds.
constexpr Release kCreatesOutputFolders = 2302;
constexpr Release kListsNodeCounts = 2302;  // --nodes=1,2,4
constexpr Release kConsTresDefault = 2311;  // and select/cons_res is gone
constexpr Release kCoresMustBeSockets = 2411;
constexpr Release kDetectsWithoutNvml = 2411;
constexpr Release kDetectsAnyVendor = 2605;

// "24.11", "24.11.5", "slurm-wlm 22.05.8"
std::optional<Release> parse_release(std::string_view text);

std::string release_name(Release release);

std::optional<Release> installed_release();

}  // namespace gpuward::slurm_conf
