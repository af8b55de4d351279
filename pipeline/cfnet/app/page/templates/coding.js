// What a coder does: signing in, judging turns, marking stretches, saving.

const LEAST_STRETCH_SECONDS = 0.1;
const SECONDS_IN_SIGHT = 60; // while coding, since a turn is too narrow to mark in a whole hour

const coderNamed = (typed) => printable(typed).normalize("NFKC").trim().replace(/\s+/g, " ").toLowerCase().replace(/\.+$/, "");

// The name stays in the tab's own state, which outlasts a reload, and which no other page can read.
function signIn(coder) {
  history.replaceState({ coder }, "");
  codes.open(coder);
  byId("sign-in").hidden = Boolean(coder);
  byId("work").hidden = byId("coding").hidden = !coder;
  document.body.classList.toggle("signed", Boolean(coder));
  write("signed", coder ?? "");
}

function showProgress() {
  const mine = TURNS.filter((turn) => codes.isMine(turn));
  const left = sum(mine, (turn) => codes.isLeft(turn));
  const unsaved = codes.unsaved().length;
  Object.assign(byId("progress"), { max: mine.length || 1, value: mine.length - left });
  write("left", `${left.toLocaleString("en")} of ${counted(mine.length, "turn")} left`);
  write("unsaved", unsaved ? `${counted(unsaved, "change")} not saved to a file` : codes.byTurn.size ? "All saved" : "");
  byId("unsaved").classList.toggle("due", unsaved > 0);
}

function showCode() {
  const { label, stretches } = codes.of(view.turn);
  for (const name of Object.keys(LABELS)) Object.assign(byId(name), { ariaPressed: name === label, disabled: !view.turn.id });
  for (const name of ["from", "to"]) Object.assign(byId(name), { hidden: !view.recording.isTimed, disabled: !view.turn.id });
  byId("from").ariaPressed = view.stretchFrom !== null;
  byId("undo").disabled = !codes.undoable.length;
  byId("clear").disabled = !label;
  const marks = stretches.map((stretch) => stretch.map((time) => clock(time, true)).join("–"));
  write("stretches", [...marks, ...(view.stretchFrom === null ? [] : [`${clock(view.stretchFrom, true)}–`])].join(", "));
}

function showCodes(turns = view.recording?.turns ?? []) {
  for (const turn of turns) transcript.showCode(turn);
  if (view.recording) {
    timeline.drawCodes();
    showCode();
  }
  showProgress();
  drawTables();
}

function goToWhatIsLeft() {
  const isLeft = (turn) => codes.isLeft(turn);
  const turn = (view.turn && turnBeside(1, isLeft)) || TURNS.find(isLeft);
  if (!turn) {
    playback.pause();
    return tell("Every turn of yours is coded. Save the file, and hand it in.");
  }
  const z = timeline.pixelsPerSecond || byId("home").closest("header").clientWidth / SECONDS_IN_SIGHT;
  if (turn.recording !== view.recording) place.go({ r: turn.recording.id, turn: turn.number, z: z.toPrecision(3) });
  goToTurn(turn);
  playTurn();
}

function judge(label) {
  const { turn } = view;
  if (!turn.id) return;
  if (label === "yes" && view.stretchFrom !== null) endStretch();
  codes.change(turn, label, label === "yes" ? codes.of(turn).stretches : []);
  view.stretchFrom = null;
  showCodes([turn]);
  if (label && !STUDY.showsModel) goToWhatIsLeft();
}

function undo() {
  const turn = codes.undo();
  if (!turn) return;
  goToTurn(turn);
  showCodes([turn]);
}

function startStretch() {
  if (view.turn.id && view.recording.isTimed) view.stretchFrom = playback.time;
  showCode();
}

function endStretch() {
  const start = view.stretchFrom ?? view.turn.start;
  view.stretchFrom = null;
  if (view.recording.isTimed) markStretch(Math.min(start, playback.time), Math.max(start, playback.time));
}

// Marks A/H in the turn that holds most of a stretch, in place of any that it `replaces`.
function markStretch(start, end, replaces) {
  const inside = (turn) => Math.min(end, turn.end) - Math.max(start, turn.start);
  const candidates = [view.turn, ...view.recording.turns].filter((turn) => turn.id);
  const turn = candidates.find((each) => codes.of(each).stretches.includes(replaces))
    ?? candidates.reduce((best, each) => (inside(each) > inside(best) ? each : best), view.turn);
  if (!turn.id || inside(turn) < LEAST_STRETCH_SECONDS) {
    showCodes([]);
    return tell("A stretch must lie in one of the participant's turns, and last a tenth of a second.");
  }
  const added = [Math.max(turn.start, Number(start.toFixed(2))), Math.min(turn.end, Number(end.toFixed(2)))];
  const others = codes.of(turn).stretches.filter((stretch) => stretch !== replaces);
  const met = [added, ...others.filter(([from, to]) => from <= added[1] && added[0] <= to)];
  const joined = [Math.min(...met.flat()), Math.max(...met.flat())];
  const stretches = [joined, ...others.filter((stretch) => !met.includes(stretch))];
  codes.change(turn, "yes", stretches.sort(([one], [other]) => one - other));
  selectTurn(turn);
  showCodes([turn]);
}

function save() {
  saveCodes();
  showProgress();
}

byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  signIn(coderNamed(byId("coder").value));
  showCodes();
  if (!STUDY.showsModel && !(view.turn && codes.isLeft(view.turn))) goToWhatIsLeft();
};
byId("sign-out").onclick = () => {
  signIn(null);
  showCodes();
  byId("coder").focus();
};
byId("load").onclick = () => byId("file").click();
byId("file").onchange = async ({ target }) => {
  const [file] = target.files;
  tell(loadCodes(file.name, await file.text()));
  target.value = "";
  showCodes();
};
byId("erase").onclick = () => {
  if (!confirm("Erase what every coder has done on this page from this browser? Only saved files will hold it then.")) return;
  codes.erase();
  showCodes();
  tell("Erased.");
};
addEventListener("storage", () => { // the same page, in another tab
  codes.readStorage();
  showCodes();
});
addEventListener("beforeunload", (event) => {
  if (codes.isAtRisk && codes.unsaved().length) event.preventDefault();
});
