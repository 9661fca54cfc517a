# The cross-compiler and the emulator of `make test-arm`. arm-root.sh brings the libraries.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_impl_linux-aarch64=14.3.0
  - sysroot_linux-aarch64=2.28
  - qemu-execve-aarch64=10.2.2
