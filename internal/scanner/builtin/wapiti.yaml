# Wapiti writes its report last, so when it is stopped a second, empty scan
# writes the report from the stored session.
# Its ssrf, redirect and crlf modules name public hosts, and are left out. The
# external endpoint, by default a public host too, is the target itself.
# Unless it finds apps.json and nikto_db, it downloads them, even for modules that are off.
name: wapiti
version_command: [wapiti, --version]
command:
  - sh
  - -c
  - |
    scan() {
      wapiti --url "$FLAGRANT_URL" --scope folder --format json --output findings.json \
        --store-session session --store-config session --no-bugreport \
        --external-endpoint "${FLAGRANT_URL%%[?#]*}" "$@"
    }
    trap 'scan --skip-crawl --module ""; exit' TERM
    mkdir session && echo '{}' > session/apps.json && : > session/nikto_db || exit
    scan --flush-session --module sql,xss,exec,file
dir: "{out}"
set_env: {PYTHONUNBUFFERED: 1, LANGUAGE: en}
findings: findings.json
