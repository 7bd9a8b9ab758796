#pragma once

#include "lab/client/client.h"

// The host's side of a copy is read and written here, by the caller's own process and so with the caller's own rights.
// A path of "-" is a tar archive on the standard stream.

namespace gpuward::lab {

Result<Answer> copy_to_container(const std::string& state_dir, Request request, std::string source,
                                 const Client::OnProgress& on_progress);
Result<Answer> copy_from_container(const std::string& state_dir, const Request& request, const std::string& destination,
                                   const Client::OnProgress& on_progress);

}  // namespace gpuward::lab
