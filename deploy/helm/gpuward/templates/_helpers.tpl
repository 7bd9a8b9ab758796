{{- define "gpuward.selector" -}}
app.kubernetes.io/name: gpuward
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "gpuward.metadata" -}}
name: {{ .Release.Name | quote }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "gpuward.selector" . | nindent 2 }}
{{- end }}

{{- define "gpuward.subjects" -}}
subjects: [{kind: ServiceAccount, name: {{ .Release.Name | quote }}, namespace: {{ .Release.Namespace | quote }}}]
{{- end }}

{{/* JSON's strings, numbers and lists are TOML's too. */}}
{{- define "gpuward.config" -}}
[remedy]
scheduler = "kubernetes"
mode = {{ .Values.mode | quote }}
{{- range $key, $value := .Values.remedy }}
{{ $key }} = {{ toJson $value }}
{{- end }}

[kubernetes]
namespace = {{ .Release.Namespace | quote }}
{{- range $key, $value := .Values.kubernetes }}
{{ $key }} = {{ toJson $value }}
{{- end }}
{{- if (.Values.uplink).hubs }}

[uplink]
hubs = {{ toJson .Values.uplink.hubs }}
allow = {{ toJson (.Values.uplink.allow | default list) }}
{{- if .Values.uplink.tokenSecret }}
token_file = "/etc/gpuward-join/token"
{{- end }}
{{- if .Values.uplink.ca }}
ca_file = "/etc/gpuward/hub-ca.crt"
{{- end }}
{{- range $key, $value := .Values.uplink.settings }}
{{ $key }} = {{ toJson $value }}
{{- end }}
{{- end }}

{{ .Values.config }}
{{- end }}

{{/* What the admission policies share: they are for agents only, and a pod's token names its node. */}}
{{- define "gpuward.policy" -}}
failurePolicy: Fail
matchConditions:
  - name: is-an-agent
    expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:{{ .Release.Name }}'
variables:
  - name: node
    expression: request.userInfo.?extra[?'authentication.kubernetes.io/node-name'][?0].orValue('')
{{- end }}
