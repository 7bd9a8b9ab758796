apiVersion: v1
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: cpu-1
  spec: {}
  status:
    allocatable:
      cpu: '64'
      memory: 512Gi
      pods: '110'
- apiVersion: v1
  kind: Node
  metadata:
    name: gpu-1
  spec: {}
  status:
    allocatable:
      cpu: '64'
      memory: 512Gi
      nvidia.com/gpu: '8'
      pods: '110'
- apiVersion: v1
  kind: Node
  metadata:
    name: gpu-2
  spec: {}
  status:
    allocatable:
      cpu: '64'
      memory: 512Gi
      nvidia.com/gpu: '8'
      pods: '110'
- apiVersion: v1
  kind: Node
  metadata:
    annotations:
      gpuward.io/reason: GPU 2 fell off the PCIe bus
    name: gpu-3
  spec:
    unschedulable: true
  status:
    allocatable:
      cpu: '64'
      memory: 512Gi
      nvidia.com/gpu: '8'
      pods: '110'
- apiVersion: v1
  kind: Pod
  metadata:
    name: serve-0
    namespace: shop
  spec:
    containers:
    - image: registry.example.com/serve:v1
      name: main
      resources:
        limits:
          nvidia.com/gpu: '5'
    nodeName: gpu-1
  status:
    phase: Running
- apiVersion: v1
  kind: Pod
  metadata:
    name: notebook-0
    namespace: research
  spec:
    containers:
    - image: registry.example.com/notebook:v1
      name: main
      resources:
        limits:
          nvidia.com/gpu: '1'
    nodeName: gpu-2
  status:
    phase: Running
- apiVersion: v1
  kind: Pod
  metadata:
    name: train-0
    namespace: research
  spec:
    containers:
    - image: registry.example.com/train:v1
      name: main
      resources:
        limits:
          nvidia.com/gpu: '8'
  status:
    phase: Pending
kind: List
