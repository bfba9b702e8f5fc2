# The namespace shop and all in it, on every production member, changed on one member at a time.
apiVersion: placement.kubernetes-fleet.io/v1beta1
kind: ClusterResourcePlacement
metadata:
  name: shop
  labels:
    app: shop
spec:
  resourceSelectors:
    - group: ""
      version: v1
      kind: Namespace
      name: shop
  policy:
    placementType: PickAll
    affinity:
      clusterAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          clusterSelectorTerms:
            - labelSelector:
                matchLabels:
                  env: prod
  strategy:
    rollingUpdate:
      maxUnavailable: 1
