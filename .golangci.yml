version: "2"

run:
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - forbidigo
    - funlen
    - gocognit
    - gocritic
    - intrange
    - lll
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - sqlclosecheck
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    forbidigo:
      forbid:
        - pattern: ^(fmt\.Print(f|ln)?|print(ln)?|os\.Exit|log\.(Fatal|Print).*)$
          msg: libraries return values and errors
        - pattern: ^rapid\.(Make)?Check$
          msg: internal/property runs it from a fixed seed
    funlen:
      lines: 70
      statements: 50
    gocognit:
      min-complexity: 25
    lll:
      line-length: 140
    misspell:
      locale: US
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling
    rules:
      - path: _test\.go|main\.go|internal/bench/
        text: libraries return
        linters: [forbidigo]
      - path: internal/property/
        linters: [forbidigo]
      - path: _test\.go
        linters: [funlen]
      - path: internal/asm/ # avo is made to be imported so, and then reads like assembly
        text: dot-imports
        linters: [revive]

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
