# Everything is labelled with its region, and the ConfigMap names its cluster and stays off staging.
apiVersion: v1
kind: Namespace
metadata:
  name: tailored
---
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: tailored
  name: settings
data:
  greeting: hello
---
apiVersion: placement.kubernetes-fleet.io/v1alpha1
kind: ClusterResourceOverride
metadata:
  name: tailored
spec:
  placement: {name: tailored}
  clusterResourceSelectors:
    - {group: "", version: v1, kind: Namespace, name: tailored}
  policy:
    overrideRules:
      - clusterSelector: {clusterSelectorTerms: []}
        jsonPatchOverrides:
          - op: add
            path: /metadata/labels
            value: {region: "${MEMBER-CLUSTER-LABEL-KEY-region}"}
---
apiVersion: placement.kubernetes-fleet.io/v1
kind: ResourceOverride
metadata:
  namespace: tailored
  name: settings
spec:
  resourceSelectors:
    - {group: "", version: v1, kind: ConfigMap, name: settings}
  policy:
    overrideRules:
      - clusterSelector: {clusterSelectorTerms: []}
        jsonPatchOverrides:
          - {op: replace, path: /data/greeting, value: "hello from ${MEMBER-CLUSTER-NAME}"}
      - clusterSelector:
          clusterSelectorTerms:
            - labelSelector:
                matchLabels: {env: staging}
        overrideType: Delete
---
apiVersion: placement.kubernetes-fleet.io/v1
kind: ClusterResourcePlacement
metadata:
  name: tailored
spec:
  resourceSelectors:
    - {group: "", version: v1, kind: Namespace, name: tailored}
