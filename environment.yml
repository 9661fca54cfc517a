# Everything needed to build and run imf. The Makefile creates this environment in .envs/build.
name: imf
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cxx-compiler=1.11.0
  - sysroot_linux-64=2.28  # [linux]
  - cmake=4.1.3
  - ninja=1.13.2
  - ccache=4.14
  - patchelf=0.19.2  # [linux]
  - onnxruntime-cpp=1.24.2=*cpu*
  - libonnx=1.22.0
  - libprotobuf=7.35.1
  - libzip=1.11.4
  - isa-l=2.31.1
  - openssl=3.6
  - yaml-cpp=0.8.0
  - nlohmann_json=3.12.0
  - cereal=1.3.2
  - cli11=2.7.2
  - fast_float=8.1.0
  - fmt=12.2.0
  - indicators=2.3
  - eigen=5.0.1
  - libhwy=1.4.0
  - libcurl=8.20.0  # Later builds bring 36 MB of ICU, for cookies alone.
  - libboost-headers=1.91.0
  # These three are for a build with IMF_SYSTEM_LIBRARIES. Ours compiles them from source.
  - libutf8proc=2.11.3
  - yaml=0.2.5
  - zlib=1.3
  - libiconv=1.18
  - pcre2=10.47
  - gtest=1.17.0
  - rapidcheck=2023.4.13
