# For the sanitizers and libFuzzer. It is the linters' version, so the two share their downloads.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clangxx=22.1.0
  - compiler-rt=22.1.0
  - sysroot_linux-64=2.28
  - libstdcxx-devel_linux-64=14
  - libgcc-devel_linux-64=14
