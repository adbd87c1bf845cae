import {clock, svg} from './dom.js';

const height = 230, top = 10, bottom = 206, margin = 40, minute = 60e3;

// roundUp returns a maximum whose quarters are round.
function roundUp(value, least) {
  const quarter = Math.max(value, least) / 4, unit = 10 ** Math.floor(Math.log10(quarter));
  return 4 * unit * [1, 2, 3, 5, 10].find(step => step * unit >= quarter);
}

// runs splits the points that have a field wherever some are missing.
function runs(points, field, gap) {
  const all = [];
  let last;
  for (const point of points.filter(p => p[field] !== undefined)) {
    if (!last || point.at - last.at > gap) all.push([]);
    all.at(-1).push(last = point);
  }
  return all;
}

export function drawDay(day, width) {
  if (!day.length) return 'No transaction in the last 24 hours.';
  const points = day.map(p => ({...p, at: Date.parse(p.time)}));
  const to = points.at(-1).at, from = Math.min(points[0].at, to - 4 * minute);
  const steps = points.slice(1).map((p, i) => p.at - points[i].at).sort((a, b) => a - b);
  const gap = 3.5 * (steps[steps.length >> 1] ?? minute);
  const most = field => Math.max(...points.map(p => p[field] ?? 0));
  const mostCO2 = roundUp(most('co2'), 800), mostPeople = roundUp(Math.max(most('people'), most('high')), 4);
  const x = at => margin + (at - from) / (to - from) * (width - 2 * margin + 10);
  const y = (value, limit) => bottom - value / limit * (bottom - top);
  const chart = svg('svg', {viewBox: `0 0 ${width} ${height}`, role: 'img', 'aria-label': 'CO2 and people over the last day'});

  for (let quarter = 0; quarter <= 4; quarter++) {
    const level = y(quarter, 4);
    chart.append(
      svg('path', {class: 'rule', d: `M${margin} ${level}H${x(to)}`}),
      svg('text', {x: margin - 6, y: level + 4, 'text-anchor': 'end'}, mostCO2 * quarter / 4),
      svg('text', {x: x(to) + 6, y: level + 4}, mostPeople * quarter / 4));
  }
  const tick = minute * ([1, 2, 5, 10, 15, 30, 60, 120, 180, 360].find(m => (to - from) / (m * minute) <= width / 80) ?? 720);
  const offset = new Date(to).getTimezoneOffset() * minute;
  for (let at = Math.ceil((from - offset) / tick) * tick + offset; at <= to; at += tick) {
    chart.append(svg('text', {x: x(at), y: height - 5, 'text-anchor': 'middle'}, clock(at)));
  }
  for (const run of runs(points, 'high', gap)) {
    const along = run.map(p => `H${x(p.at)}V${y(p.high, mostPeople)}`).join('');
    const back = run.map(p => `V${y(p.low ?? 0, mostPeople)}H${x(p.at)}`).reverse().join('');
    chart.append(svg('path', {class: 'likely', d: `M${x(run[0].at)} ${y(run[0].high, mostPeople)}${along}h1${back}z`}));
  }
  for (const run of runs(points, 'people', gap)) {
    const stairs = run.map(p => `H${x(p.at)}V${y(p.people, mostPeople)}`).join('');
    chart.append(svg('path', {class: 'people', d: `M${x(run[0].at)} ${bottom}${stairs}h1V${bottom}z`}));
  }
  for (const run of runs(points, 'co2', gap)) {
    chart.append(svg('path', {class: 'co2', d: `M${run.map(p => `${x(p.at)} ${y(p.co2, mostCO2)}`).join('L')}h0`}));
  }
  for (const p of points) {
    const cx = x(p.at), cy = y(p.co2 ?? 0, mostCO2);
    if (p.imputed) chart.append(svg('circle', {class: 'imputed', cx, cy, r: 4}, svg('title', {}, `${clock(p.at)}: imputed`)));
    if (p.revised) chart.append(svg('path', {class: 'revised', d: `M${cx} ${cy - 4}l4 4-4 4-4-4z`}, svg('title', {}, `${clock(p.at)}: revised`)));
  }
  return chart;
}
