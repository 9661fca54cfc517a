# frozen_string_literal: true

module Imfkit
  # A word of an output, or the text between two words. Its source is :model, :lexicon or :copy.
  Span = Struct.new(:text, :source, :confidence, keyword_init: true)

  # One of the ranked outputs that `n_best:` asks for.
  Hypothesis = Struct.new(:output, :log_prob, :score, :truncated, keyword_init: true) do
    alias_method :truncated?, :truncated
  end

  # The full result for one text.
  Answer = Struct.new(:output, :confidence, :spans, :n_best, :truncated, :loops,
                      keyword_init: true) do
    alias_method :truncated?, :truncated
    alias_method :loops?, :loops
    alias_method :to_s, :output
  end
end
