# frozen_string_literal: true

require "json"
require_relative "call"
require_relative "feed"
require_relative "reply"
require_relative "request"

module Imfkit
  # A verified model, which any number of threads and forked children may share.
  #
  #   model = Imfkit::Model.new("my-model-1.0-int8.zip")
  #   model.translate("мир") # => "mir"
  class Model
    class << self
      # Opens a zip that is held in a String. The model keeps no reference to it.
      def from_bytes(bytes, **options)
        zip = Native.bytes(bytes)
        allocate.send(:load_zip, options) do |context, *rest|
          Native.imf_open_memory(context, zip, zip.size, *rest)
        end
      end

      # Opens a zip as it arrives from any object that has `read(size)`. The object is left open.
      def from_io(io, **options)
        feed = Feed.new(io)
        allocate.send(:load_zip, options, feed) do |context, *rest|
          feed.with_callback { |read| Native.imf_open_stream(context, read, nil, *rest) }
        end
      end
    end

    # Opens the zip at a path. The options are `threads:` and `lexicon:`.
    def initialize(path, **options)
      name = Native.c_string(File.path(path))
      load_zip(options) { |context, *rest| Native.imf_open_file(context, name, *rest) }
    end

    def id = @description[:id]
    def kind = @description[:kind]
    def task = @description[:task]
    def source_script = @description[:source_script]
    def digest = @description[:digest]
    def instruction_set = @description[:instruction_set]

    # Translates a String to a String, or an Array to an Array.
    def translate(texts, **options) = infer(texts, options)[:output]

    # Works like `translate`, but returns an Answer in place of each String.
    def answer(texts, **options) = Reply.answers(infer(texts, options, confidence: true))

    # Frees the weights, once the calls that are running have finished.
    def close = @handle.call_free

    def closed? = @handle.freed?

    def inspect = "#<#{self.class} #{id}#{" (closed)" if closed?}>"

    def marshal_dump
      raise TypeError, "a model cannot be dumped; pass its path, and open it there"
    end

    private

    # The block takes a context, the options and the place for the handle, and returns a status.
    def load_zip(options, feed = nil)
      json = Native.c_string(Request.json(options))
      slot = Fiddle::Pointer.malloc(Fiddle::SIZEOF_VOIDP, Fiddle::RUBY_FREE)
      Call.run(feed) do |context|
        # The handle gets its destructor on the helper thread, where no interrupt can come between.
        # Copies of the model share this one object, so it is closed only once.
        yield(context, json, slot).tap { @handle = Fiddle::Pointer.new(slot.ptr, 0, Native::CLOSE) }
      end
      description = Call.run { |context| Native.imf_describe(context, @handle) }
      @description = JSON.parse(description, symbolize_names: true, freeze: true)
      self
    end

    def infer(texts, options, **own)
      request = Native.bytes(Request.json(options, input: Request.input(texts), **own))
      reply = Call.run { |context| Native.imf_infer(context, @handle, request, request.size) }
      JSON.parse(reply, symbolize_names: true)
    end
  end
end
