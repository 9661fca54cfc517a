id: ungated-1.0
task: translit
source_script: Latn
target: Latn
license: BSD-3-Clause
trained_from: random weights, on generated words of the letters a to j
