# What `make package` needs beside the build's own tools.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - python-build=1.6.1
  - auditwheel=6.6.0  # [linux]
