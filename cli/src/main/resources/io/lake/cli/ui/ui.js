// Names and values reach the page only as text nodes, never as markup.
const REFRESH_MILLIS = 5000;
const OUTCOMES = ['inserted', 'updated', 'deleted', 'moved', 'stale'];
const SPACES = ['live', 'log', 'history', 'staged', 'metadata'];

const byId = id => document.getElementById(id);
const currentTable = () => new URLSearchParams(location.hash.slice(1)).get('table');

let commits = [];
let chosenInstant = null;
let timer;
let newestRefresh = 0;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** Replaces only the nodes that differ, so that a click or a selection outlasts a refresh. */
function patch(node, next) {
  if (node.childNodes.length !== next.childNodes.length) {
    node.replaceChildren(...next.childNodes);
    return;
  }
  [...next.childNodes].forEach((child, at) => {
    const old = node.childNodes[at];
    if (old.cloneNode().isEqualNode(child.cloneNode())) patch(old, child);
    else old.replaceWith(child);
  });
}

/** Sets a part's content, and keeps the keyboard on the link that it was on. */
function show(id, ...children) {
  const part = byId(id);
  const next = part.cloneNode();
  next.append(...children);
  if (next.isEqualNode(part)) return;
  const focused = part.contains(document.activeElement) && document.activeElement.href;
  patch(part, next);
  [...part.querySelectorAll('a')].find(link => link.href === focused)?.focus();
}

function grid(columns, rows) {
  return element('table', {},
    element('thead', {}, element('tr', {}, ...columns.map(name => element('th', {scope: 'col'}, name)))),
    element('tbody', {}, ...rows.map(row => element('tr', {}, ...row.map(cell => element('td', {}, cell))))));
}

function size(bytes) {
  if (bytes === null) return '–';
  const unit = Math.floor(Math.log2(Math.max(1, bytes)) / 10);
  return unit === 0 ? `${bytes} B` : `${(bytes / 1024 ** unit).toFixed(1)} ${' KMGTPE'[unit]}B`;
}

function duration(seconds) {
  if (seconds === null) return '–';
  const [length, unit] = [[86400, 'days'], [3600, 'h'], [60, 'min']].find(([length]) => seconds >= 2 * length) ?? [1, 's'];
  return `${Math.floor(seconds / length)} ${unit}`;
}

const ago = seconds => seconds === null ? '–' : `${duration(seconds)} ago`;
const count = number => number === null ? '–' : number.toLocaleString('en');
const moment = instant => instant.replace(/(....)(..)(..)(..)(..)(..).*/, '$1-$2-$3 $4:$5:$6');
const badge = health => element('span', {className: health}, health);
const prose = text => element('span', {className: 'prose'}, text);
const withCommands = text => text.split('`').map((part, at) => at % 2 === 0 ? part : element('code', {}, part));
const key = (className, text) => element('span', {}, element('i', {className}), text);

function share(className, dimension, fraction) {
  const part = element('div', {className});
  part.style[dimension] = `${100 * fraction}%`;
  return part;
}

async function ask(question, parameters = {}) {
  const answer = await fetch(`api/${question}?${new URLSearchParams(parameters)}`);
  if (!answer.ok) throw new Error(await answer.text());
  return answer.json();
}

function showOverview(tables) {
  const unhealthy = tables.filter(table => table.problems.length > 0);
  show('summary', `${count(tables.length)} in all, ${count(unhealthy.length)} unhealthy`);
  show('tables', grid(
    ['Table', 'Health', 'Writer', 'Last commit', 'Size', 'Problems'],
    [...new Set([...unhealthy, ...tables])].map(table => [
      element('a', {href: `#${new URLSearchParams({table: table.table})}`}, table.table),
      badge(table.health), table.writer_state ?? '–', ago(table.last_commit_age_seconds), size(table.total_bytes),
      prose(table.problems.map(problem => problem.description).join(' '))])));
}

function showDetails(table) {
  show('health', badge(table.health));
  show('problems', ...table.problems.map(problem =>
    element('p', {className: 'problem'}, element('strong', {}, problem.description), ...withCommands(problem.way_out))));
  show('facts', ...[
    ['Writer', table.writer_state ?? '–'],
    ['Last commit', ago(table.last_commit_age_seconds)],
    ['Source lag', duration(table.source_lag_seconds)],
    ['Rows set aside', count(table.set_aside_rows)],
    ['Backlog', size(table.backlog_bytes)],
    ...table.syncs.map(sync => [`Lag of ${sync.name}`, duration(sync.lag_seconds)]),
    ['Size', size(table.total_bytes)],
  ].map(([name, value]) => element('div', {}, element('dt', {}, name), element('dd', {}, value))));
  show('space',
    element('div', {className: 'bar'}, ...SPACES.map(kind => share(kind, 'width', table[`${kind}_bytes`] / table.total_bytes))),
    element('p', {className: 'legend'}, ...SPACES.map(kind => key(kind, `${kind} ${size(table[`${kind}_bytes`])}`))));
  show('holds', table.holds.length === 0 ? 'No savepoint or consumer holds files back.' : grid(
    ['Held by', 'For', 'Size'],
    table.holds.map(hold => [`${hold.kind} ${hold.name}`, duration(hold.age_seconds), size(hold.bytes)])));
  showPartitions(table);
  if (!byId('lookup').hasChildNodes()) {
    show('lookup', ...table.key.map(name => element('label', {}, `${name} `, element('input', {name}))),
      table.key.length === 0 ? 'This table has no key.' : element('button', {}, 'Show versions'));
  }
}

