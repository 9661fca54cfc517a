id: urd-diac-1.0
task: diacritization
source_script: Arab
target: Arab
trained_from: google/byt5-small
# A release needs the licence of your model.
license:
