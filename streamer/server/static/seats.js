// Who sits where round the table, if the microphone tells directions.

import { h } from "./dom.js";
import { colourOf } from "./turns.js";

const NEAR_DEGREES = 15;
const RECENT = 9; // turns of each speaker

export class Seats {
  element = h("ul", { class: "seats", "aria-label": "Seats round the microphone", hidden: true });

  show(turns, running) {
    const placed = turns.filter((turn) => turn.speaker && turn.azimuth !== undefined);
    const speaking = running && turns.at(-1)?.speaker;
    const seats = [...Map.groupBy(placed, (turn) => turn.speaker)].map(([speaker, own]) => {
      const azimuth = usual(own.slice(-RECENT).map((turn) => turn.azimuth));
      const seat = h(
        "li",
        {
          "data-colour": colourOf(speaker),
          "aria-current": speaker === speaking && "true",
          "aria-label": `${speaker}, at ${azimuth}°`,
          title: `${speaker}, at ${azimuth}°`,
        },
        shortName(speaker),
      );
      seat.style.setProperty("--azimuth", `${azimuth}deg`);
      return seat;
    });
    this.element.replaceChildren(...seats);
    this.element.hidden = !seats.length;
  }
}

function usual(azimuths) {
  const near = (one) =>
    azimuths.filter((other) => Math.abs(((one - other + 540) % 360) - 180) < NEAR_DEGREES).length;
  return azimuths.reduce((best, own) => (near(own) >= near(best) ? own : best));
}

function shortName(speaker) {
  return /^S\d+$/.test(speaker) ? speaker.slice(1) : [...speaker].slice(0, 2).join("");
}
