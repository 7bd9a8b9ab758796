#pragma once

#include <string_view>

#include "base/result.h"
#include "model/explanation.h"

namespace gpuward {

// "79", "xid:79", "Xid 79", "sxid:12028" or a finding's id. A bare number of five digits is an SXid.
Result<Explanation> explain(std::string_view query);

}  // namespace gpuward
