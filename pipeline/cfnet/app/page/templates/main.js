// What is shown for a place, and what each key and button does.

// A turn `isHeld` while it is played on purpose, though its question or another turn is being said.
const view = { recording: null, turn: null, isHeld: false, stretchFrom: null };

function showPlace() {
  const { r, turn, t, z } = place.read();
  const isAlone = RECORDINGS.length === 1;
  const recording = isAlone ? RECORDINGS[0] : (RECORDINGS.find(({ id }) => id === r) ?? null);
  Object.assign(view, { recording: null, turn: null });
  byId("overview").hidden = Boolean(recording);
  byId("recording").hidden = !recording;
  playback.open(recording);
  timeline.open(recording, Math.min(Math.max(Number(z) || 0, 0), MOST_PIXELS_PER_SECOND));
  view.recording = recording;
  if (recording) {
    document.querySelector("nav a").hidden = isAlone;
    showRecording(recording);
    selectTurn(recording.turns[Number(turn)] ?? recording.turns[0]);
    transcript.reveal(view.turn.node);
    seekTo(t && Number.isFinite(Number(t)) ? Number(t) : view.turn.start);
  }
  showProgress();
  drawTables();
}

function showRecording(recording) {
  const own = RECORDINGS.filter(({ speaker }) => speaker === recording.speaker);
  write("speaker", recording.speaker);
  byId("recordings").replaceChildren(...own.map(({ id, path }) => element("option", { value: id }, path || "Words alone")));
  byId("recordings").value = recording.id;
  transcript.open(recording);
  if (recording.failure) tell(recording.failure);
}

function seekTo(time) {
  view.isHeld = false;
  playback.seek(time);
  keepPlace();
}

function showTime() {
  if (!view.recording.isTimed) return;
  if (!view.isHeld && view.stretchFrom === null) selectTurn(turnAt(playback.time));
  write("clock", `${clock(playback.time, true)} / ${clock(view.recording.end)}`);
  timeline.showTime();
  transcript.showTime();
}

function keepPlace() {
  const { recording, turn } = view;
  const z = timeline.pixelsPerSecond ? timeline.pixelsPerSecond.toPrecision(3) : null;
  place.update({ r: recording.id, turn: turn.number, t: recording.isTimed ? Number(playback.time.toFixed(3)) : null, z });
}

function playOn() {
  view.isHeld = false;
  playback.toggle();
}

// Each action is [the id of its button, its keys, what it does].
const LOOKING = [
  ["play", [" "], playOn],
  ["replay", ["r"], () => playTurn()],
  [null, ["q"], () => playTurn(true)],
  ["next", ["j"], () => stepTurn(1)],
  ["previous", ["k"], () => stepTurn(-1)],
  [null, ["arrowright"], () => seekTo(playback.time + 1)],
  [null, ["arrowleft"], () => seekTo(playback.time - 1)],
  ["zoom-in", ["+", "="], () => timeline.zoom(2)],
  ["zoom-out", ["-"], () => timeline.zoom(0.5)],
  ["zoom-all", [], () => timeline.zoom(0)],
];
const CODING = [
  ...Object.keys(LABELS).map((label) => [label, [label[0]], () => judge(label)]),
  ["clear", ["x"], () => judge("")],
  ["from", ["i"], startStretch],
  ["to", ["o"], endStretch],
];
const ANYWHERE = [
  ["undo", ["z"], undo],
  ["save", ["s"], save],
];

for (const [id, , act] of [...LOOKING, ...CODING, ...ANYWHERE].filter(([id]) => id)) {
  byId(id).onclick = () => {
    tell("");
    act();
  };
}

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const isTyping = event.target.matches("input:not([type=checkbox]), #coder") || (event.target.matches("select") && !/^[a-z]$/.test(key));
  const isPressing = key === " " && event.target.matches("button:focus-visible, input");
  const isBrowsers = event.altKey || ((event.ctrlKey || event.metaKey) && !["z", "s"].includes(key));
  if (isTyping || isPressing || isBrowsers) return;
  const actions = [...(view.recording ? LOOKING : []), ...(view.recording && codes.coder ? CODING : []), ...(codes.coder ? ANYWHERE : [])];
  const [, , act] = actions.find(([, keys]) => keys.includes(key)) ?? [];
  if (!act) return;
  event.preventDefault();
  if (event.repeat && !key.startsWith("arrow")) return; // a held key would code turn after turn
  tell("");
  act();
});
// After a click, Space should play, and not press that button again.
addEventListener("pointerup", ({ target }) => target.closest?.("#recording button, #work button")?.blur());

for (const link of [byId("home"), document.querySelector("nav a")]) {
  link.onclick = (event) => {
    event.preventDefault();
    tell("");
    place.go({});
  };
}
byId("recordings").onchange = ({ target }) => {
  tell("");
  place.go({ r: target.value });
};
addEventListener("popstate", () => {
  history.replaceState({ coder: codes.coder }, "");
  tell("");
  showPlace();
});
setInterval(() => video.paused || keepPlace(), 1000);

signIn(history.state?.coder ?? null);
showPlace();
if (!STUDY.showsModel && !codes.coder) byId("coder").focus();