function showPartitions({partitions, partition_count: total}) {
  const largest = Math.max(1, ...partitions.map(partition => partition.base_bytes + partition.log_bytes));
  show('shown', `${count(partitions.length)} of ${count(total)}`);
  show('partitions', grid(['Partition', 'Size', 'Backlog', 'Files', 'Live and logs'], partitions.map(partition => [
    partition.path || '(the whole table)', size(partition.base_bytes + partition.log_bytes), size(partition.log_bytes), count(partition.files),
    element('div', {className: 'bar'}, share('live', 'width', partition.base_bytes / largest), share('log', 'width', partition.log_bytes / largest))])));
}

function showPast(past) {
  commits = past.commits;
  showChart();
  show('schema', grid(['Since', 'Added', 'Removed'],
    past.schema_changes.toReversed().map(change => [moment(change.instant), prose(change.added.join(', ')), change.removed.join(', ')])));
}

const chosenCommit = () => commits.find(commit => commit.instant === chosenInstant) ?? commits.at(-1);

function showChart() {
  const rowsIn = commit => OUTCOMES.reduce((sum, outcome) => sum + (commit.rows[outcome] ?? 0), 0);
  const most = Math.max(1, ...commits.map(rowsIn));
  const chosen = chosenCommit();
  show('outcomes', ...OUTCOMES.map(outcome => key(outcome, outcome)), key('other', 'no rows, as in a compaction'),
    element('span', {className: 'quiet'}, `The last ${count(commits.length)} commits, of up to ${count(most)} rows`));
  show('chart', ...commits.map(commit => element('div', {className: commit === chosen ? 'chosen' : '', title: commit.instant},
    ...(rowsIn(commit) === 0 ? [share('other', 'height', 0.03)] : OUTCOMES.map(outcome => share(outcome, 'height', (commit.rows[outcome] ?? 0) / most))))));
  show('commit', chosen ? describe(chosen) : '');
}

function describe(commit) {
  const rows = OUTCOMES.filter(outcome => commit.rows[outcome]).map(outcome => `${count(commit.rows[outcome])} ${outcome}`);
  return `${moment(commit.instant)} ${commit.operation.toLowerCase()}: ${[...rows, size(commit.bytes)].join(', ')}`
    + (commit.writer ? `, in ${count(commit.millis)} ms, by ${commit.writer}` : '');
}

function choose(instant) {
  chosenInstant = instant ?? chosenInstant;
  showChart();
}

async function refresh() {
  clearTimeout(timer);
  const turn = ++newestRefresh;
  const table = currentTable();
  const ifNewest = action => answer => { if (turn === newestRefresh) action(answer); return answer; };
  let error = '';
  try {
    if (table === null) {
      await ask('tables').then(ifNewest(showOverview));
    } else {
      const status = await ask('table', {table, filter: byId('filter').value, order: byId('order').value}).then(ifNewest(showDetails));
      await ask('past', {table, commit: status.last_commit}).then(ifNewest(showPast));
    }
    show('updated', `Updated ${new Date().toLocaleTimeString()}`);
  } catch (failure) {
    error = `This page is not up to date: ${failure.message}`;
  }
  if (turn === newestRefresh) {
    show('error', error);
    byId('error').hidden = !error;
    timer = setTimeout(refresh, REFRESH_MILLIS);
  }
}

function navigate() {
  const table = currentTable();
  byId('overview').hidden = table !== null;
  byId('details').hidden = table === null;
  document.title = table === null ? 'Lake' : `${table} · Lake`;
  ['health', 'problems', 'facts', 'chart', 'commit', 'space', 'holds', 'schema', 'lookup', 'versions', 'partitions'].forEach(id => show(id));
  show('name', table ?? '');
  byId('filter').value = '';
  chosenInstant = null;
  document.querySelector('main:not([hidden]) h1').focus();
  refresh();
}

byId('chart').addEventListener('pointermove', event => choose(event.target.closest('[title]')?.title));
byId('chart').addEventListener('keydown', event => {
  const at = commits.indexOf(chosenCommit());
  const next = {ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: commits.length - 1}[event.key];
  if (next !== undefined) {
    event.preventDefault();
    choose(commits[next]?.instant);
  }
});
byId('lookup').addEventListener('submit', async event => {
  event.preventDefault();
  const values = [...new FormData(event.target)].map(([name, value]) => ['key', `${name}=${value}`]);
  try {
    const {columns, rows} = await ask('key', [['table', currentTable()], ...values]);
    show('versions', rows.length === 0 ? 'No retained commit has a row with this key.'
      : grid(columns, rows.toReversed().map(row => row.map(value => value ?? element('i', {className: 'quiet'}, 'null')))));
  } catch (failure) {
    show('versions', failure.message);
  }
});
byId('filter').addEventListener('input', refresh);
byId('order').addEventListener('change', refresh);
addEventListener('hashchange', navigate);
navigate();
