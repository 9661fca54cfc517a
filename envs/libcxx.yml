# For `make libcxx`. Zig is here only for the headers of macOS that it carries.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libcxx-devel=22.1.0
  - zig=0.15.2
