# promtool test rules alerts_test.yml
rule_files: [alerts.yml]
tests:
  - name: a finding alerts while it is open, and a note never does
    interval: 1m
    input_series:
      - series: 'gpuward_finding{instance="a", id="gpu-off-bus", severity="critical", action="reboot", pci="0000:18:00.0"}'
        values: _ 1 1 stale
      - series: 'gpuward_finding{instance="a", id="site-check", severity="warning", action="watch", subject="disk /"}'
        values: 1x5
      - series: 'gpuward_finding{instance="a", id="persistence-off", severity="info", action="fix-config"}'
        values: 1x5
    alert_rule_test:
      - eval_time: 2m
        alertname: GpuNodeNeedsDrain
        exp_alerts:
          - exp_labels: {instance: a, id: gpu-off-bus, severity: critical, action: reboot, pci: "0000:18:00.0"}
            exp_annotations:
              summary: "a: gpu-off-bus 0000:18:00.0"
              description: The action is reboot. Run gpuward check on the node for the evidence and the fix.
      - {eval_time: 4m, alertname: GpuNodeNeedsDrain, exp_alerts: []}
      - eval_time: 4m
        alertname: GpuNodeWarning
        exp_alerts:
          - exp_labels: {instance: a, id: site-check, severity: warning, action: watch, subject: disk /}
            exp_annotations:
              summary: "a: site-check disk /"
              description: The node can take work. Run gpuward explain site-check for what to do.

  - name: a GPU vanishes
    interval: 1m
    input_series:
      - {series: 'gpuward_gpu_present{instance="a", pci="0000:18:00.0"}', values: 1 1 0 0 0}
      - {series: 'gpuward_gpu_present{instance="a", pci="0000:2a:00.0"}', values: 1x4}
    alert_rule_test:
      - eval_time: 4m
        alertname: GpuVanished
        exp_alerts:
          - exp_labels: {instance: a, pci: "0000:18:00.0", severity: critical}
            exp_annotations: {summary: "a: the GPU at 0000:18:00.0 is gone"}

  - name: unknown alerts, unless the agent was paused, and then only after an hour
    interval: 1m
    input_series:
      - {series: 'gpuward_node_verdict{instance="hung"}', values: 3x70}
      - {series: 'gpuward_paused{instance="hung"}', values: 0x70}
      - {series: 'gpuward_node_verdict{instance="paused"}', values: 3x70}
      - {series: 'gpuward_paused{instance="paused"}', values: 1x70}
    alert_rule_test:
      - eval_time: 10m
        alertname: GpuHealthUnknown
        exp_alerts:
          - exp_labels: {instance: hung, severity: warning}
            exp_annotations: {summary: "hung: the GPU driver gives no answer"}
      - {eval_time: 30m, alertname: GpuwardAgentLeftPaused, exp_alerts: []}
      - eval_time: 65m
        alertname: GpuwardAgentLeftPaused
        exp_alerts:
          - exp_labels: {instance: paused, severity: warning}
            exp_annotations: {summary: "paused: run gpuward agent resume"}

  - name: only targets that were agents count as agents that are down
    interval: 1m
    input_series:
      - {series: 'up{job="gpu", instance="a"}', values: 1 0x20}
      - {series: 'gpuward_build_info{job="gpu", instance="a", version="1"}', values: 1 stale}
      - {series: 'up{job="web", instance="b"}', values: 0x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: GpuwardAgentDown
        exp_alerts:
          - exp_labels: {job: gpu, instance: a, severity: warning}
            exp_annotations: {summary: "a: the gpuward agent does not answer"}

  - name: the agent cannot write its history
    interval: 1m
    input_series:
      - {series: 'gpuward_storage_up{instance="a"}', values: 0x20}
      - {series: 'gpuward_storage_up{instance="b"}', values: 1x20}
    alert_rule_test:
      - eval_time: 20m
        alertname: GpuwardAgentNeedsAttention
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations: {summary: "a: the agent cannot store, reload or notify; see its log"}

  - name: the cap keeps a faulty node in service, and another is held
    interval: 1m
    input_series:
      - {series: 'gpuward_life_cycle{instance="a", phase="in-service", obstacle="cap"}', values: 1x20}
      - {series: 'gpuward_life_cycle{instance="b", phase="held", obstacle="none"}', values: 1x20}
      - {series: 'gpuward_scheduler_up{instance="a"}', values: 1x20}
      - {series: 'gpuward_scheduler_up{instance="b"}', values: 0x20}
    alert_rule_test:
      - eval_time: 1m
        alertname: GpuDrainCapReached
        exp_alerts:
          - exp_labels: {instance: a, phase: in-service, obstacle: cap, severity: critical}
            exp_annotations: {summary: "a: it has a fault and stays in service, since too many nodes are drained"}
      - eval_time: 1m
        alertname: GpuNodeHeld
        exp_alerts:
          - exp_labels: {instance: b, phase: held, obstacle: none, severity: warning}
            exp_annotations: {summary: "b: it waits for a person; run gpuward node list"}
      - eval_time: 20m
        alertname: GpuwardCannotReachScheduler
        exp_alerts:
          - exp_labels: {instance: b, severity: warning}
            exp_annotations: {summary: "b: the scheduler does not answer or refuses; see the agent's log"}
