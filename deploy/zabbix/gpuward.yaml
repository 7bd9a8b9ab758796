# For Zabbix 6.0. One HTTP item reads the agent's page and all the rest depend on it, so the node needs no Zabbix agent.
zabbix_export:
  version: '6.0'
  groups:
    - uuid: 7df96b18c230490a9a0a9e2307226338
      name: Templates
  templates:
    - uuid: 502c176ccafc4787abb8eb341c1676af
      template: gpuward
      name: GPU node by gpuward
      groups:
        - name: Templates
      macros:
        - macro: '{$GPUWARD.SCHEME}'
          value: http
        - macro: '{$GPUWARD.PORT}'
          value: '9400'
        - macro: '{$GPUWARD.TOKEN}'
          value: none
        - macro: '{$GPUWARD.INTERVAL}'
          value: 30s
        - macro: '{$GPUWARD.IDLE}'
          value: 2h
          description: 'For how long a container may leave its GPUs idle.'
      valuemaps:
        - uuid: e5af2eaa0930412a9f381e03e140baa3
          name: Verdict
          mappings:
            - value: '0'
              newvalue: healthy
            - value: '1'
              newvalue: warn
            - value: '2'
              newvalue: drain
            - value: '3'
              newvalue: unknown
      items:
        - uuid: 4fe94c768eac4fb1b811a390e66c7fc7
          name: Metrics
          key: gpuward.metrics
          type: HTTP_AGENT
          url: '{$GPUWARD.SCHEME}://{HOST.CONN}:{$GPUWARD.PORT}/metrics'
          headers:
            - name: Authorization
              value: 'Bearer {$GPUWARD.TOKEN}'
          delay: '{$GPUWARD.INTERVAL}'
          history: '0'
          trends: '0'
          value_type: TEXT
        - uuid: 3d745239b76045c18b530aed01fbf4bd
          name: 'Verdict'
          key: 'gpuward.verdict'
          type: DEPENDENT
          delay: '0'
          value_type: UNSIGNED
          valuemap:
            name: Verdict
          master_item:
            key: gpuward.metrics
          preprocessing:
            - type: PROMETHEUS_PATTERN
              parameters: ['gpuward_node_verdict', value, '']
              error_handler: DISCARD_VALUE
          triggers:
            - uuid: 65c056c6cad74c22a42746ad25782779
              name: 'The GPU node must be drained'
              priority: HIGH
              expression: 'last(/gpuward/gpuward.verdict)=2'
              description: 'Run gpuward check on the node for the cause and the fix.'
            - uuid: 4e0cdb26152b472992c164bd7c46bb9a
              name: 'The GPU node has a warning'
              priority: WARNING
              expression: 'last(/gpuward/gpuward.verdict)=1'
              description: 'Run gpuward check on the node.'
            - uuid: 04a8e48f229b4aa6b2dba758cfcab7fa
              name: 'The health of the GPU node is unknown'
              priority: AVERAGE
              expression: 'count(/gpuward/gpuward.verdict,5m,"ne","3")=0 and last(/gpuward/gpuward.verdict)=3'
              description: 'The driver gives no answer, or the agent is paused.'
            - uuid: e5c5b7b03fa14913a7ab30350c66f398
              name: 'The gpuward agent does not answer'
              priority: AVERAGE
              expression: 'nodata(/gpuward/gpuward.verdict,5m)=1'
              description: 'Check systemctl status gpuward.'
        - uuid: 2dbff2dbbde046a8b02ccc997e6f51c0
          name: 'GPUs that answer'
          key: 'gpuward.gpus'
          type: DEPENDENT
          delay: '0'
          value_type: UNSIGNED
          master_item:
            key: gpuward.metrics
          preprocessing:
            - type: PROMETHEUS_PATTERN
              parameters: ['gpuward_gpus', value, '']
              error_handler: DISCARD_VALUE
      discovery_rules:
        - uuid: 6aa3a7712a5947e2ae3ea67d5a96aae2
          name: GPUs
          key: gpuward.discovery
          type: DEPENDENT
          delay: '0'
          lifetime: 7d
          master_item:
            key: gpuward.metrics
          preprocessing:
            - type: PROMETHEUS_TO_JSON
              parameters: ['gpuward_gpu_verdict{uuid=~"GPU-.+"}']
          lld_macro_paths:
            - lld_macro: '{#UUID}'
              path: $.labels.uuid
            - lld_macro: '{#PCI}'
              path: $.labels.pci
          item_prototypes:
            - uuid: a1df8da0f2594764b62e95040f835f03
              name: 'GPU {#PCI}: verdict'
              key: 'gpuward.gpu.verdict[{#UUID}]'
              type: DEPENDENT
              delay: '0'
              value_type: UNSIGNED
              valuemap:
                name: Verdict
              master_item:
                key: gpuward.metrics
              preprocessing:
                - type: PROMETHEUS_PATTERN
                  parameters: ['gpuward_gpu_verdict{uuid="{#UUID}"}', value, '']
                  error_handler: CUSTOM_VALUE
                  error_handler_params: '3'
              trigger_prototypes:
                - uuid: 5f6309cdca264b139c45913cc4655024
                  name: 'GPU {#PCI} is bad'
                  priority: HIGH
                  expression: 'last(/gpuward/gpuward.gpu.verdict[{#UUID}])=2'
                  description: 'Run gpuward check on the node for the cause and the fix.'
            - uuid: d7eaf95ec7d242198339fb1aec53239d
              name: 'GPU {#PCI}: present'
              key: 'gpuward.gpu.present[{#UUID}]'
              description: '1 present, 0 gone, 2 not known or no longer expected.'
              type: DEPENDENT
              delay: '0'
              value_type: UNSIGNED
              master_item:
                key: gpuward.metrics
              preprocessing:
                - type: PROMETHEUS_PATTERN
                  parameters: ['gpuward_gpu_present{uuid="{#UUID}"}', value, '']
                  error_handler: CUSTOM_VALUE
                  error_handler_params: '2'
              trigger_prototypes:
                - uuid: 54206261d59e4acf9852d1908ad8ecef
                  name: 'GPU {#PCI} has vanished'
                  priority: HIGH
                  expression: 'last(/gpuward/gpuward.gpu.present[{#UUID}])=0'
                  description: 'If it was taken out on purpose, run gpuward node accept.'
            - uuid: 7d5ff576976b40608d688a3ef2546300
              name: 'GPU {#PCI}: temperature'
              key: 'gpuward.gpu.temperature[{#UUID}]'
              type: DEPENDENT
              delay: '0'
              value_type: FLOAT
              units: 'C'
              master_item:
                key: gpuward.metrics
              preprocessing:
                - type: PROMETHEUS_PATTERN
                  parameters: ['DCGM_FI_DEV_GPU_TEMP{UUID="{#UUID}"}', function, max]
                  error_handler: DISCARD_VALUE
            - uuid: 64cfbf669df54bd09e884084d2b9bacb
              name: 'GPU {#PCI}: utilisation'
              key: 'gpuward.gpu.utilisation[{#UUID}]'
              type: DEPENDENT
              delay: '0'
              value_type: FLOAT
              units: '%'
              master_item:
                key: gpuward.metrics
              preprocessing:
                - type: PROMETHEUS_PATTERN
                  parameters: ['DCGM_FI_DEV_GPU_UTIL{UUID="{#UUID}"}', function, max]
                  error_handler: DISCARD_VALUE
            - uuid: 96029dc0214d447291c75a93a7a49196
              name: 'GPU {#PCI}: memory in use'
              key: 'gpuward.gpu.memory[{#UUID}]'
              type: DEPENDENT
              delay: '0'
              value_type: FLOAT
              units: 'B'
              master_item:
                key: gpuward.metrics
              preprocessing:
                - type: PROMETHEUS_PATTERN
                  parameters: ['gpuward_gpu_memory_used_bytes{uuid="{#UUID}"}', value, '']
                  error_handler: DISCARD_VALUE
            - uuid: 8af51dd1c49240e2aa7331e7e07c3f48
              name: 'GPU {#PCI}: power'
              key: 'gpuward.gpu.power[{#UUID}]'
              type: DEPENDENT
              delay: '0'
              value_type: FLOAT
              units: 'W'
              master_item:
                key: gpuward.metrics
              preprocessing:
                - type: PROMETHEUS_PATTERN
                  parameters: ['DCGM_FI_DEV_POWER_USAGE{UUID="{#UUID}"}', function, max]
                  error_handler: DISCARD_VALUE
            - uuid: bc92b823474e431990e3c27948dfe215
              name: 'GPU {#PCI}: corrected ECC errors'
              key: 'gpuward.gpu.ecc[{#UUID}]'
              type: DEPENDENT
              delay: '0'
              value_type: FLOAT
              master_item:
                key: gpuward.metrics
              preprocessing:
                - type: PROMETHEUS_PATTERN
                  parameters: ['DCGM_FI_DEV_ECC_SBE_VOL_TOTAL{UUID="{#UUID}"}', function, max]
                  error_handler: DISCARD_VALUE
        - uuid: c517f56a27444b8b935bdae0809db1de
          name: Containers
          key: gpuward.containers
          type: DEPENDENT
          delay: '0'
          lifetime: 1d
          master_item:
            key: gpuward.metrics
          preprocessing:
            - type: PROMETHEUS_TO_JSON
              parameters: ['gpuward_container_gpus']
          lld_macro_paths:
            - lld_macro: '{#ID}'
              path: $.labels.container_id
            - lld_macro: '{#NAME}'
              path: $.labels.name
          item_prototypes:
            - uuid: d4974d8d7b1043ddb3aa80cf5e882236
              name: 'Container {#NAME}: GPUs held'
              key: 'gpuward.container.gpus[{#ID}]'
              type: DEPENDENT
              delay: '0'
              value_type: FLOAT
              master_item:
                key: gpuward.metrics
              preprocessing:
                - type: PROMETHEUS_PATTERN
                  parameters: ['gpuward_container_gpus{container_id="{#ID}"}', value, '']
                  error_handler: CUSTOM_VALUE
                  error_handler_params: '0'
            - uuid: f8208700144b41a8993b5704c0551d88
              name: 'Container {#NAME}: GPU utilisation'
              key: 'gpuward.container.utilisation[{#ID}]'
              type: DEPENDENT
              delay: '0'
              value_type: FLOAT
              units: '%'
              master_item:
                key: gpuward.metrics
              preprocessing:
                - type: PROMETHEUS_PATTERN
                  parameters: ['gpuward_container_gpu_utilization_ratio{container_id="{#ID}"}', value, '']
                  error_handler: DISCARD_VALUE
                - type: MULTIPLIER
                  parameters: ['100']
            - uuid: 84f45df781494c309a6e45c85a2cb8a2
              name: 'Container {#NAME}: GPU memory'
              key: 'gpuward.container.memory[{#ID}]'
              type: DEPENDENT
              delay: '0'
              value_type: FLOAT
              units: 'B'
              master_item:
                key: gpuward.metrics
              preprocessing:
                - type: PROMETHEUS_PATTERN
                  parameters: ['gpuward_container_gpu_memory_bytes{container_id="{#ID}"}', value, '']
                  error_handler: DISCARD_VALUE
            - uuid: 5edb81608ea3448b9610dc7f8618c947
              name: 'Container {#NAME}: GPU power'
              key: 'gpuward.container.power[{#ID}]'
              type: DEPENDENT
              delay: '0'
              value_type: FLOAT
              units: 'W'
              master_item:
                key: gpuward.metrics
              preprocessing:
                - type: PROMETHEUS_PATTERN
                  parameters: ['gpuward_container_gpu_power_watts{container_id="{#ID}"}', value, '']
                  error_handler: DISCARD_VALUE
            - uuid: 0cb0f45634b04fa0b49eac03ad0bb86e
              name: 'Container {#NAME}: CPUs busy'
              key: 'gpuward.container.cpus[{#ID}]'
              type: DEPENDENT
              delay: '0'
              value_type: FLOAT
              master_item:
                key: gpuward.metrics
              preprocessing:
                - type: PROMETHEUS_PATTERN
                  parameters: ['gpuward_container_cpus{container_id="{#ID}"}', value, '']
                  error_handler: DISCARD_VALUE
            - uuid: f1bc4d17b36f4e99a234de354f528b59
              name: 'Container {#NAME}: resident memory'
              key: 'gpuward.container.rss[{#ID}]'
              type: DEPENDENT
              delay: '0'
              value_type: FLOAT
              units: 'B'
              master_item:
                key: gpuward.metrics
              preprocessing:
                - type: PROMETHEUS_PATTERN
                  parameters: ['gpuward_container_rss_bytes{container_id="{#ID}"}', value, '']
                  error_handler: DISCARD_VALUE
          trigger_prototypes:
            - uuid: 7aa337a046884471b1ed5360abc0866f
              name: 'Container {#NAME} leaves its GPUs idle'
              priority: INFO
              expression: >-
                min(/gpuward/gpuward.container.gpus[{#ID}],{$GPUWARD.IDLE})>0 and
                count(/gpuward/gpuward.container.gpus[{#ID}],{$GPUWARD.IDLE}:now-{$GPUWARD.IDLE})>0 and
                max(/gpuward/gpuward.container.utilisation[{#ID}],{$GPUWARD.IDLE})<2
              description: 'Run gpuward jobs {#ID} on the node.'
        - uuid: e09e7dc411c84841ab1a06a9f5442be5
          name: Lab groups
          key: gpuward.groups
          type: DEPENDENT
          delay: '0'
          lifetime: 30d
          master_item:
            key: gpuward.metrics
          preprocessing:
            - type: PROMETHEUS_TO_JSON
              parameters: ['gpuward_lab_gpus_granted']
          lld_macro_paths:
            - lld_macro: '{#GROUP}'
              path: $.labels.group
          item_prototypes:
            - uuid: 466b9038d56446128a411c6af59a8d4e
              name: 'Group {#GROUP}: GPUs granted'
              key: 'gpuward.group.granted[{#GROUP}]'
              type: DEPENDENT
              delay: '0'
              value_type: FLOAT
              master_item:
                key: gpuward.metrics
              preprocessing:
                - type: PROMETHEUS_PATTERN
                  parameters: ['gpuward_lab_gpus_granted{group="{#GROUP}"}', value, '']
                  error_handler: DISCARD_VALUE
            - uuid: 81bdb5abe26a49888ff4352e90649ac6
              name: 'Group {#GROUP}: GPUs in running containers'
              key: 'gpuward.group.held[{#GROUP}]'
              type: DEPENDENT
              delay: '0'
              value_type: FLOAT
              master_item:
                key: gpuward.metrics
              preprocessing:
                - type: PROMETHEUS_PATTERN
                  parameters: ['gpuward_lab_gpus_held{group="{#GROUP}"}', value, '']
                  error_handler: DISCARD_VALUE
            - uuid: e5f2e3b9f4074645b7beacaadb2bd830
              name: 'Group {#GROUP}: GPU utilisation'
              key: 'gpuward.group.utilisation[{#GROUP}]'
              type: DEPENDENT
              delay: '0'
              value_type: FLOAT
              units: '%'
              master_item:
                key: gpuward.metrics
              preprocessing:
                - type: PROMETHEUS_PATTERN
                  parameters: ['gpuward_lab_gpu_utilization_ratio{group="{#GROUP}"}', value, '']
                  error_handler: DISCARD_VALUE
                - type: MULTIPLIER
                  parameters: ['100']
            - uuid: cec4cdde1c704c439a3f8bfc554d842b
              name: 'Group {#GROUP}: GPU memory'
              key: 'gpuward.group.memory[{#GROUP}]'
              type: DEPENDENT
              delay: '0'
              value_type: FLOAT
              units: 'B'
              master_item:
                key: gpuward.metrics
              preprocessing:
                - type: PROMETHEUS_PATTERN
                  parameters: ['gpuward_lab_gpu_memory_bytes{group="{#GROUP}"}', value, '']
                  error_handler: DISCARD_VALUE
            - uuid: 4cbda51aa326473a903b10b4cb6cf635
              name: 'Group {#GROUP}: GPU power'
              key: 'gpuward.group.power[{#GROUP}]'
              type: DEPENDENT
              delay: '0'
              value_type: FLOAT
              units: 'W'
              master_item:
                key: gpuward.metrics
              preprocessing:
                - type: PROMETHEUS_PATTERN
                  parameters: ['gpuward_lab_gpu_power_watts{group="{#GROUP}"}', value, '']
                  error_handler: DISCARD_VALUE
            - uuid: bd7af358aaaa4cdb9b2cf56c8d011ab3
              name: 'Group {#GROUP}: others on its GPUs'
              key: 'gpuward.group.trespassers[{#GROUP}]'
              type: DEPENDENT
              delay: '0'
              value_type: FLOAT
              master_item:
                key: gpuward.metrics
              preprocessing:
                - type: PROMETHEUS_PATTERN
                  parameters: ['gpuward_lab_trespassers{group="{#GROUP}"}', value, '']
                  error_handler: DISCARD_VALUE
          trigger_prototypes:
            - uuid: 6bdc4549737f466a8bebec7957a89374
              name: 'Someone outside {#GROUP} uses its GPUs'
              priority: WARNING
              expression: 'last(/gpuward/gpuward.group.trespassers[{#GROUP}])>0'
              description: 'Run gpuward lab status on the node.'
