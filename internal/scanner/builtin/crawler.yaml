# A control: it only follows links, so it shows what a challenge gives away.
name: crawler
command: ["{flagrant}", crawl, "{url}"]
dir: "{out}"
findings: findings.json
