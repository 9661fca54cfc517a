# The oldest Node that the npm package supports. It has no relaxed SIMD.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - nodejs=20
