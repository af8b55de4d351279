// The page's data, with each turn linked to its recording.

const STUDY = JSON.parse(document.getElementById("study").textContent);
const RECORDINGS = STUDY.recordings;
const NEARLY = 0.003; // seconds. A player reports a little less than the time that it was sent to

for (const recording of RECORDINGS) {
  recording.turns.forEach((turn, number) => {
    Object.assign(turn, { recording, number });
    if (turn.key) turn.id = idOf(turn);
  });
}
const TURNS = RECORDINGS.flatMap((recording) => recording.turns).filter((turn) => turn.id);
const RECORDING_OF = new Map(TURNS.map(({ key, recording }) => [key, recording]));

function idOf({ key, start, end }) {
  return `${key}:${start}:${end}`;
}

// A line is [start, end, runs]. A run is plain text, or [hedging words, their kind].
function runsOf(lines) {
  return lines.flatMap(([, , runs], place) => (place ? [" ", ...runs] : runs));
}

function textOf(runs) {
  return runs.map((run) => (Array.isArray(run) ? run[0] : run)).join("");
}

function unpacked(base64) {
  const bytes = atob(base64);
  return Float32Array.from({ length: bytes.length }, (_, place) => bytes.charCodeAt(place) / 255);
}
