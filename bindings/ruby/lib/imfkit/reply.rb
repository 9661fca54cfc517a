# frozen_string_literal: true

require_relative "answer"

module Imfkit
  # Reads the library's reply, which has a list under each key if the input was a list.
  module Reply
    class << self
      def answers(reply)
        return answer(reply) unless reply[:output].is_a?(Array)

        columns = reply.slice(*Answer.members)
        reply[:output].each_index.map { |row| answer(columns.transform_values { _1[row] }) }
      end

      private

      def answer(row)
        Answer.new(
          **row.slice(:output, :confidence),
          spans: row[:spans].map { Span.new(**_1, source: _1[:source].to_sym).freeze }.freeze,
          n_best: row.fetch(:n_best, []).map { Hypothesis.new(**_1).freeze }.freeze,
          truncated: row.fetch(:truncated, false),
          loops: row.fetch(:loops, false)
        ).freeze
      end
    end
  end
  private_constant :Reply
end
