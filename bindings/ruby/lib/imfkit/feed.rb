# frozen_string_literal: true

require_relative "native"

module Imfkit
  # Gives an IO's bytes to the library's read callback. The callback only passes each request to the
  # caller's thread, so whatever the IO raises or throws has no C frames to cross.
  class Feed
    MOST_BYTES = 1 << 20

    def initialize(io)
      @io = io
      @requests = Thread::Queue.new
      @counts = Thread::Queue.new
    end

    # Yields the callback, on the thread that calls the library.
    def with_callback
      # Fiddle gives libffi the closure's own address, so compaction must not move it.
      pinned = Fiddle::Pinned.new(new_callback)
      yield pinned.ref
    ensure
      pinned&.clear
      @requests.close
    end

    # Answers the callback until the library has returned.
    def serve
      while (request = @requests.pop)
        @counts << fill(*request)
      end
    end

    # Makes every read fail from now on, so that the library returns.
    def stop = @counts.close

    private

    def new_callback
      parameters = [Native::POINTER, Native::POINTER, Native::SIZE]
      Fiddle::Closure::BlockCaller.new(Fiddle::TYPE_PTRDIFF_T, parameters) do |_, buffer, size|
        @requests << [buffer, [size, MOST_BYTES].min]
        @counts.pop || -1
      end
    end

    def fill(buffer, size)
      chunk = @io.read(size) || ""
      unless chunk.is_a?(String) && chunk.bytesize <= size
        raise UsageError, "#{@io.class}#read(#{size}) must give nil or at most that many bytes"
      end

      buffer[0, chunk.bytesize] = chunk
      chunk.bytesize
    end
  end
  private_constant :Feed
end
