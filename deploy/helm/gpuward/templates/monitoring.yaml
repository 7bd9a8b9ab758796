apiVersion: v1
kind: Service
metadata:
  {{- include "gpuward.metadata" . | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "gpuward.selector" . | nindent 4 }}
  ports: [{name: metrics, port: {{ .Values.port }}, targetPort: metrics}]
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "gpuward.metadata" . | nindent 2 }}
    {{- with .Values.serviceMonitor.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels:
      {{- include "gpuward.selector" . | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .Values.serviceMonitor.interval | quote }}
      # So that pod and namespace name the GPU's user, not the agent.
      honorLabels: true
      relabelings: [{sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: node}]
{{- end }}
