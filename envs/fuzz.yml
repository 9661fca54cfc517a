# libFuzzer comes with clang.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clangxx=20
  - compiler-rt=20
  - sysroot_linux-64=2.28
  - libstdcxx-devel_linux-64=14
  - libgcc-devel_linux-64=14
