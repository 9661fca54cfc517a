# Settings for runners/modal_export.py. The registry's whole folder is copied into the containers.
registry: registry.yaml
# Results go to /imf/<model>/ on this volume.
models_volume: secryst-models
# Where to mount the volumes that hold checkpoints and test data.
volumes:
  /checkpoints: secryst-checkpoints
  /data: secryst-datasets
cpus: 4
memory_mb: 8192  # Or [request, limit].
# Modal secrets for the containers, such as one that holds HF_TOKEN.
secrets: []
shards: 8  # Containers for each model's gate.
