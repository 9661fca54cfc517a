# frozen_string_literal: true

require "fileutils"
require "tmpdir"
require_relative "helper"

# Texts, options and paths, however Ruby has labelled them.
class EncodingsTest < GemTest
  TEXT = "bad мир"

  def test_other_encodings_are_converted
    %w[UTF-16LE UTF-32BE Windows-1251 EUC-JP].each do |encoding|
      assert_equal "BAD мир", model.translate(TEXT.encode(encoding))
    end
  end

  def test_utf8_without_its_label_is_read_and_left_as_it_was
    [Encoding::BINARY, Encoding::US_ASCII].each do |encoding|
      text = TEXT.dup.force_encoding(encoding)
      assert_equal ["BAD мир"], model.translate([text])
      assert_equal encoding, text.encoding
    end
  end

  def test_options_are_converted_too
    lexicon = { "bad".encode("UTF-16LE") => "зло".b }
    assert_equal "зло", model.translate("bad", lexicon:)
  end

  def test_invalid_text_is_named
    ["\xFF", "\xFF".b].each do |text|
      assert_refused(Imfkit::InputError, /index 1 is not valid UTF-8/) do
        model.translate(["bad", text])
      end
    end
    assert_refused(Imfkit::InputError, /input cannot be converted from UTF-16LE/) do
      model.translate("a".dup.force_encoding("UTF-16LE"))
    end
  end

  def test_a_path_is_its_bytes
    Dir.mktmpdir do |folder|
      path = "#{folder}/мир.zip"
      FileUtils.cp(UPPER, path)
      [path, path.b].each { assert_usable Imfkit::Model.new(_1) }
    end
  end
end
