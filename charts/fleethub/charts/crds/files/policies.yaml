---
# Generated from crates/hubctl by `make generate`.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: manifestworks.fleethub.dev
spec:
  matchConditions:
  - expression: >-
      oldObject != null && ['system:open-cluster-management:',
      'open-cluster-management:'].exists(prefix, prefix + request.namespace in
      request.userInfo.?groups.orValue([])) || (oldObject == null || object.metadata.generation !=
      oldObject.metadata.generation) &&
      !object.metadata.?labels[?'kubernetes-fleet.io/parent-CRP'].hasValue() || has(object.spec.executor) && (oldObject == null || object.spec.?executor
      != oldObject.spec.?executor)
    name: has-a-rule
  matchConstraints:
    resourceRules:
    - apiGroups:
      - work.open-cluster-management.io
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      resources:
      - manifestworks
  validations:
  - expression: "!(oldObject != null && ['system:open-cluster-management:', 'open-cluster-management:'].exists(prefix, prefix + request.namespace in request.userInfo.?groups.orValue([]))) || object.?spec == oldObject.?spec && object.?metadata.?labels == oldObject.?metadata.?labels && object.?metadata.?annotations == oldObject.?metadata.?annotations && object.?metadata.?ownerReferences == oldObject.?metadata.?ownerReferences && object.metadata.?finalizers.orValue([]).filter(held, held != 'cluster.open-cluster-management.io/manifest-work-cleanup') == oldObject.metadata.?finalizers.orValue([]).filter(held, held != 'cluster.open-cluster-management.io/manifest-work-cleanup')"
    message: >-
      an agent may change only the status and finalizers of a work, and of those only
      its own
    reason: Forbidden
  - expression: "!((oldObject == null || object.metadata.generation != oldObject.metadata.generation) && !object.metadata.?labels[?'kubernetes-fleet.io/parent-CRP'].hasValue()) || size(variables.manifests) > 0"
    message: a work needs at least one manifest
  - expression: "!((oldObject == null || object.metadata.generation != oldObject.metadata.generation) && !object.metadata.?labels[?'kubernetes-fleet.io/parent-CRP'].hasValue()) || variables.manifests.all(each, each.?metadata.?name.orValue('') != '' && each.metadata.?generateName.orValue('') == '')"
    message: each manifest needs metadata.name, and must not have generateName
  - expression: "!(has(object.spec.executor) && (oldObject == null || object.spec.?executor != oldObject.spec.?executor)) || object.spec.executor.?subject.?serviceAccount.hasValue()"
    message: an executor needs subject.serviceAccount
  - expression: "!((has(object.spec.executor) && (oldObject == null || object.spec.?executor != oldObject.spec.?executor)) && object.spec.executor.?subject.?serviceAccount.hasValue()) || authorizer.group('work.open-cluster-management.io').resource('manifestworks').namespace(request.namespace).name((object.spec.?executor.?subject.?serviceAccount.hasValue() ? 'system:serviceaccount:' + object.spec.executor.subject.serviceAccount.namespace + ':' + object.spec.executor.subject.serviceAccount.name : 'system:serviceaccount::klusterlet-work-sa')).check('execute-as').allowed()"
    messageExpression: "'this takes the right to execute-as manifestworks named ' + (object.spec.?executor.?subject.?serviceAccount.hasValue() ? 'system:serviceaccount:' + object.spec.executor.subject.serviceAccount.namespace + ':' + object.spec.executor.subject.serviceAccount.name : 'system:serviceaccount::klusterlet-work-sa')"
    reason: Forbidden
  variables:
  - expression: object.spec.?workload.?manifests.orValue([])
    name: manifests
---
# Generated from crates/hubctl by `make generate`.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: manifestworks.fleethub.dev
spec:
  policyName: manifestworks.fleethub.dev
  validationActions:
  - Deny
