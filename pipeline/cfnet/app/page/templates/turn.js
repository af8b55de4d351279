// The current turn: choosing it, playing it, and saying what the model made of it.

const MODALITIES = { visual: "face", audio: "voice", text: "words" };
const ROLES = { fitted: "The model was fitted on this turn", stopping: "This turn chose the model's epoch" };

function verdictOn({ answer, id }) {
  if (!answer) return id || view.recording.failure ? "Not predicted" : "Too short to judge";
  return `${answer.isFlagged ? "A/H" : "No A/H"}, probability ${answer.shown} (threshold ${answer.threshold})`;
}

function remarksOn({ answer, label, problem, start, end }) {
  const remarks = [label == null ? "" : `Labelled ${label ? LABELS.yes : LABELS.no}`];
  if (answer) {
    const without = Object.entries(answer.without).filter(([, probability]) => probability !== null);
    const share = sum(answer.episodes, ([from, to]) => to - from) / (end - start);
    remarks.push(
      without.length && `Without the ${without.map(([name, probability]) => `${MODALITIES[name]} ${probability.toFixed(2)}`).join(", the ")}`,
      answer.pieces && `The mean of ${answer.pieces} clip-sized pieces`,
      share && `${Math.round(100 * share)}% of the time is marked, in ${counted(answer.episodes.length, "episode")}`,
      ROLES[answer.role],
    );
  }
  return [...remarks, problem].filter(Boolean).join(" · ");
}

function selectTurn(turn) {
  if (turn === view.turn) return;
  view.turn?.node.classList.remove("current");
  Object.assign(view, { turn, stretchFrom: null });
  turn.node.classList.add("current");
  const { turns, isTimed } = turn.recording;
  write("turn", `Turn ${turn.number + 1} of ${turns.length}${isTimed ? `, ${clock(turn.start)} to ${clock(turn.end)}` : ""}`);
  write("verdict", STUDY.showsModel || !turn.id ? verdictOn(turn) : "");
  write("remarks", remarksOn(turn));
  byId("faces").hidden = !turn.sheet;
  if (turn.sheet) byId("faces").firstElementChild.src = turn.sheet;
  timeline.drawTurns();
  showCode();
}

// The turn that is being said, or else the last one heard, so that a key still codes that.
function turnAt(time) {
  const { turns } = view.recording;
  if (view.turn.start - NEARLY <= time && time <= view.turn.end + NEARLY) return view.turn;
  return turns.findLast((turn) => turn.start - NEARLY <= time) ?? turns[0];
}

function goToTurn(turn, time = turn.start) {
  playback.pause();
  if (turn.recording !== view.recording) place.go({ r: turn.recording.id, turn: turn.number, t: time });
  selectTurn(turn);
  transcript.reveal(turn.node);
  seekTo(time);
}

function playTurn(withQuestion = false) {
  const { turns, others } = view.recording;
  const { start, end, number } = view.turn;
  const before = turns[number - 1]?.end ?? 0;
  const question = withQuestion && others.find(([from, to]) => to > before && from < start);
  view.isHeld = true;
  playback.play(question ? question[0] : start, end);
}

// Finds the nearest turn after the current one, or before it, that passes a test.
function turnBeside(step, passes) {
  const all = RECORDINGS.flatMap((recording) => recording.turns);
  const at = all.indexOf(view.turn);
  return step > 0 ? all.slice(at + 1).find(passes) : all.slice(0, at).findLast(passes);
}

function stepTurn(step) {
  const turn = turnBeside(step, (each) => codes.isMine(each) || each.recording.failure);
  if (!turn) return;
  goToTurn(turn);
  playTurn();
}
