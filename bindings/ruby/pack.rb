# frozen_string_literal: true

# Writes the gem, with the library and its licences inside: pack.rb LIBRARY FOLDER

require "fileutils"
require "json"
require "rubygems/package"
require "tmpdir"

ROOT = File.expand_path("../..", __dir__)
BUILD_ENV = "#{ROOT}/.envs/build".freeze

# The libraries of runtime/cmake/libraries.cmake come as headers from conda-forge, or as sources.
FROM_CONDA = %w[fast_float fmt libhwy nlohmann_json].freeze
FROM_SOURCE = %w[libyaml utf8proc zlib].freeze

def conda_licence(name)
  file = Dir.glob("conda-meta/#{name}-[0-9]*.json", base: BUILD_ENV).fetch(0)
  record = JSON.load_file(File.join(BUILD_ENV, file))
  "#{record["extracted_package_dir"] || record.dig("link", "source")}/info/licenses/."
end

def source_licence(name)
  libraries = File.read("#{ROOT}/runtime/cmake/libraries.cmake", encoding: "UTF-8")
  File.join(ROOT, ".envs/sources", *libraries.match(/use_source\((#{name}-\S+) (\S+)/).captures)
end

def licences
  paths = FROM_CONDA.to_h { [_1, conda_licence(_1)] }
  paths.update(FROM_SOURCE.to_h { [_1, source_licence(_1)] })
  paths["unicode"] = "#{ROOT}/runtime/unicode/LICENSE"
  # Only on Linux is the compiler's own runtime linked in.
  paths["gcc"] = "#{BUILD_ENV}/share/licenses/gcc/." if RUBY_PLATFORM.include?("linux")
  paths
end

library, folder = ARGV.map { File.expand_path(_1) }
Dir.mktmpdir do |stage|
  Dir.chdir(stage) do
    FileUtils.cp_r(%w[bindings/ruby/lib bindings/ruby/sig LICENSE].map { File.join(ROOT, _1) }, ".")
    FileUtils.cp("#{ROOT}/docs/guides/ruby.md", "README.md")
    FileUtils.cp(library, "lib/imfkit")
    licences.each { |name, path| FileUtils.cp_r(path, FileUtils.mkdir_p("licenses/#{name}").first) }
    # Root may install the gem for other users, whatever the umask was here.
    FileUtils.chmod_R("a+rX", ".")

    spec = Gem::Specification.load("#{ROOT}/bindings/ruby/imfkit.gemspec")
    FileUtils.mkdir_p(folder)
    Gem::Package.build(spec, false, false, File.join(folder, spec.file_name))
  end
end
