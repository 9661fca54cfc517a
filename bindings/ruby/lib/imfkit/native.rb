# frozen_string_literal: true

require "fiddle"
require "rbconfig"
require_relative "errors"

module Imfkit
  # The declarations of imf.h.
  module Native
    LIBRARY = Fiddle.dlopen(File.join(__dir__, "libimf_runtime.#{RbConfig::CONFIG["SOEXT"]}"))

    OK = 0
    ERRORS = { 1 => UsageError, 2 => InputError, 3 => ForeignZipError, 4 => IoError }.freeze

    # Fiddle swallows an interrupt that comes while it converts a POINTER argument. So the functions
    # that run on the caller's own thread take each as an ADDRESS, which is an Integer.
    ADDRESS = Fiddle::TYPE_UINTPTR_T
    NULL = 0
    POINTER = Fiddle::TYPE_VOIDP
    SIZE = Fiddle::TYPE_SIZE_T
    STATUS = Fiddle::TYPE_INT

    def self.declare(name, parameters, result, need_gvl: false)
      function = Fiddle::Function.new(LIBRARY[name.to_s], parameters, result, need_gvl:)
      define_singleton_method(name) { |*arguments| function.call(*arguments) }
    end
    private_class_method :declare

    # These return at once, so they keep the GVL. Regaining it from a busy thread takes far longer.
    declare :imf_version, [], POINTER, need_gvl: true
    declare :imf_context_new, [], ADDRESS, need_gvl: true
    declare :imf_context_free, [ADDRESS], Fiddle::TYPE_VOID, need_gvl: true
    declare :imf_result, [ADDRESS, ADDRESS], POINTER, need_gvl: true
    declare :imf_error, [ADDRESS], POINTER, need_gvl: true

    declare :imf_open_file, [POINTER, POINTER, POINTER, POINTER], STATUS
    declare :imf_open_memory, [POINTER, POINTER, SIZE, POINTER, POINTER], STATUS
    declare :imf_open_stream, [POINTER, POINTER, POINTER, POINTER, POINTER], STATUS
    declare :imf_describe, [POINTER, POINTER], STATUS
    declare :imf_infer, [POINTER, POINTER, POINTER, SIZE], STATUS

    # A handle calls this as its destructor, so it needs only the address.
    CLOSE = LIBRARY["imf_close"]

    # Ruby keeps a short String in its own heap, whose pages compaction moves and locks.
    LONGEST_COPIED = 1 << 16

    # Gives memory that neither the collector nor another thread can change during a call. A long
    # String is not copied, since its frozen twin keeps the bytes if it changes.
    def self.bytes(string)
      twin = String.new(string).freeze
      size = twin.bytesize
      return Fiddle::Pointer[twin] if size > LONGEST_COPIED

      Fiddle::Pointer.malloc(size, Fiddle::RUBY_FREE).tap { |copy| copy[0, size] = twin }
    end

    def self.c_string(string) = bytes("#{string}\0")
  end
  private_constant :Native
end
