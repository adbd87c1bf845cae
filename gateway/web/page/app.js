import {drawDay} from './chart.js';
import {clock, fill, html} from './dom.js';

const refresh = 2000, shownTimings = 10, shownParts = 500;
const units = {co2: 'ppm', temperature: '°C', supply_temperature: '°C', air_flow: 'm³/h', humidity: '%', damper: '%', pressure: 'hPa'};

let overview, day = {points: []};

const keyOf = room => `${room.gateway}/${room.id}`;
const count = (n, one, many) => `${n} ${n === 1 ? one : many}`;
const current = rooms => rooms.filter(room => !room.stale);
const estimated = rooms => current(rooms).filter(room => room.occupancy);
const people = rooms => estimated(rooms).reduce((sum, room) => sum + room.occupancy.count, 0);
const number = n => n.toLocaleString('en', {maximumFractionDigits: Math.abs(n) < 100 ? 1 : 0});
const quantity = (name, n) => `${number(n)}\u00a0${Object.hasOwn(units, name) ? units[name] : ''}`;
const dotted = (...texts) => texts.filter(Boolean).join(' · ');
const atLeast = occupancy => occupancy?.model === 'presence' && occupancy.count ? 'at least' : '';
const figure = (name, ...value) => html('div', {}, html('dt', {}, name), html('dd', {}, ...value));

// leftOut says how many of the rooms are in no total, if any are.
function leftOut(rooms) {
  const n = rooms.length - current(rooms).length;
  return n ? `${count(n, 'room', 'rooms')} left out` : '';
}

// byPresence says how many of the rooms add only a lower bound to a total, if any do.
function byPresence(rooms) {
  const n = estimated(rooms).filter(room => room.occupancy.model === 'presence').length;
  return n ? `${count(n, 'room', 'rooms')} by presence only` : '';
}

function likely({low, high, model} = {}) {
  return low < high && model !== 'presence' ? `likely ${low} to ${high}` : '';
}

function duration(seconds) {
  if (seconds < 1) return `${number(seconds * 1000)} ms`;
  if (seconds < 100) return `${number(seconds)} s`;
  return seconds < 6000 ? `${number(seconds / 60)} min` : `${number(seconds / 3600)} h`;
}

// groups returns [name, rooms] for each value of a field, in natural order.
function groups(rooms, field) {
  const byName = new Map();
  for (const room of rooms) byName.set(room[field], [...byName.get(room[field]) ?? [], room]);
  return [...byName].sort(([a], [b]) => a.localeCompare(b, 'en', {numeric: true}));
}

const chosen = () => overview.rooms.find(room => '#' + keyOf(room) === location.hash) ?? overview.rooms[0];

function roomTile(room) {
  const n = room.occupancy?.count, age = (Date.parse(overview.time) - Date.parse(room.time)) / 1000;
  const tile = html('button', {class: `room ${room.stale ? 'stale' : n ? 'occupied' : ''}`, 'aria-pressed': room === chosen(), 'data-key': keyOf(room)},
    html('b', {}, room.id),
    html('strong', {}, html('span', {}, atLeast(room.occupancy)), n ?? '–', html('span', {}, n === 1 ? 'person' : 'people')),
    html('span', {}, likely(room.occupancy)),
    html('span', {}, ['co2', 'temperature'].filter(q => q in room.values).map(q => quantity(q, room.values[q])).join(' · ')),
    html('span', {class: 'age'}, !room.time ? 'nothing yet' : room.gone ? 'renamed, moved or removed' : room.stale ? `stale for ${duration(age)}` : ''),
    ...Object.entries(room.queries).filter(([, result]) => result.alert).map(([id]) => html('span', {class: 'alert'}, `▲ ${id}`)));
  tile.addEventListener('click', () => {
    location.hash = keyOf(room);
    document.getElementById('day').scrollIntoView({block: 'nearest', behavior: 'smooth'});
  });
  return tile;
}

