# frozen_string_literal: true

# Bundler runs this for a gem that comes from a git URL, which has no library yet.

require "fileutils"
require "rbconfig"

root = File.expand_path("../..", __dir__)
system("make", "-C", root, "runtime", exception: true)
library = "#{root}/build/lib/libimf_runtime.#{RbConfig::CONFIG["SOEXT"]}"
FileUtils.cp(library, "#{__dir__}/lib/imfkit")
# RubyGems runs make next, for which nothing is left to do.
File.write("Makefile", "all clean install:\n")
