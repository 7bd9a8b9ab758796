apiVersion: v2
name: gpuward
description: Says which GPU is bad, and cordons, remedies, tests and returns its node
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.26.0-0"
