#pragma once

#include "lab/service/call.h"

namespace gpuward::lab {

Ruling<void> show_status(Call& call);
Ruling<void> show_groups(Call& call);
Ruling<void> show_containers(Call& call);
Ruling<void> show_desktop(Call& call);

Ruling<void> add_group(Call& call);
Ruling<void> set_group(Call& call);
Ruling<void> remove_group(Call& call);
Ruling<void> add_members(Call& call);
Ruling<void> remove_members(Call& call);
Ruling<void> change_allowance(Call& call);

Ruling<void> grant_gpus(Call& call);
Ruling<void> revoke_gpus(Call& call);

Ruling<void> create_container(Call& call);
Ruling<void> adopt_container(Call& call);
Ruling<void> remove_containers(Call& call);
Ruling<void> start_containers(Call& call);
Ruling<void> stop_containers(Call& call);
Ruling<void> restart_containers(Call& call);

Ruling<void> attach_to_container(Call& call);
Ruling<void> exec_in_container(Call& call);
Ruling<void> relay_logs(Call& call);

Ruling<void> copy_in(Call& call);
Ruling<void> copy_out(Call& call);

}  // namespace gpuward::lab
