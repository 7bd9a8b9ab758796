# report: a condition, events and metrics. drain: also cordons and evicts. full: also remedies, tests and uncordons.
mode: report

# In report mode, let agents run the tests and reboots that `gpuward node` asks for. The other modes always do.
takeRequests: false

# Built from the Containerfile, and pushed to a registry of yours.
image:
  repository: gpuward
  tag: "" # the chart's appVersion
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Further keys of the tables [remedy] and [kubernetes], and any other tables as TOML. See docs/configuration.md.
remedy:
  patience: 3h # kured looks once an hour unless it is told otherwise
kubernetes: {}
config: ""

# Reporting to a fleet hub. See docs/hub-agents.md.
uplink:
  hubs: [] # URLs
  tokenSecret: "" # a Secret in this namespace, with the join token under the key "token"
  ca: "" # PEM, if the hubs' certificates are not from a public authority
  allow: [] # of drain, test and resume. The first two let agents cordon their own node, in any mode
  settings: {} # further keys of the table [uplink]

# Where the driver's files may be on the host, in the order tried. GKE's are under /home/kubernetes/bin/nvidia.
driverRoots: [/run/nvidia/driver, /]
stateDir: /var/lib/gpuward
port: 9400

# Keeps each agent to its own node. It needs Kubernetes 1.30.
admissionPolicy:
  enabled: true
  # This one is evaluated for each pod of the namespace on every eviction there, which is slow with many thousands.
  evictions: true

serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}

nodeSelector: {}
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms:
        - matchExpressions: [{key: nvidia.com/gpu.present, operator: In, values: ["true"]}]
        - matchExpressions: [{key: feature.node.kubernetes.io/pci-10de.present, operator: In, values: ["true"]}]
tolerations: [{operator: Exists}]
priorityClassName: system-node-critical

# No limit on memory, since a test needs some for each GPU.
resources:
  requests: {cpu: 20m, memory: 96Mi}
