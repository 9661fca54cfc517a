# frozen_string_literal: true

module Imfkit
  # The base of the gem's errors. This class itself is raised only for a fault in the library.
  class Error < StandardError; end

  # An option is wrong, or the model has been closed.
  class UsageError < Error; end

  # The zip or a text is wrong, and will fail again.
  class InputError < Error; end

  # The zip is another exporter's. `imf export OLD.zip` converts it.
  class ForeignZipError < InputError; end

  # Reading failed, or memory ran out. The same call may succeed later.
  class IoError < Error; end
end
