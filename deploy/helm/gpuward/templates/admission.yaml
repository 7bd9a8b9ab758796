{{- if .Values.admissionPolicy.enabled }}
{{- if semverCompare "<1.30.0-0" .Capabilities.KubeVersion.Version }}
{{- fail "the admission policy needs Kubernetes 1.30; to go without it, set admissionPolicy.enabled=false" }}
{{- end }}
{{- $policies := list "nodes" "records" }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: {{ .Release.Name }}-nodes}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [nodes, nodes/status]}]
  {{- include "gpuward.policy" . | nindent 2 }}
    - {name: labels, expression: "object.metadata.?labels.orValue({})"}
    - {name: oldLabels, expression: "oldObject.metadata.?labels.orValue({})"}
    - {name: notes, expression: "object.metadata.?annotations.orValue({})"}
    - {name: oldNotes, expression: "oldObject.metadata.?annotations.orValue({})"}
    - {name: isCordoned, expression: "object.?spec.?unschedulable.orValue(false)"}
    - {name: wasCordoned, expression: "oldObject.?spec.?unschedulable.orValue(false)"}
  validations:
    - message: an agent may change only its own node
      expression: object.metadata.name == variables.node
    - message: an agent may not lift or take over a cordon that is not gpuward's
      expression: >-
        !variables.wasCordoned || 'gpuward.io/reason' in variables.oldNotes ||
        (variables.isCordoned && !('gpuward.io/reason' in variables.notes))
    {{- if and (eq .Values.mode "report") (not (and (.Values.uplink).hubs (without ((.Values.uplink).allow | default list) "resume"))) }}
    - message: an agent may not cordon in report mode
      expression: variables.wasCordoned || !variables.isCordoned
    {{- end }}
    - message: an agent may change only the annotations under gpuward.io
      expression: >-
        [variables.notes, variables.oldNotes].all(notes, notes.all(key,
          key.startsWith('gpuward.io/') || variables.notes[?key] == variables.oldNotes[?key]))
    - message: an agent may change labels only to pause the GPU Operator's pods for a reset
      expression: >-
        [variables.labels, variables.oldLabels].all(labels, labels.all(key,
          variables.labels[?key] == variables.oldLabels[?key] || (key.startsWith('nvidia.com/gpu.deploy.') &&
            [variables.labels, variables.oldLabels].all(side, side[?key].orValue('') in ['true', 'paused-for-gpu-reset']))))
    - message: an agent may change only its own condition
      expression: >-
        object.?status.?conditions.orValue([]).filter(c, c.type != 'GpuProblem') ==
        oldObject.?status.?conditions.orValue([]).filter(c, c.type != 'GpuProblem')
    - message: an agent may not change the rest of its node
      expression: >-
        object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
        object.metadata.?finalizers == oldObject.metadata.?finalizers &&
        {{- range list "taints" "podCIDRs" "providerID" }}
        object.?spec.?{{ . }} == oldObject.?spec.?{{ . }} &&
        {{- end }}
        {{- range list "capacity" "allocatable" "addresses" "daemonEndpoints" "volumesInUse" "volumesAttached" }}
        object.?status.?{{ . }} == oldObject.?status.?{{ . }} &&
        {{- end }}
        object.?status.?nodeInfo == oldObject.?status.?nodeInfo
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: {{ .Release.Name }}-records}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [events]}
      - {apiGroups: [coordination.k8s.io], apiVersions: [v1], operations: [CREATE, UPDATE, DELETE], resources: [leases]}
  {{- include "gpuward.policy" . | nindent 2 }}
    - {name: isLease, expression: "request.resource.resource == 'leases'"}
    - {name: versions, expression: "[dyn(object), dyn(oldObject)].filter(version, version != null)"}
  validations:
    - message: an agent may post events only about its own node
      expression: >-
        variables.isLease ||
        variables.versions.all(event, event.involvedObject.kind == 'Node' && event.involvedObject.name == variables.node)
    - message: an agent may touch only the leases of the cap
      expression: "!variables.isLease || variables.versions.all(lease, lease.metadata.name.matches('^gpuward-(cap|pool)-'))"
    # It may delete any, since a node that is gone leaves its lease behind.
    - message: an agent may hold a lease only for its own node
      expression: >-
        !variables.isLease || request.operation == 'DELETE' ||
        variables.versions.all(lease, lease.spec.holderIdentity == variables.node)
{{- if and .Values.admissionPolicy.evictions (ne .Values.mode "report") }}
{{- $policies = append $policies "evictions" }}
---
# An eviction does not say where its pod runs, so the namespace's pods are the policy's parameters.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: {{ .Release.Name }}-evictions}
spec:
  paramKind: {apiVersion: v1, kind: Pod}
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/eviction]}]
  {{- include "gpuward.policy" . | nindent 2 }}
  validations:
    - message: an agent may evict only the pods of its own node
      expression: params.metadata.name != request.name || params.spec.?nodeName == optional.of(variables.node)
{{- end }}
{{- range $policies }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: {{ $.Release.Name }}-{{ . }}}
spec:
  policyName: {{ $.Release.Name }}-{{ . }}
  validationActions: [Deny]
  {{- if eq . "evictions" }}
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
  {{- end }}
{{- end }}
{{- end }}
