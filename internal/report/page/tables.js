// The other tables sort, fold when long and, if they name challenges, follow the filter.
function order(a, b) {
  const [x, y] = [a, b].map(cell => cell.dataset.rate ?? cell.textContent);
  return parseFloat(x) - parseFloat(y) || natural(x, y);
}

for (const table of document.querySelectorAll('.table table')) {
  const body = table.tBodies[0];
  const challengeColumn = [...table.tHead.rows[0].cells].findIndex(cell => cell.textContent === 'Challenge');
  const unfold = make('button');
  let limit = Number(table.closest('section').dataset.rows);
  const draw = () => {
    const wanted = challengeColumn < 0 || table.closest('.card') ? '' : filter.value.trim().toLowerCase();
    let matching = 0;
    for (const row of body.rows) {
      const about = rowsById.get(row.cells[challengeColumn]?.textContent)?.text ?? '';
      row.hidden = !(about + row.textContent.toLowerCase()).includes(wanted) || ++matching > limit;
    }
    unfold.hidden = matching <= limit;
    unfold.textContent = `Show all ${matching}`;
  };
  for (const cell of body.querySelectorAll('td')) {
    cell.className = cell.textContent.length < 24 ? 'short' : cell.textContent.length > 60 ? 'long' : '';
  }
  unfold.onclick = () => { limit = Infinity; draw(); };
  table.parentElement.after(unfold);
  sortable(table, (column, direction) => {
    body.append(...[...body.rows].sort((a, b) => direction * order(a.cells[column], b.cells[column])));
    draw();
  });
  filter.addEventListener('input', draw);
  draw();
}

document.getElementById('theme').onclick = () => {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  dataset.theme = dark ? 'light' : 'dark';
};
