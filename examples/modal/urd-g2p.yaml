id: urd-g2p-1.0
task: g2p
source_script: Arab
target: IPA
trained_from: google/byt5-small
# A release needs the licence of your model.
license:
