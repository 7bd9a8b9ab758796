#pragma once

#include <string>
#include <vector>

#include "kubernetes/client.h"
#include "kubernetes/survey/site.h"

namespace gpuward::k8s::setup {

constexpr std::string_view kDumpKinds =
    "nodes,pods,deployments,statefulsets,daemonsets,jobs,cronjobs,priorityclasses,pdb,pv -A";

Site read_saved_site(const std::vector<std::string>& paths);

// What scheduling depends on, and the device plugin's configuration. A kind that is refused costs only itself.
Site read_live_site(Client& client);

// What only a plan needs: the ConfigMap that an earlier one made.
void add_own_config(Client& client, Site& site);

// What only lint needs: the vGPU licence, and Run:ai's settings and role bindings.
void add_licences(Client& client, Site& site);
void add_runai(Client& client, Site& site);

}  // namespace gpuward::k8s::setup
