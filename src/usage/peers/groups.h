#pragma once

#include <string>
#include <vector>

#include "usage/peers/profile.h"

// Which GPUs may be compared.

namespace gpuward::peers {

// With fewer, one odd peer moves the median.
constexpr std::size_t kFewestPeers = 3;

// The same for every spelling of a model.
std::string model_key(const Text& model);

// One model in one job, or in none that is known.
std::vector<Members> group_by_job(const Members& all);

// Parts one of those groups. Where no job is known, like use of memory stands in for it.
std::vector<Members> group_by_work(const Members& in_job);

// Parts a group by how busy its members are, which sets uneven ranks and pipeline stages apart.
std::vector<Members> group_by_load(const Members& group);

std::vector<Members> group_by_node(const Members& group);

// What only one of them has a reading for is taken to be alike.
bool is_like_load(const PeerSample& a, const PeerSample& b);
bool is_like_memory(const PeerSample& a, const PeerSample& b);

}  // namespace gpuward::peers
