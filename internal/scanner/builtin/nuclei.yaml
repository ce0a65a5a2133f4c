# It uses the templates that are installed: run `nuclei -update-templates` once.
# Update checks, the public callback server and templates for protocols other
# than HTTP, such as DNS and WHOIS, are off.
name: nuclei
version_command: [nuclei, -version, -no-color, -disable-update-check]
command:
  [nuclei, -target, "{url}", -type, http, -jsonl, -output, "{out}/findings.jsonl", -omit-template,
   -silent, -no-color, -no-stdin, -disable-update-check, -no-interactsh]
dir: "{out}"
findings: findings.jsonl
findings_optional: true
