# The agent has already waited for each finding to last, so those alerts fire at once.
groups:
  - name: gpuward
    rules:
      - alert: GpuNodeNeedsDrain
        expr: gpuward_finding{severity="critical"}
        annotations:
          summary: "{{ $labels.instance }}: {{ $labels.id }} {{ $labels.pci }}{{ $labels.subject }}"
          description: "The action is {{ $labels.action }}. Run gpuward check on the node for the evidence and the fix."

      - alert: GpuNodeWarning
        expr: gpuward_finding{severity="warning"}
        annotations:
          summary: "{{ $labels.instance }}: {{ $labels.id }} {{ $labels.pci }}{{ $labels.subject }}"
          description: "The node can take work. Run gpuward explain {{ $labels.id }} for what to do."

      - alert: GpuVanished
        expr: gpuward_gpu_present == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }}: the GPU at {{ $labels.pci }} is gone"

      - alert: GpuHealthUnknown
        expr: gpuward_node_verdict == 3 and gpuward_paused == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }}: the GPU driver gives no answer"

      - alert: GpuwardAgentDown
        # Whatever the scrape job is called: a target that is down, and was an agent.
        expr: up == 0 and on (job, instance) max_over_time(gpuward_build_info[7d])
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }}: the gpuward agent does not answer"

      - alert: GpuwardAgentLeftPaused
        expr: gpuward_paused == 1
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }}: run gpuward agent resume"

      - alert: GpuwardAgentNeedsAttention
        expr: gpuward_storage_up == 0 or gpuward_config_last_reload_successful == 0 or gpuward_notifications_waiting > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }}: the agent cannot store, reload or notify; see its log"

      - alert: GpuDrainCapReached
        expr: gpuward_life_cycle{obstacle="cap"}
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }}: it has a fault and stays in service, since too many nodes are drained"

      - alert: GpuNodeHeld
        expr: gpuward_life_cycle{phase="held"}
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }}: it waits for a person; run gpuward node list"

      - alert: GpuwardCannotReachScheduler
        expr: gpuward_scheduler_up == 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }}: the scheduler does not answer or refuses; see the agent's log"
