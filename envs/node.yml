# Runs the JavaScript interop tests.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - nodejs=22
