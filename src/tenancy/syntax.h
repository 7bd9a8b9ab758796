#pragma once

#include "tenancy/ruling.h"

// The values of options, in Docker's own notation where it has one.

namespace gpuward::lab {

constexpr std::string_view kUsualDetachKeys = "ctrl-p,ctrl-q";

Ruling<void> check_group_name(std::string_view name);
Ruling<void> check_container_name(std::string_view name);
Ruling<void> check_account_name(std::string_view name);

// Without ".", ".." or doubled slashes. Links are not followed.
std::string normal_path(std::string_view absolute);
bool is_within(std::string_view path, std::string_view folder);

Ruling<FolderRule> parse_folder_rule(std::string_view text);   // "/data/sets:ro"
Ruling<PortRange> parse_port_range(std::string_view text);     // "8888", "5900-5919"
Ruling<Mount> parse_volume(std::string_view text);             // "/data:/work:ro", "cache:/cache"
Ruling<PublishedPort> parse_port(std::string_view text);       // "127.0.0.1:8888:8888/tcp", "6006"
Ruling<std::int64_t> parse_bytes(std::string_view text);       // "32g", "512MiB"
Ruling<std::string> parse_detach_keys(std::string_view text);  // "ctrl-p,ctrl-q", as the bytes that a terminal sends
Ruling<void> check_resolution(std::string_view text);

std::string text_of(const FolderRule& rule);
std::string text_of(const PortRange& range);

}  // namespace gpuward::lab
