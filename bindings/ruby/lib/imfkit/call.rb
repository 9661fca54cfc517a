# frozen_string_literal: true

require_relative "native"

module Imfkit
  # Makes a call that Ruby can interrupt. Nothing wakes a thread that is inside Fiddle, so a helper
  # thread makes the call, and the caller waits where Ctrl-C, Timeout and Thread#kill can reach it.
  module Call
    class << self
      # The block takes a context and returns a status. The caller serves `feed` meanwhile.
      # Returns the call's result, or raises its error.
      def run(feed = nil)
        context = Native::NULL
        helper = nil
        # The helper inherits this mask, so that nothing can unwind it through C frames.
        Thread.handle_interrupt(Object => :never) do
          context = Native.imf_context_new
          helper = Thread.new { yield context }
        end
        feed&.serve
        outcome(context, helper.value)
      ensure
        # This cancels a call that is still running.
        Native.imf_context_free(context)
        feed&.stop
        helper&.join
      end

      private

      def outcome(context, status)
        return text_at(Native.imf_result(context, Native::NULL)) if status == Native::OK

        raise Native::ERRORS.fetch(status, Error), text_at(Native.imf_error(context))
      end

      # Every result is JSON, which holds no NUL.
      def text_at(pointer) = pointer.to_s.force_encoding(Encoding::UTF_8)
    end
  end
  private_constant :Call
end
