// A seamless map's cells on the live map: who owns each, and how much load it has.
import { byId } from './view.js';

/** @import {Cells} from './api.js' */

/** Below this many pixels, a cell has no outline. */
const OUTLINED = 6;

/**
 * The golden angle keeps any number of neighbours apart.
 * @param {number} region
 * @param {number} opacity
 */
const colour = (region, opacity) => `hsl(${(30 + region * 137.5) % 360} 80% 60% / ${opacity})`;

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Cells} cells
 * @param {(x: number, z: number) => {x: number, y: number}} place
 */
export function paint(pen, { low, cell_size, columns, owners, loads }, place) {
  const corner = place(low[0], low[1]);
  const side = place(low[0] + cell_size, low[1]).x - corner.x;
  const busiest = loads.reduce((a, b) => Math.max(a, b), 1);
  const gap = side < OUTLINED ? 0 : 1;
  owners.forEach((owner, cell) => {
    pen.fillStyle = colour(owner, 0.2 + 0.6 * Math.sqrt(loads[cell] / busiest));
    pen.fillRect(corner.x + (cell % columns) * side, corner.y + Math.floor(cell / columns) * side, side - gap, side - gap);
  });
}

/** @param {Cells | null} cells */
export function describe(cells) {
  byId('seamless').hidden = !cells;
  if (!cells) return;
  const rows = cells.regions.map(({ region, host, cells, load, step_ms }) => {
    const row = document.createElement('tr');
    for (const text of [`■ ${host}`, cells, Math.round(load), `${step_ms.toFixed(1)} ms`]) row.insertCell().textContent = String(text);
    row.cells[0].style.color = colour(region, 1);
    return row;
  });
  byId('regions').replaceChildren(...rows);
  const safety = cells.protected ? `${cells.standby} is ready to take over` : 'nobody is ready to take over';
  const cap = cells.cell_players ? ` A cell takes ${cells.cell_players} players.` : '';
  byId('keeping').textContent = `${cells.coordinator} keeps the log, and ${safety}.${cap}`;
}
