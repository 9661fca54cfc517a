id: cyrl-grek-latn-1.0
task: translit
source_script: Cyrl, Grek
target: Latn
license: BSD-3-Clause
trained_from: scratch, on words that examples/train.py generates
