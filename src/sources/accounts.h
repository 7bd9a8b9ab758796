#pragma once

#include "model/lab.h"

// The name service, which can block.

namespace gpuward::lab {

std::optional<Caller> caller_with_uid(std::int64_t uid);

// An account, or a Unix group as "%name".
std::optional<Member> member_named(const std::string& name);

}  // namespace gpuward::lab
