# frozen_string_literal: true

# pack.rb loads this in a folder that also has the library and the licences.
Gem::Specification.new do |spec|
  spec.name = "imfkit"
  spec.version = File.read(File.expand_path("../../runtime/version.txt", __dir__)).strip
  spec.summary = "Runs byte-level T5 models for transliteration, G2P and diacritization"
  spec.authors = ["The imf authors"]
  spec.license = "BSD-3-Clause"
  spec.platform = Gem::Platform.new([Gem::Platform.local.cpu, Gem::Platform.local.os])
  spec.files = Dir["**/*"].select { |path| File.file?(path) }
  spec.required_ruby_version = ">= 3.1"

  # Every Ruby comes with Fiddle, but from 4.0 on Bundler hides it unless a gem names it.
  spec.add_dependency "fiddle", "~> 1.1"
end
