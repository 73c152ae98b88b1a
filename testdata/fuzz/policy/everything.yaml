# Every key.
event: cpu-clock
confidence: 99%
min-effect: 5 %
min-share: 0.5%
relative: no
only-rules: false
total:
  max-increase: 10%
  budget: 20ms
rules:
  - &strict
    function: [parse, "lex_*", "/^eval(_[a-z]+){0,2}$/"]
    measure: total
    max-increase: 8%
  - <<: *strict
    name: the library
    binary: libc.so*
    budget: 1500 samples
    optional: true
ignore:
  - "*_lock"
renames:
  old_name: new_name
health:
  max-unknown: 10%
  max-lost: 1%
  min-samples: 1_000
  allow-damage: true
  allow-other-machine: yes
