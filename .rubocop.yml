AllCops:
  TargetRubyVersion: 3.1
  NewCops: enable
  SuggestExtensions: false

Layout/LineLength:
  Max: 100

Style/StringLiterals:
  EnforcedStyle: double_quotes

Style/StringLiteralsInInterpolation:
  EnforcedStyle: double_quotes

# The gem is not pushed to a registry.
Gemspec/RequireMFA:
  Enabled: false

Metrics/MethodLength:
  Max: 15

# Each assertion counts as a branch.
Metrics/AbcSize:
  Exclude: [tests/ruby/*]
