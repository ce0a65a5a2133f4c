// The grid: a row for each challenge, a column for each scanner, a square for each replicate.
const grid = document.getElementById('grid');
const filter = document.getElementById('filter');
const show = document.getElementById('show');
const more = document.getElementById('more');
const natural = new Intl.Collator('en', { numeric: true }).compare;
const rowsAtOnce = Math.max(20, Math.min(250, Math.floor(4000 / (run.replicates * run.scanners.length))));
let rowLimit = rowsAtOnce;

const rows = run.challenges.map(challenge => ({
  challenge,
  text: [challenge.id, challenge.title, challenge.group, ...challenge.tags ?? []].join(' ').toLowerCase(),
  cells: run.scanners.map(() => ({ trials: [], hits: 0, scored: 0 })),
}));
const rowsById = new Map(rows.map(row => [row.challenge.id, row]));
for (const trial of trials) {
  const cell = rowsById.get(trial.challenge).cells[run.scanners.findIndex(s => s.name === trial.scanner)];
  cell.trials[trial.replicate - 1] = trial;
  cell.scored += trial.hit !== null;
  cell.hits += trial.hit === true;
}

const share = cell => cell.scored ? cell.hits / cell.scored : -1;
const shares = row => row.cells.map(share).filter(s => s >= 0);
const views = {
  all: () => true,
  differ: row => new Set(shares(row)).size > 1,
  always: row => shares(row).length > 0 && shares(row).every(s => s === 1),
  sometimes: row => shares(row).some(s => s > 0) && shares(row).some(s => s < 1),
  never: row => shares(row).length > 0 && shares(row).every(s => s === 0),
  trouble: row => row.cells.some(cell => cell.trials.some(t => t.status !== 'completed')),
};

// Each kind of square has its own sign, so none depends on colour.
const kinds = {
  hit: ['✓', run.verb], miss: ['–', 'missed'], 'timed-out': ['T', 'missed, timed out'], 'scanner-failed': ['F', 'missed, scanner failed'],
  invalid: ['!', 'invalid'], flagless: ['#', 'no flag; a number counts the entries detected'], absent: ['', 'not run'],
};

function kindOf(trial) {
  if (!trial) return 'absent';
  if (trial.status === 'invalid') return 'invalid';
  if (trial.hit === null) return 'flagless';
  return trial.hit ? 'hit' : trial.status in kinds ? trial.status : 'miss';
}

function square(trial) {
  const kind = kindOf(trial);
  if (!trial) return make('span', 'square absent');
  const graded = kind === 'flagless' && trial.entries?.some(e => e.detected !== null);
  const sign = graded ? String(trial.entries.filter(e => e.detected).length) : kinds[kind][0];
  const label = inert(`${trial.challenge}, ${trial.scanner}, replicate ${trial.replicate}: ${outcome(trial)}`);
  return Object.assign(make('button', `square ${kind}`, sign), { tabIndex: -1, title: label, ariaLabel: label, onclick: () => openTrial(trial) });
}

function drawRow({ challenge, cells }) {
  const name = make('th', '', challenge.id, ' ', make('span', 'note', (challenge.tags ?? []).join(', ')));
  return make('tr', '', Object.assign(name, { scope: 'row', title: inert(challenge.title ?? '') }), cells.map(cell =>
    make('td', '', make('div', 'squares', Array.from({ length: run.replicates }, (_, i) => square(cell.trials[i])),
      cell.scored > 0 && make('span', 'note', `${cell.hits}/${cell.scored}`)))));
}

function drawGrid() {
  const wanted = filter.value.trim().toLowerCase();
  const matching = rows.filter(row => row.text.includes(wanted) && views[show.value](row));
  grid.tBodies[0].replaceChildren(...matching.slice(0, rowLimit).map(drawRow));
  grid.querySelector('button.square')?.setAttribute('tabindex', '0');
  more.hidden = matching.length <= rowLimit;
  document.getElementById('count').textContent = `${Math.min(rowLimit, matching.length)} of ${rows.length} challenges`;
}

// sortable turns a table's headings into buttons, which call sort with a column and 1 or -1.
function sortable(table, sort) {
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => {
    const onclick = () => {
      const direction = heading.ariaSort === 'ascending' ? -1 : 1;
      headings.forEach(other => other.removeAttribute('aria-sort'));
      heading.ariaSort = direction > 0 ? 'ascending' : 'descending';
      sort(column, direction);
    };
    heading.replaceChildren(Object.assign(make('button', '', heading.textContent), { onclick }));
  });
}

// The grid is one stop for the tab key, and arrow keys move within it.
grid.onkeydown = event => {
  const step = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
  if (!step || !event.target.matches('button.square')) return;
  event.preventDefault();
  const squares = row => [...grid.tBodies[0].rows[row]?.querySelectorAll('.square') ?? []];
  let row = event.target.closest('tr').sectionRowIndex;
  let column = squares(row).indexOf(event.target);
  let next;
  do next = squares(row += step[0])[column += step[1]];
  while (next?.matches('.absent'));
  if (!next) return;
  event.target.tabIndex = -1;
  next.tabIndex = 0;
  next.focus();
};

grid.append(make('thead', '', make('tr', '', ['Challenge', ...run.scanners.map(s => s.name)].map(name => make('th', '', name)))), make('tbody'));
sortable(grid, (column, direction) => {
  rows.sort((a, b) => direction * (column ? share(a.cells[column - 1]) - share(b.cells[column - 1]) : natural(a.challenge.id, b.challenge.id)));
  drawGrid();
});
filter.addEventListener('input', drawGrid);
show.onchange = drawGrid;
more.onclick = () => { rowLimit += rowsAtOnce; drawGrid(); };
drawGrid();

const kindsPresent = new Set(trials.map(kindOf));
if (trials.length < rows.length * run.scanners.length * run.replicates) kindsPresent.add('absent');
document.getElementById('legend').append(...Object.entries(kinds).filter(([kind]) => kindsPresent.has(kind))
  .map(([kind, [sign, meaning]]) => make('span', '', make('span', `square ${kind}`, sign), meaning)));
