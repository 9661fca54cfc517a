# Writes checkpoints as transformers 5 saves them, and computes their logits.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pytorch-cpu=2.8.0
  - transformers=5.17.0