---
# Generated from crates/hubctl by `make generate`.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: certificatesigningrequests.fleethub.dev
spec:
  matchConditions:
  - expression: >-
      request.userInfo.username.matches('^system:open-cluster-management:[^:]+:[^:]+$')
    name: by-an-agent
  matchConstraints:
    resourceRules:
    - apiGroups:
      - certificates.k8s.io
      apiVersions:
      - "*"
      operations:
      - CREATE
      resources:
      - certificatesigningrequests
  validations:
  - expression: >-
      object.metadata.?labels[?'open-cluster-management.io/cluster-name'].orValue('')
      == request.userInfo.username.split(':')[2]
    message: an agent may file requests only under its own cluster's label
    reason: Forbidden
---
# Generated from crates/hubctl by `make generate`.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: certificatesigningrequests.fleethub.dev
spec:
  policyName: certificatesigningrequests.fleethub.dev
  validationActions:
  - Deny
---
# Generated from crates/hubctl by `make generate`.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: managedclustersetbindings.fleethub.dev
spec:
  matchConstraints:
    resourceRules:
    - apiGroups:
      - cluster.open-cluster-management.io
      apiVersions:
      - "*"
      operations:
      - CREATE
      resources:
      - managedclustersetbindings
  validations:
  - expression: >-
      authorizer.group('cluster.open-cluster-management.io').resource('managedclustersets').subresource('bind').name(object.metadata.name).check('create').allowed()
    message: binding a set takes the right to create managedclustersets/bind for it
    reason: Forbidden
---
# Generated from crates/hubctl by `make generate`.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: managedclustersetbindings.fleethub.dev
spec:
  policyName: managedclustersetbindings.fleethub.dev
  validationActions:
  - Deny
---
# Generated from crates/hubctl by `make generate`.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: configmaps.fleethub.dev
spec:
  matchConditions:
  - expression: >-
      object.metadata.?annotations[?'kubernetes-fleet.io/envelope-configmap'].orValue('') != '' && (oldObject == null || !(oldObject.metadata.?annotations[?'kubernetes-fleet.io/envelope-configmap'].orValue('') != '') || object.?data != oldObject.?data)
    name: is-an-envelope
  matchConstraints:
    resourceRules:
    - apiGroups:
      - ""
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      resources:
      - configmaps
  validations:
  - expression: >-
      authorizer.group('placement.kubernetes-fleet.io').resource('clusterresourceenvelopes').name('').check('create').allowed()
    message: >-
      a ConfigMap envelope takes the right to create clusterresourceenvelopes; use a
      ResourceEnvelope
    reason: Forbidden
---
# Generated from crates/hubctl by `make generate`.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: configmaps.fleethub.dev
spec:
  policyName: configmaps.fleethub.dev
  validationActions:
  - Deny
---
# Generated from crates/hubctl by `make generate`.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: pods.fleethub.dev
spec:
  matchConstraints:
    resourceRules:
    - apiGroups:
      - ""
      apiVersions:
      - "*"
      operations:
      - CREATE
      resources:
      - pods
  validations:
  - expression: "false"
    message: this namespace only stores workloads for the fleet's members
    reason: Forbidden
---
# Generated from crates/hubctl by `make generate`.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: pods.fleethub.dev
spec:
  matchResources:
    namespaceSelector:
      matchLabels:
        fleethub.dev/no-pods: "true"
  policyName: pods.fleethub.dev
  validationActions:
  - Deny
---
# Generated from crates/hubctl by `make generate`.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: deletions.fleethub.dev
spec:
  matchConditions:
  - expression: "!has(oldObject.metadata.deletionTimestamp) && (request.resource.resource == 'namespaces' ? oldObject.metadata.?annotations[?'fleethub.dev/joined'].orValue('') == 'true' : oldObject.metadata.?annotations[?'fleethub.dev/version'].orValue('') != '')"
    name: is-the-fleets
  matchConstraints:
    resourceRules:
    - apiGroups:
      - ""
      apiVersions:
      - "*"
      operations:
      - DELETE
      resources:
      - namespaces
    - apiGroups:
      - apiextensions.k8s.io
      apiVersions:
      - "*"
      operations:
      - DELETE
      resources:
      - customresourcedefinitions
  validations:
  - expression: >-
      oldObject.metadata.?annotations[?'fleethub.dev/allow-deletion'].orValue('') ==
      'true'
    message: >-
      the fleet needs this; if you mean it, first annotate it with
      fleethub.dev/allow-deletion=true
    reason: Forbidden
