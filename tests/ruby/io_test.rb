# frozen_string_literal: true

require_relative "helper"

# Opening from an IO, whatever that does while the library waits for it.
class IoTest < GemTest
  Reader = Struct.new(:block) do
    def read(size) = block.call(size)
  end

  def from_reads(&block) = Imfkit::Model.from_io(Reader.new(block))

  def test_short_reads_on_the_calling_thread
    zip = StringIO.new(File.binread(UPPER))
    threads = []
    assert_usable(from_reads { |size| zip.read([size, 999].min).tap { threads << Thread.current } })
    assert_equal [Thread.current], threads.uniq
  end

  def test_what_the_io_raises_or_throws_reaches_the_caller
    before = Thread.list
    assert_raises(Errno::ECONNRESET) { from_reads { raise Errno::ECONNRESET } }
    assert_equal 7, catch(:out) { from_reads { throw :out, 7 } }
    assert_empty Thread.list - before
  end

  def test_a_read_that_gives_too_much_is_refused
    assert_refused(Imfkit::UsageError, /at most/) { from_reads { |size| "x" * (size + 1) } }
  end

  def test_a_stalled_read_can_be_killed_and_its_helper_cannot
    reading = Thread::Queue.new
    before = Thread.list
    opening = Thread.new { from_reads { reading.push(true) && sleep } }
    reading.pop
    (helper,) = Thread.list - before - [opening]
    helper.kill
    opening.kill.join
    # Only a call that has returned from the library has a status.
    assert_kind_of Integer, helper.value
  end

  def test_compaction_while_the_library_waits_for_a_read
    zip = StringIO.new(File.binread(UPPER))
    one = from_reads do |size|
      compact if zip.pos.zero?
      zip.read([size, 999].min)
    end
    assert_usable one
  end
end
