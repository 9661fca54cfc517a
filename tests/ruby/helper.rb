# frozen_string_literal: true

# tests/python/test_ruby.py runs these files against the installed gem.

require "imfkit"
require "minitest/autorun"
require "stringio"

# What the tests share.
class GemTest < Minitest::Test
  ROOT = File.expand_path("../..", __dir__)
  UPPER = "#{ROOT}/tests/released/0.2/release/upper/upper-1.0-int8.zip".freeze
  PLANE = "#{ROOT}/tests/released/0.2/release/plane/arab-plane-1.0-int8.zip".freeze
  FOREIGN = "#{ROOT}/tests/released/0.1/release/upper/upper-1.0-int8.zip".freeze
  WORDS = %w[bad face cab deaf jig head].freeze
  CANCELLED = 5

  def model = @model ||= Imfkit::Model.new(UPPER, threads: 2)

  def assert_usable(one = model) = assert_equal(WORDS.map(&:upcase), one.translate(WORDS))

  def assert_refused(error, message, &) = assert_match(message, assert_raises(error, &).message)

  # It takes far longer than any test, unless it is stopped.
  def long_call
    model.translate(Array.new(4000) { "#{_1} #{"abcdefghij" * 20}" }, raw: true, beam: 32)
  end

  # Waits for a thread to be inside the library without Ruby's lock, which Ruby reports as sleep.
  # That thread's value is the status of its call.
  def await_library(calling_thread)
    while calling_thread.alive?
      inside = Thread.list.find do |thread|
        thread.status == "sleep" && thread.backtrace&.first&.include?("imfkit/native.rb")
      end
      return inside if inside

      sleep 0.001
    end
    flunk "no other thread ran during the call"
  end

  def during_long_call
    assert_usable
    calling_thread = Thread.new { long_call }
    yield await_library(calling_thread), calling_thread
  ensure
    calling_thread&.kill&.join
  end

  # The child answers through its exit status, and skips Minitest's own exit handler.
  def assert_in_child
    child = fork do
      yield
      exit!(0)
    rescue Minitest::Assertion, StandardError => e
      warn e.full_message
      exit!(1)
    end
    assert_predicate Process.wait2(child).last, :success?
  end

  def compact = GC.verify_compaction_references(toward: :empty, **ROOM_TO_MOVE)

  ROOM_TO_MOVE = { (RUBY_VERSION < "3.2" ? :double_heap : :expand_heap) => true }.freeze
end