---
# Generated from crates/hubctl by `make generate`.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: deletions.fleethub.dev
spec:
  policyName: deletions.fleethub.dev
  validationActions:
  - Deny
---
# Generated from crates/hubctl by `make generate`.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: managedclusters.fleethub.dev
spec:
  matchConstraints:
    resourceRules:
    - apiGroups:
      - cluster.open-cluster-management.io
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      resources:
      - managedclusters
  validations:
  - expression: object.metadata.name != 'kube-policy-probe'
    message: >-
      the name kube-policy-probe is reserved (policies b14e0ab92cb3 for
      @hub-namespace@;)
  - expression: >-
      oldObject != null || !(object.metadata.name in
      ["work","registration","managed-clusters","default","@hub-namespace@"]) &&
      !["kube-","open-cluster-management"].exists(prefix, object.metadata.name.startsWith(prefix))
    messageExpression: "'the name ' + object.metadata.name + ' is reserved'"
  - expression: >-
      oldObject == null || !(['system:open-cluster-management:',
      'open-cluster-management:'].exists(prefix, prefix + object.metadata.name in
      request.userInfo.?groups.orValue([]))) || object.?spec == oldObject.?spec && object.?metadata.?finalizers
      == oldObject.?metadata.?finalizers && object.?metadata.?labels ==
      oldObject.?metadata.?labels && object.?metadata.?annotations == oldObject.?metadata.?annotations
      && object.?metadata.?ownerReferences == oldObject.?metadata.?ownerReferences
    message: an agent may change only the status of its cluster
    reason: Forbidden
  - expression: "!object.?spec.?hubAcceptsClient.orValue(false) || oldObject != null && oldObject.?spec.?hubAcceptsClient.orValue(false) || authorizer.group('register.open-cluster-management.io').resource('managedclusters').subresource('accept').name(object.metadata.name).check('update').allowed()"
    message: >-
      accepting a cluster takes the right to update managedclusters/accept in
      register.open-cluster-management.io
    reason: Forbidden
  - expression: "(oldObject == null ? '' : oldObject.metadata.?labels[?'cluster.open-cluster-management.io/clusterset'].orValue('')) == (object == null ? '' : object.metadata.?labels[?'cluster.open-cluster-management.io/clusterset'].orValue('')) || [(oldObject == null ? '' : oldObject.metadata.?labels[?'cluster.open-cluster-management.io/clusterset'].orValue('')), (object == null ? '' : object.metadata.?labels[?'cluster.open-cluster-management.io/clusterset'].orValue(''))].all(set, set == '' || authorizer.group('cluster.open-cluster-management.io').resource('managedclustersets').subresource('join').name(set).check('create').allowed())"
    message: >-
      moving a cluster takes the right to create managedclustersets/join for both its
      old and its new set
    reason: Forbidden
  - expression: >-
      oldObject != null || !has(object.metadata.finalizers) &&
      !has(object.metadata.ownerReferences) ||
      authorizer.group('register.open-cluster-management.io').resource('managedclusters').subresource('accept').name(object.metadata.name).check('update').allowed()
    message: creating a cluster with finalizers or owners takes the right to accept it
    reason: Forbidden
  - expression: >-
      oldObject != null ||
      !object.metadata.?annotations[?'fleethub.dev/force-removal'].hasValue()
    message: a new cluster cannot have the annotation fleethub.dev/force-removal
---
# Generated from crates/hubctl by `make generate`.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: managedclusters.fleethub.dev
spec:
  policyName: managedclusters.fleethub.dev
  validationActions:
  - Deny
