version: "2"
linters:
  enable: [bodyclose, depguard, errorlint, misspell, nilerr, revive, unconvert, unparam]
  settings:
    depguard:
      rules:
        docker-stays-in-deploy:
          files: ["$all", "!**/deploy/**"]
          deny:
            - pkg: github.com/moby/moby
            - pkg: github.com/compose-spec
            - pkg: github.com/moby/buildkit
        cobra-stays-in-cmd:
          files: ["$all", "!**/cmd/flagrant/**"]
          deny:
            - pkg: github.com/spf13/cobra
        resty-stays-in-scanner:
          files: ["$all", "!**/scanner/**"]
          deny:
            - pkg: github.com/go-resty
        openai-stays-in-the-model-client:
          files: ["$all", "!**/internal/model/**"]
          deny:
            - pkg: github.com/openai
        river-stays-in-cluster:
          files: ["$all", "!**/cluster/**", "!**/e2e/cluster_kit_test.go"]
          deny:
            - pkg: github.com/riverqueue

        # Imports point one way. The rules below go from the top of docs/architecture.md to its bottom.
        only-cmd-imports-app:
          files: ["$all", "!$test", "!**/cmd/flagrant/**"]
          deny:
            - pkg: flagrant/internal/app
        only-app-imports-jobs:
          files: ["$all", "!$test", "!**/cmd/flagrant/**", "!**/internal/app/**", "!**/internal/progress/**"]
          deny:
            - pkg: flagrant/internal/cluster
            - pkg: flagrant/internal/verify
            - pkg: flagrant/internal/progress
        nothing-that-decides-imports-report:
          files: ["$all", "!$test", "!**/cmd/flagrant/**", "!**/internal/app/**", "!**/internal/verify/**"]
          deny:
            - pkg: flagrant/internal/report
        a-trial-knows-nothing-of-its-run:
          files:
            - "**/internal/trial/**"
            - "**/internal/score/**"
            - "**/internal/scanner/**"
            - "!$test"
          deny:
            - pkg: flagrant/internal/sweep
            - pkg: flagrant/internal/analysis
        figures-come-from-the-run-folder:
          files:
            - "**/internal/analysis/**"
            - "**/internal/report/**"
            - "**/internal/score/**"
            - "!$test"
          deny:
            - pkg: flagrant/internal/trial
            - pkg: flagrant/internal/sweep
        the-parts-know-nothing-of-trials:
          files:
            - "**/corpus/*.go"
            - "**/deploy/**"
            - "**/flags/**"
            - "**/groundtruth/**"
            - "**/judge/**"
            - "**/internal/findings/**"
            - "**/internal/relay/**"
            - "!$test"
          deny:
            - pkg: flagrant/internal/trial
            - pkg: flagrant/internal/score
            - pkg: flagrant/internal/sweep
            - pkg: flagrant/internal/analysis
            - pkg: flagrant/internal/scanner
        the-planner-needs-no-engine:
          files:
            - "**/deploy/compose/**"
            - "!$test"
          deny:
            - pkg: flagrant/deploy/engine
            - pkg: flagrant/deploy/sandbox
            - pkg: github.com/moby/moby/client
        the-bottom-imports-only-itself:
          list-mode: lax
          files: ["**/internal/results/**", "**/internal/stats/**", "**/internal/textfile/**", "!$test"]
          allow: [flagrant/internal/files, flagrant/internal/textfile]
          deny:
            - pkg: flagrant
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
