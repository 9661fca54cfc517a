id: khm-latn-1.0
task: translit
source_script: Khmr
target: Latn
trained_from: google/byt5-small
# A release needs the licence of your model.
license:
