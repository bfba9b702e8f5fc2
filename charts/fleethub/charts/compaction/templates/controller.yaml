{{ include "fleethub.controller" (dict "root" . "args" (include "fleethub.podImageFlags" . | fromJsonArray)) }}
