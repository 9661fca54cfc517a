id: arab-plane-1.0
task: diacritization
source_script: Arab
target: Arab
license: BSD-3-Clause
trained_from: scratch, on sentences that examples/train_plane.py generates
