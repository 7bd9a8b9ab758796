#pragma once

#include <span>

#include "tenancy/ruling.h"

// What a group may use besides its GPUs.

namespace gpuward::lab {

// Whoever can write to such a folder, or read it, is root or soon can be. `guarded` names more of them.
Ruling<void> check_folder_is_harmless(const std::string& path, std::span<const std::string> guarded);

void allow(Allowance& allowance, const Allowance& more);
Ruling<void> disallow(Group& group, const Allowance& less);

// What an administrator may not expect of a change that has been made: a wider rule that outweighs it, or a part that
// another group has too.
std::vector<std::string> surprises_in(const Allowance& added, const Group& group, const Lab& lab);
std::vector<std::string> still_allowed(const Group& group, const Allowance& removed);

// `resolved` is where the mount's source really is.
Ruling<void> admit_folder(const Group& group, const FolderMount& mount, std::string_view resolved);

Ruling<void> admit_port(const Group& group, std::int64_t port);

}  // namespace gpuward::lab
