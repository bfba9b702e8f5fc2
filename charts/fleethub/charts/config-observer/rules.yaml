{{- if eq .Values.platform "openshift" }}
cluster:
  - apiGroups: [config.openshift.io]
    resources: [apiservers, clusterversions, featuregates, infrastructures, networks, nodes, proxies]
    verbs: [list, watch]
  - apiGroups: [operator.openshift.io]
    resources: [kubecontrollermanagers]
    verbs: [list, watch, patch]
  - apiGroups: [operator.openshift.io]
    resources: [kubecontrollermanagers/status]
    verbs: [patch]
elsewhere:
  openshift-config:
    - &read {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch]}
  openshift-kube-controller-manager-operator:
    - *read
  openshift-config-managed:
    - *read
    - {apiGroups: [""], resources: [configmaps], verbs: [create]}
    - {apiGroups: [""], resources: [configmaps], resourceNames: [csr-controller-ca], verbs: [update, delete]}
    - {apiGroups: [""], resources: [secrets], resourceNames: [kube-controller-manager-client-cert-key], verbs: [get, list, watch]}
  openshift-kube-controller-manager:
    - *read
    - {apiGroups: [""], resources: [configmaps, secrets], verbs: [create]}
    - {apiGroups: [""], resources: [configmaps], resourceNames: [service-ca, client-ca, aggregator-client-ca, cloud-config], verbs: [update, delete]}
    - {apiGroups: [""], resources: [secrets], resourceNames: [kube-controller-manager-client-cert-key], verbs: [get, list, watch, update, delete]}
{{- else }}
cluster:
  - apiGroups: [fleethub.dev]
    resources: [controllermanagerconfigs]
    verbs: [list, watch]
  - apiGroups: [fleethub.dev]
    resources: [controllermanagerconfigs/status]
    verbs: [patch]
  - apiGroups: [networking.k8s.io]
    resources: [servicecidrs]
    verbs: [list, watch]
ownNamespace:
  - {apiGroups: [""], resources: [configmaps], verbs: [create]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [kube-controller-manager-config], verbs: [list, watch, patch]}
elsewhere:
  kube-system:
    - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
    - {apiGroups: [""], resources: [configmaps], resourceNames: [kubeadm-config], verbs: [list, watch]}
{{- end }}
