# frozen_string_literal: true

require_relative "helper"

# Each mistake has its type and its cause.
class ErrorsTest < GemTest
  def each_way_to_open(bytes)
    yield -> { Imfkit::Model.from_bytes(bytes) }
    yield -> { Imfkit::Model.from_io(StringIO.new(bytes)) }
  end

  def test_a_foreign_zip_names_the_command_that_converts_it
    assert_refused(Imfkit::ForeignZipError, /imf export/) { Imfkit::Model.new(FOREIGN) }
    each_way_to_open(File.binread(FOREIGN)) do |open|
      assert_refused(Imfkit::ForeignZipError, /imf export/, &open)
    end
  end

  def test_a_missing_or_damaged_zip
    assert_refused(Imfkit::InputError, /absent.zip.*No such/) { Imfkit::Model.new("absent.zip") }
    ["", File.binread(UPPER, 50_000)].each do |bytes|
      each_way_to_open(bytes) { assert_refused(Imfkit::InputError, /not a zip/, &_1) }
    end
  end

  def test_the_library_judges_the_options
    assert_refused(Imfkit::UsageError, /"baem".*beam/) { model.translate("a", baem: 2) }
    assert_refused(Imfkit::UsageError, /"beam" must be/) { model.translate("a", beam: "wide") }
    assert_refused(Imfkit::UsageError, /threads, lexicon/) { Imfkit::Model.new(UPPER, beam: 2) }
    assert_usable
  end

  def test_a_keyword_cannot_replace_the_text
    assert_refused(Imfkit::UsageError, /input:/) { model.translate("a", input: "b") }
  end

  def test_a_value_of_the_wrong_class_is_not_turned_into_text
    assert_refused(TypeError, /String, not NilClass/) { model.translate(nil) }
    assert_refused(TypeError, /index 1 must be a String/) { model.translate(["a", 1]) }
    assert_refused(TypeError, /prefix:/) { model.translate("a", prefix: Object.new) }
    assert_raises(TypeError) { Imfkit::Model.from_bytes(42) }
    assert_raises(ArgumentError) { Imfkit::Model.new("#{UPPER}\0") }
  end

  def test_one_rescue_catches_them_all
    [Imfkit::UsageError, Imfkit::InputError, Imfkit::ForeignZipError, Imfkit::IoError].each do |one|
      assert_operator one, :<, Imfkit::Error
    end
    assert_operator Imfkit::Error, :<, StandardError
  end
end
