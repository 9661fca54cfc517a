# frozen_string_literal: true

require_relative "helper"

# Closing, collecting and copying.
class LifetimeTest < GemTest
  # A model's threads end when it is freed, and Linux lists them.
  def system_threads = Dir.children("/proc/self/task")

  def test_a_closed_model_refuses_work_and_still_says_what_it_was
    refute_predicate model, :closed?
    2.times { model.close }
    assert_refused(Imfkit::UsageError, /closed/) { model.translate("bad") }
    assert_equal "#<Imfkit::Model upper-1.0 (closed)>", model.inspect
  end

  def test_a_running_call_outlives_close
    during_long_call do |inside, calling_thread|
      # Ruby reports sleep a moment before the library has taken the model.
      20.times { assert_usable }
      model.close
      GC.start
      assert_nil calling_thread.join(0.2)
      calling_thread.kill.join
      assert_equal CANCELLED, inside.value
    end
  end

  def test_the_collector_frees_a_model
    skip "only Linux lists threads" unless RUBY_PLATFORM.include?("linux")
    before = system_threads
    GC.disable
    Thread.new { 20.times { Imfkit::Model.new(UPPER, threads: 2) } }.join
    assert_operator (system_threads - before).size, :>=, 20
    GC.enable
    2.times { GC.start }
    assert_operator (system_threads - before).size, :<, 10
  end

  def test_a_copy_keeps_the_model_open_and_shares_its_closing
    copy = Thread.new { Imfkit::Model.new(UPPER).dup }.value
    2.times { GC.start }
    assert_usable copy.clone.freeze
    copy.dup.close
    assert_predicate copy, :closed?
  end

  def test_a_handle_cannot_be_dumped
    assert_refused(TypeError, /pass its path/) { Marshal.dump(model) }
  end

  def test_the_bytes_may_change_once_they_are_given
    bytes = File.binread(UPPER)
    one = Imfkit::Model.from_bytes(bytes)
    bytes.replace("\0" * bytes.bytesize)
    GC.start
    assert_usable one
  end

  def test_compaction_during_a_call
    during_long_call do |inside, calling_thread|
      compact
      assert_usable
      calling_thread.kill.join
      assert_equal CANCELLED, inside.value
    end
  end
end