function showRooms() {
  const focused = document.activeElement?.dataset?.key;
  const summary = rooms => html('small', {},
    dotted(estimated(rooms).length ? count(people(rooms), 'person', 'people') : 'no current estimate', byPresence(rooms), leftOut(rooms)));
  fill('buildings', ...groups(overview.rooms, 'building').map(([building, rooms]) =>
    html('section', {class: 'card'}, html('h2', {}, `Building ${building}`, summary(rooms)),
      ...groups(rooms, 'floor').flatMap(([floor, rooms]) => [
        html('h3', {}, `Floor ${floor}`, summary(rooms)), html('div', {class: 'rooms'}, ...rooms.map(roomTile))]))));
  if (!overview.rooms.length) fill('buildings', html('section', {class: 'card'}, 'There is no room yet.'));
  [...document.querySelectorAll('.room')].find(tile => tile.dataset.key === focused)?.focus({preventScroll: true});
}

// showParts puts those with a fault first.
function showParts(id, parts) {
  fill(id, ...[...parts].sort((a, b) => a.ok - b.ok).slice(0, shownParts).map(part =>
    html('li', {class: part.ok ? '' : 'bad'}, html('span', {}, part.name, html('small', {}, part.kind)),
      html('b', {}, part.state.replaceAll('_', ' ')), html('p', {}, html('small', {}, part.detail)))));
}

function showOverview() {
  const {rooms, sensors} = overview;
  document.title = `${overview.name} · ${overview.program}`;
  fill('name', overview.name);
  fill('version', `${overview.program} ${overview.version}`);
  fill('problems', ...overview.problems.map(problem => html('li', {}, problem)));
  const known = estimated(rooms);
  fill('figures', figure('People now', known.length ? people(rooms) : '–', html('small', {}, dotted(byPresence(rooms), leftOut(rooms)))),
    figure('Rooms occupied', known.length ? `${known.filter(room => room.occupancy.occupied).length} of ${current(rooms).length}` : '–'),
    figure('Sensors healthy', `${sensors.filter(sensor => sensor.ok).length} of ${sensors.length}`),
    figure('Backlog', overview.backlog.toLocaleString('en')));
  showRooms();
  showParts('sensors', sensors);
  showParts('links', overview.links);
  fill('timings', ...overview.timings.slice(-shownTimings).reverse().map(t => html('tr', {},
    html('td', {}, t.room, html('small', {}, clock(t.time))),
    ...[duration(t.wait_s), duration(t.service_s), t.response_s ? duration(t.response_s) : '…'].map(cell => html('td', {}, cell)))));
}

async function get(path) {
  // A page opened as user:password@host may not fetch relative to that.
  const response = await fetch(new URL(path, location.origin + location.pathname), {signal: AbortSignal.timeout(15000)});
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function estimateFigures(occupancy) {
  if (!occupancy) return [];
  const figures = [figure('people', `${atLeast(occupancy)} ${occupancy.count}`.trim(), html('small', {}, likely(occupancy)))];
  return occupancy.air_changes ? [...figures, figure('air changes', `${number(occupancy.air_changes)}\u00a0/h`)] : figures;
}

// showDay asks again only for a new slot, and for a long day seldom.
async function showDay() {
  const room = chosen();
  document.getElementById('day').hidden = !room;
  if (!room) return;
  const stale = day.time !== room.time ? day.points.length * 50 : 60000;
  if (day.key !== keyOf(room) || Date.now() - day.fetched > stale) {
    const points = await get(`api/day?${new URLSearchParams({gateway: room.gateway, room: room.id})}`);
    if (keyOf(chosen()) !== keyOf(room)) return;
    day = {key: keyOf(room), time: room.time, fetched: Date.now(), points};
  }
  fill('day-title', room.id, html('small', {}, room.occupancy ? `${room.occupancy.model.replace('_', ' ')}, confidence ${room.occupancy.confidence}` : ''));
  fill('chart', drawDay(day.points, document.getElementById('chart').clientWidth));
  fill('values', ...estimateFigures(room.occupancy), ...Object.entries(room.values).map(([q, n]) => figure(q.replaceAll('_', ' '), quantity(q, n))),
    ...Object.entries(room.queries).map(([id, result]) => figure(id, number(result.value))));
}

async function update() {
  const live = document.getElementById('live');
  try {
    overview = await get('api/overview');
    showOverview();
    await showDay();
    live.className = '';
    live.textContent = `live, ${clock(overview.time)}`;
  } catch {
    live.className = 'lost';
    live.textContent = 'no answer';
  }
}

addEventListener('hashchange', update);
for (let first = true; ; first = false) {
  if (first || !document.hidden) await update();
  await new Promise(resolve => setTimeout(resolve, refresh));
}
