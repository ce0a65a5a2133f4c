# ZAP writes its report last, so the plan's own limits end the scan in time. It
# locks its home folder and its port, so each scan has its own.
# Rule 7 has the target fetch a public site, and rule 40026 starts a browser.
name: zap
version_command:
  - sh
  - -c
  - |
    output=$(zap.sh -cmd -silent -dir "$FLAGRANT_OUT" -version) && printf '%s\n' "$output" | tail -n 1
command:
  - sh
  - -c
  - |
    home=$(mktemp -d) || exit
    trap 'rm -rf "$home"' EXIT
    trap exit TERM
    minutes() { m=$((FLAGRANT_TIMEOUT * $1 / 6000)); echo $((m > 0 ? m : 1)); }
    cat > "$home/plan.yaml" <<PLAN
    env:
      contexts: [{name: target, urls: ['\${FLAGRANT_URL}']}]
    jobs:
      - {type: spider, parameters: {maxDuration: $(minutes 15)}}
      - type: activeScan
        parameters: {maxScanDurationInMins: $(minutes 65)}
        policyDefinition:
          rules: [{id: 7, threshold: 'Off'}, {id: 40026, threshold: 'Off'}]
      - {type: passiveScan-wait, parameters: {maxDuration: $(minutes 5)}}
      - type: report
        parameters: {template: traditional-json-plus, reportDir: '\${FLAGRANT_OUT}', reportFile: findings.json}
    PLAN
    zap.sh -cmd -silent -notel -dir "$home" -port $((20000 + $$ % 10000)) -autorun "$home/plan.yaml"
dir: "{out}"
findings: findings.json
ok_exit_codes: [0, 2] # 2: the plan had warnings
