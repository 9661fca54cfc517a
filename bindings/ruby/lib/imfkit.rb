# frozen_string_literal: true

require_relative "imfkit/model"

# Runs byte-level T5 models from IMF zips. Start with Imfkit::Model.
module Imfkit
  VERSION = Native.imf_version.to_s.force_encoding(Encoding::UTF_8).freeze
end
