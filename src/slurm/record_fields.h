#pragma once

#include "slurm/records.h"

// For records.cpp, which finds where a record ends.

namespace gpuward {

constexpr std::size_t kLongestUserText = 1100;  // slurmctld takes 1,024 bytes of a name or a comment

// The length of the "Key" in a "Key=" at the front of `text`, or 0.
std::size_t key_length(std::string_view text);

// Where "UserId=name(uid) GroupId=" begins, which is what follows a job's name.
std::size_t find_job_owner(std::string_view text, std::size_t from = 0);

// Fills the fields and the doubt from the kind and the text.
void split_fields(SlurmRecord& record);

}  // namespace gpuward
