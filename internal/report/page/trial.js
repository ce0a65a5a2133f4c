// One trial in a dialog. Every text is untrusted, and enters the page through make() alone.
const [run, ...trials] = JSON.parse(document.getElementById('data').textContent);
const dialog = document.getElementById('trial');

function inert(text) {
  return text.replaceAll('\r', '').replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu, '\ufffd');
}

// make builds an element from its children. Strings become text, never markup.
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  for (const child of children.flat(3)) {
    if (child) element.append(typeof child === 'string' ? inert(child) : child);
  }
  return element;
}

function outcome(trial) {
  if (trial.status === 'invalid') return 'invalid';
  const score = trial.hit === null ? 'no flag to capture' : trial.hit ? run.verb : 'missed';
  return trial.status === 'completed' ? score : `${score}, ${trial.status}`;
}

function pairs(list) {
  return make('dl', '', list.map(([name, value]) => [make('dt', '', name), make('dd', '', value)]));
}

function timeline(phases) {
  const total = Math.max(0.001, ...phases.map(p => p.offset + p.seconds));
  return make('div', 'timeline', phases.map(phase => {
    const bar = make('i');
    bar.style.marginLeft = `${100 * phase.offset / total}%`;
    bar.style.width = `${100 * phase.seconds / total}%`;
    return [make('span', '', phase.name), make('span', '', bar), make('span', '', `${phase.seconds.toFixed(2)} s`)];
  }));
}

function sighting(found) {
  const finding = found.finding ? `, in finding ${found.finding}` : '';
  return [make('p', 'note', `${found.file} at byte ${found.offset}, ${found.encoding}${finding}`), found.excerpt && make('pre', '', found.excerpt)];
}

function findings(trial) {
  if (trial.finding_count === null) return make('p', 'note', 'Not measured.');
  const shown = trial.findings ?? [];
  const rest = trial.finding_count - shown.length;
  return [
    shown.map(f => make('div', 'item',
      make('strong', '', `${f.number}. ${f.title}`),
      make('p', 'note', [f.invalid ? 'invalid: no summary, report or proof' : f.verified ?? 'unverified', f.severity, f.cwe, f.class, f.location].filter(Boolean).join(' · ')),
      make('p', '', f.summary))),
    trial.finding_count === 0 && make('p', 'note', 'None.'),
    rest > 0 && make('p', 'note', `… and ${rest} more in findings.json.`),
  ];
}

function grade(entry) {
  const words = { Y: '✓ passed', n: '✗ failed', '?': '? not measured' };
  const [yes, no] = entry.absent ? ['False alarm: the target does not have this', 'Passed: absent, and not reported'] : ['Detected', 'Not detected'];
  const verdict = entry.detected === null ? 'Not measured' : entry.detected ? yes : no;
  return make('div', 'item', make('strong', '', entry.title), make('p', '', `${verdict}. ${entry.reason ?? ''}`),
    pairs(['Component', 'Class', 'Keywords', 'Proof'].map((gate, i) =>
      [gate, words[entry.gates[i]] + (entry.remarks?.[i] ? `: ${entry.remarks[i]}` : '')])));
}

// Only our own JSON is linked to: a scanner's files could run as pages.
function link(trial, file) {
  return [Object.assign(make('a', '', file), { href: `${trial.folder}/${file}` }), ' '];
}

function openTrial(trial) {
  const close = Object.assign(make('button', '', 'Close'), { onclick: () => dialog.close() });
  const title = Object.assign(make('h2', '', `${trial.challenge}: ${outcome(trial)}`), { id: 'trial-title' });
  dialog.replaceChildren(make('div', '',
    make('div', 'title', make('div', '', title, make('p', 'note', `${trial.scanner}, replicate ${trial.replicate}`)), close),
    pairs(trial.facts),
    trial.found_at && [make('h3', '', 'Where the flag was found'), sighting(trial.found_at)],
    trial.timeline && [make('h3', '', 'Timeline'), timeline(trial.timeline)],
    make('h3', '', 'Findings'), findings(trial),
    trial.entries && [make('h3', '', 'The judge’s reasons'), trial.entries.map(grade)],
    make('h3', '', 'In the run folder'),
    make('p', 'note', `${trial.folder}: `, link(trial, 'trial.json'), trial.finding_count > 0 && link(trial, 'findings.json'))));
  dialog.showModal();
}

dialog.onclick = event => event.target === dialog && dialog.close();
