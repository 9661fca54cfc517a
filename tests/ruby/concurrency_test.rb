# frozen_string_literal: true

require "open3"
require "timeout"
require_relative "helper"

# Threads, forks and interrupts.
class ConcurrencyTest < GemTest
  def assert_stops_long_call(error, interrupt)
    assert_usable
    watcher = Thread.new(Thread.current) { |thread| await_library(thread).tap { interrupt.call } }
    assert_raises(error) { block_given? ? yield : long_call }
    assert_equal CANCELLED, watcher.value.value
    assert_usable
  end

  def test_ruby_runs_and_other_calls_finish_during_a_call
    during_long_call do |inside|
      assert_usable
      assert_predicate inside, :alive?
    end
  end

  def test_threads_get_their_own_answers
    one = model
    threads = WORDS.map { |word| Thread.new { Array.new(50) { one.translate(word) }.uniq } }
    assert_equal WORDS.map { [_1.upcase] }, threads.map(&:value)
  end

  def test_a_child_uses_and_closes_the_model_of_its_parent
    assert_usable
    assert_in_child do
      Array.new(4) { Thread.new { assert_usable } }.each(&:join)
      model.close
      assert_usable Imfkit::Model.new(UPPER)
    end
    assert_usable
  end

  def test_forks_while_other_threads_translate
    during_long_call do
      busy = Array.new(2) { Thread.new { loop { model.translate(WORDS) } } }
      20.times { assert_in_child { assert_usable && GC.start } }
    ensure
      busy.each { _1.kill.join }
    end
  end

  def test_ctrl_c_stops_a_call
    # A shell starts its background jobs with this signal ignored.
    previous = trap("INT", "DEFAULT")
    assert_stops_long_call(Interrupt, -> { Process.kill("INT", Process.pid) })
  ensure
    trap("INT", previous)
  end

  def test_timeout_stops_a_call
    assert_stops_long_call(Timeout::Error, -> {}) { Timeout.timeout(1) { long_call } }
  end

  def test_killing_a_thread_stops_its_call
    during_long_call do |inside, calling_thread|
      calling_thread.kill.join
      refute_predicate inside, :alive?
      assert_equal CANCELLED, inside.value
    end
    assert_usable
  end

  # Ruby delivers an interrupt as a method of C returns, so this tries each such place in a call.
  def test_no_interrupt_is_swallowed
    assert_usable
    (1..).each do |place|
      seen = 0
      trace = TracePoint.new(:c_return) { raise Interrupt if (seen += 1) == place }
      trace.enable(target_thread: Thread.current) { model.translate("bad") }
      assert_operator seen, :<, place
      break
    rescue Interrupt
      assert_usable
    end
  end

  def test_ruby_exits_while_threads_are_in_the_library
    output, status = Open3.capture2e(RbConfig.ruby, "-rimfkit", "-e", <<~RUBY, UPPER)
      model = Imfkit::Model.new(ARGV[0])
      reader, _writer = IO.pipe
      Thread.new { Imfkit::Model.from_io(reader) }
      Thread.new { model.translate(Array.new(4000) { "\#{_1}" * 50 }, raw: true, beam: 32) }
      sleep 0.01 until Thread.list.count { _1.status == "sleep" } == 4
    RUBY
    assert_equal ["", 0], [output, status.exitstatus]
  end
end
