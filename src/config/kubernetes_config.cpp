#include "config/kubernetes_config.h"

#include "config/section.h"

namespace gpuward {

KubernetesConfig read_kubernetes_config(Section& top) {
  KubernetesConfig config;
  top.table("kubernetes", [&](Section& section) {
    config.kubeconfig = section.text("kubeconfig");
    config.context = section.text("context");
    config.node = section.text("node");
    update(config.name_space, section.text("namespace"));
    config.pool_label = section.text("pool_label");
    update(config.evicts, section.flag("evict"));
    update(config.evict_after, section.duration("evict_after", Seconds(0), Seconds(365 * 86400)));
    update(config.only_gpu_pods, section.flag("only_gpu_pods"));
    update(config.pod_resources, section.text("pod_resources"));
    update(config.reboot_sentinel, section.text("reboot_sentinel"));
  });
  return config;
}

}  // namespace gpuward
