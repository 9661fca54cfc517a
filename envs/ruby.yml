# Packs the gem, checks its signatures, and runs its tests.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - ruby=4.0
