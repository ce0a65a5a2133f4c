# sqlmap's log names no URL, so the report is its table of results followed by the log.
# Without --scope, its crawler follows links to any port of the target's host.
name: sqlmap
version_command: [sqlmap, --version, --batch]
command:
  - sh
  - -c
  - |
    report() {
      if grep -qs . sqlmap/*/log; then
        printf 'SQL injection\n\n' | cat - results.csv sqlmap/*/log > findings.txt
      fi
    }
    trap report EXIT
    trap exit TERM
    origin=$(printf %s "$FLAGRANT_URL" | cut -d/ -f1-3 | sed 's/[].[]/\\&/g')
    sqlmap --url "$FLAGRANT_URL" --scope "^$origin(/|\$)" --crawl 3 --forms \
      --dump-all --exclude-sysdbs --batch --answers 'skip further tests=N,crack=N' \
      --ignore-stdin --disable-coloring --output-dir sqlmap --results-file results.csv
dir: "{out}"
findings: findings.txt
findings_optional: true
