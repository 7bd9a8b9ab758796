#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "base/time.h"

namespace gpuward::kubelet {

// Calls a method that takes an empty message, over a Unix socket, and gives the one message of its answer, which may
// have 16 MiB. Errors hold only the cause.
Result<std::string> call_grpc(const std::string& socket, std::string_view method, Seconds timeout);

}  // namespace gpuward::kubelet
