# Lets workers run model-written programs under bubblewrap. Docker's default filters forbid the
# namespaces that it needs; the workers still have no capability and are not root.
#   docker compose -f compose.yaml -f compose.sandbox.yaml up --detach
services:
  worker:
    security_opt: ["seccomp=unconfined", "apparmor=unconfined"]
