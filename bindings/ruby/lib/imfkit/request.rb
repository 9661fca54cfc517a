# frozen_string_literal: true

require "json"
require_relative "errors"

module Imfkit
  # Writes texts and keywords as the library's JSON. Only the library knows the options.
  module Request
    # Under LANG=C, and from sockets, UTF-8 text arrives labelled with these encodings.
    UNLABELLED = [Encoding::BINARY, Encoding::US_ASCII].freeze

    class << self
      # `own` has the keys that the gem sets, which a keyword must not replace.
      def json(keywords, **own)
        options = keywords.to_h { |name, value| [name.to_sym, option(value, "#{name}:")] }
        JSON.generate(options.merge(own) { |name| raise UsageError, "leave out #{name}:" })
      end

      def input(texts)
        list = Array.try_convert(texts)
        return text(texts, "the input") unless list

        list.each_with_index.map { |one, index| text(one, "the input at index #{index}") }
      end

      private

      def option(value, place)
        case value
        when nil, true, false, Integer then value
        when String, Symbol then text(value.to_s, "a text in #{place}")
        when Array then value.map { |item| option(item, place) }
        when Hash then value.to_h { |word, answer| [option(word, place), option(answer, place)] }
        else raise TypeError, "#{place} cannot take a value of class #{value.class}"
        end
      end

      def text(value, place)
        string = String.try_convert(value)
        raise TypeError, "#{place} must be a String, not #{value.class}" unless string

        utf8 = in_utf8(String.new(string))
        return utf8 if utf8.valid_encoding?

        raise InputError, "#{place} is not valid UTF-8; name its encoding with " \
                          "String#force_encoding, or mend it with String#scrub"
      rescue EncodingError => e
        raise InputError, "#{place} cannot be converted from #{string.encoding}: #{e.message}"
      end

      def in_utf8(copy)
        return copy.force_encoding(Encoding::UTF_8) if UNLABELLED.include?(copy.encoding)

        copy.encode(Encoding::UTF_8)
      end
    end
  end
  private_constant :Request
end
