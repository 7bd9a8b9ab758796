{{- $roots := list }}
{{- range .Values.driverRoots }}{{ $roots = append $roots (clean (print "/host" .)) }}{{ end }}
{{- $sentinels := dir (.Values.kubernetes.reboot_sentinel | default "/run/reboot-required") }}
{{- $reboots := or (ne .Values.mode "report") .Values.takeRequests }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "gpuward.metadata" . | nindent 2 }}
data:
  gpuward.toml: |
    {{- include "gpuward.config" . | nindent 4 }}
  {{- with (.Values.uplink).ca }}
  hub-ca.crt: {{ quote . }}
  {{- end }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "gpuward.metadata" . | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "gpuward.selector" . | nindent 6 }}
  updateStrategy:
    rollingUpdate: {maxUnavailable: 10%}
  template:
    metadata:
      labels:
        {{- include "gpuward.selector" . | nindent 8 }}
      annotations:
        gpuward.io/config: {{ include "gpuward.config" . | sha256sum | quote }}
    spec:
      serviceAccountName: {{ .Release.Name | quote }}
      priorityClassName: {{ .Values.priorityClassName | quote }}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      affinity: {{ toJson .Values.affinity }}
      tolerations: {{ toJson .Values.tolerations }}
      # The driver names processes as the host numbers them.
      hostPID: true
      containers:
        - name: agent
          image: {{ printf "%s:%s" .Values.image.repository (toString (.Values.image.tag | default .Chart.AppVersion)) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [agent, --root, /host, --config, /etc/gpuward/gpuward.toml, --listen, ":{{ .Values.port }}"]
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: GPUWARD_HOST_PID, value: "1"}
            - {name: GPUWARD_DRIVER_ROOT, value: {{ join ":" $roots | quote }}}
            # Given the driver by NVIDIA's runtime, the pod could not start without one, and would keep an old one mounted.
            - {name: NVIDIA_VISIBLE_DEVICES, value: void}
          ports: [{name: metrics, containerPort: {{ .Values.port }}}]
          readinessProbe: {httpGet: {path: /healthz, port: metrics}, timeoutSeconds: 5}
          livenessProbe: {httpGet: {path: /healthz, port: metrics}, timeoutSeconds: 10, periodSeconds: 20}
          resources: {{ toJson .Values.resources }}
          # Nothing less opens /dev/kmsg and every GPU's device.
          securityContext: {privileged: true, readOnlyRootFilesystem: true}
          volumeMounts:
            # The driver's root is mounted after the pod starts, and unmounted for an upgrade.
            - {name: host, mountPath: /host, readOnly: true, mountPropagation: HostToContainer}
            {{- if $reboots }}
            - {name: sentinels, mountPath: {{ print "/host" $sentinels | quote }}, mountPropagation: HostToContainer}
            {{- end }}
            - {name: state, mountPath: /var/lib/gpuward}
            - {name: config, mountPath: /etc/gpuward, readOnly: true}
            {{- if (.Values.uplink).tokenSecret }}
            - {name: join, mountPath: /etc/gpuward-join, readOnly: true}
            {{- end }}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - {name: host, hostPath: {path: /}}
        {{- if $reboots }}
        - {name: sentinels, hostPath: {path: {{ $sentinels | quote }}, type: DirectoryOrCreate}}
        {{- end }}
        - {name: state, hostPath: {path: {{ .Values.stateDir | quote }}, type: DirectoryOrCreate}}
        - {name: config, configMap: {name: {{ .Release.Name | quote }}}}
        {{- with (.Values.uplink).tokenSecret }}
        # Optional, since a node is watched whether or not it can join.
        - {name: join, secret: {secretName: {{ quote . }}, optional: true, defaultMode: 0400}}
        {{- end }}
        - {name: scratch, emptyDir: {}}
