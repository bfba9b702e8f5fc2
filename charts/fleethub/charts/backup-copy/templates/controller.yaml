{{ include "fleethub.controller" (dict "root" . "args" (list (include "fleethub.backupImage" .))) }}
