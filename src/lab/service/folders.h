#pragma once

#include "lab/service/call.h"

// Docker follows the path of a bind mount anew at each start and copy, as root, and a member can put a link in its way
// between any check and that use. So it is never given that path. The folder is opened here, link by link, and mounted
// at a place that only root can change: its pin.

namespace gpuward::lab {

constexpr const char* kFolderOfPins = "/run/gpuward-folders";
std::string pin_of(const Claim& claim, std::size_t folder);

// Refuses a folder that is not the group's to use, as the daemon sees the file system. Pins them unless it is a dry
// run.
Ruling<void> pin_folders(Call& call, const Group& group, const Claim& claim);
void unpin_folders(Call& call, const Claim& claim);

// The same check with no pin, which an adopted container cannot be given. Gives the first folder whose path someone
// other than root could change.
Ruling<Text> check_folders(Call& call, const Group& group, const std::vector<FolderMount>& folders);

// The service's own and Docker's, which no group may have.
std::vector<std::string> guarded_folders(const Call& call, const std::string& dockers_data);

}  // namespace gpuward::lab
