# A placement of the API that KubeFleet had before. hub-legacy-placement serves it, and `hubctl migrate -f` converts it.
apiVersion: v1
kind: Namespace
metadata:
  name: vintage
---
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: vintage
  name: settings
data:
  greeting: hello
---
apiVersion: fleet.azure.com/v1alpha1
kind: ClusterResourcePlacement
metadata:
  name: vintage
spec:
  resourceSelectors:
    - {group: "", version: v1, kind: Namespace, name: vintage}
  policy:
    affinity:
      clusterAffinity:
        clusterSelectorTerms:
          - labelSelector:
              matchLabels: {env: prod}
