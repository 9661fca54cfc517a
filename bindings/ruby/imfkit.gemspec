# frozen_string_literal: true

# pack.rb loads this in a folder that also has the library and the licences. Bundler loads it in
# a clone, where extconf.rb builds the library.
Gem::Specification.new do |spec|
  spec.name = "imfkit"
  spec.version = File.read(File.expand_path("../../runtime/version.txt", __dir__)).strip
  spec.summary = "Runs byte-level T5 models for transliteration, G2P and diacritization"
  spec.authors = ["The imf authors"]
  # The first is imf's own. The others are those of the libraries inside, and all of them apply.
  spec.licenses = ["BSD-3-Clause", "Apache-2.0", "GPL-3.0-only WITH GCC-exception-3.1",
                   "MIT", "Unicode-3.0", "Zlib"]
  spec.platform = Gem::Platform.new([Gem::Platform.local.cpu, Gem::Platform.local.os])
  spec.files = Dir["**/*"].select { |path| File.file?(path) }
  spec.extensions = Dir["extconf.rb"]
  spec.required_ruby_version = ">= 3.1"

  # Every Ruby comes with Fiddle, but from 4.0 on Bundler hides it unless a gem names it.
  spec.add_dependency "fiddle", "~> 1.1"
end
