# What the runners import, and the types that mypy checks against.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pip:
      - modal==1.7.1
      - ray[data]==2.61.0
      - pyyaml==6.0.3
      - types-pyyaml
