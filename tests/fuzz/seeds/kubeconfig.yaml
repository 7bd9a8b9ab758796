current-context: lab
contexts:
- name: lab
  context: &lab {cluster: lab, user: ada, namespace: team}
- {name: other, context: {<<: *lab, user: token}}
clusters:
- name: lab
  cluster: {server: "https://127.0.0.1:6443/k8s", certificate-authority-data: LS0tLS1CRUdJTg==, proxy-url: "http://127.0.0.1:3128"}
users:
- {name: token, user: {token: t, as: someone, as-groups: [a]}}
- name: ada
  user:
    exec: {apiVersion: client.authentication.k8s.io/v1, command: ./login, args: [1], env: [{name: A, value: b}], provideClusterInfo: true}
