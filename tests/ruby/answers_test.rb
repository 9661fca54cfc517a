# frozen_string_literal: true

require "json"
require "open3"
require "pathname"
require_relative "helper"

# Every call here is well typed, so this file also runs under the checks of the RBS signatures.
class AnswersTest < GemTest
  LATIN = ["bad face", "A cab, 12 <b>jig</b> мир", "", "a" * 30].freeze
  ARABIC = ["سنش جاقس على المهقوغ (PDF)", "سُنش الجاقس"].freeze

  def imf_run(zip, texts, *flags)
    lines, status = Open3.capture2("#{ROOT}/build/bin/imf", "run", zip, "--json", *flags,
                                   stdin_data: texts.map { "#{_1}\n" }.join, binmode: true)
    assert_predicate status, :success?
    lines.force_encoding("UTF-8").lines.map { JSON.parse(_1, symbolize_names: true) }
  end

  def assert_as_imf_run(zip, texts, *flags, **options)
    rows = imf_run(zip, texts, *flags)
    one = Imfkit::Model.new(zip)
    assert_equal rows.map { _1[:output] }, one.translate(texts, **options)
    assert_equal rows.map { _1[:output] }, (texts.map { one.translate(_1, **options) })
    rows.zip(one.answer(texts, **options)) do |row, answer|
      assert_equal row.values_at(:output, :confidence, :truncated, :loops),
                   [answer.output, answer.confidence, answer.truncated?, answer.loops?]
      assert_equal row[:spans].map(&:values),
                   (answer.spans.map { [_1.text, _1.source.to_s, _1.confidence] })
    end
  end

  def test_a_seq2seq_model_answers_as_imf_run = assert_as_imf_run(UPPER, LATIN)

  def test_a_plane_model_answers_as_imf_run = assert_as_imf_run(PLANE, ARABIC)

  def test_keywords_mean_what_the_flags_do
    assert_as_imf_run(UPPER, LATIN, "--unit", "row", "--beam", "3", unit: :row, beam: 3)
    assert_as_imf_run(UPPER, LATIN, "--raw", "--max-len", "2", raw: true, max_len: 2, beam: nil)
  end

  def test_ranked_outputs
    expected = imf_run(UPPER, ["badge"], "--n-best", "3").first[:n_best]
    ranked = model.answer("badge", n_best: 3).n_best
    assert_equal 3, ranked.size
    assert_equal expected.map { _1.values_at(:output, :log_prob, :score, :truncated) },
                 (ranked.map { [_1.output, _1.log_prob, _1.score, _1.truncated?] })
    assert_empty model.answer("badge").n_best
  end

  def test_the_shape_follows_the_input
    assert_equal ["BAD", ["BAD"], []], (["bad", ["bad"], []].map { model.translate(_1) })
    assert_equal "BAD", model.answer("bad").to_s
    assert_empty model.answer([])
    assert_equal "A\0B", model.translate("a\0b")
  end

  def test_the_lexicon_of_a_call_replaces_that_of_the_model
    one = Imfkit::Model.new(UPPER, lexicon: { "bad" => "good" })
    assert_equal "good CAB", one.translate("bad cab")
    assert_equal "BAD taxi", one.translate("bad cab", lexicon: { cab: :taxi })
    assert_equal :lexicon, one.answer("bad").spans.first.source
  end

  def test_a_model_says_what_it_is
    assert_equal %w[upper-1.0 seq2seq translit Latn],
                 [model.id, model.kind, model.task, model.source_script]
    assert_equal "plane", Imfkit::Model.new(PLANE).kind
    assert_match(/\A\h{64}\z/, model.digest)
    refute_empty model.instruction_set
    assert_equal File.read("#{ROOT}/runtime/version.txt").strip, Imfkit::VERSION
  end

  def test_every_way_to_open_gives_the_same_model
    options = { threads: 1, lexicon: { "bad" => "good" } }
    [Imfkit::Model.new(Pathname(UPPER), **options),
     Imfkit::Model.from_bytes(File.binread(UPPER), **options),
     File.open(UPPER) { Imfkit::Model.from_io(_1, **options) }].each do |one|
      assert_equal "good CAB", one.translate("bad cab")
      one.close
      assert_predicate one, :closed?
    end
  end
end
