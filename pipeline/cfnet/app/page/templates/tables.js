// The tables of participants, turns and episodes.

const ROWS_AT_ONCE = 100;
const HAS_SEVERAL_EACH = new Set(RECORDINGS.map(({ speaker }) => speaker)).size < RECORDINGS.length;
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const folded = (text) => printable(text).normalize("NFKD").replace(/\p{M}/gu, "").replaceAll("\u2019", "'").toLowerCase();
const textOrder = new Intl.Collator("en", { numeric: true });

// A column has a `name` for the URL, a `title`, a `value` to sort by, and perhaps what is `shown` of a row.
// `order` is the part of the place that holds the sorting: a column's name, after "-" if it descends.
function drawTable(id, order, columns, rows, most = ROWS_AT_ONCE) {
  const [, descends, name] = (place.read()[order] ?? "").match(/(-?)(.*)/);
  const by = columns.find((column) => column.name === name);
  const header = columns.map((column) => {
    const onclick = () => {
      const isDescending = column === by ? !descends : Boolean(column.highestFirst);
      place.update({ [order]: (isDescending ? "-" : "") + column.name });
      drawTable(id, order, columns, rows);
      byId(id).querySelector("[aria-sort] button").focus();
    };
    const ariaSort = column === by ? (descends ? "descending" : "ascending") : null;
    return element("th", { className: column.kind ?? "", ariaSort }, element("button", { onclick }, column.title));
  });
  const body = (by ? sorted(rows, by.value, descends) : rows).slice(0, most).map((row) => {
    const cells = columns.map(({ kind, value, shown }) => element("td", { className: kind ?? "" }, ...[shown ? shown(row) : (value(row) ?? "")].flat()));
    return element("tr", { onclick: (event) => openRow(event, row) }, ...cells);
  });
  const table = element("table", {}, element("thead", {}, element("tr", {}, ...header)), element("tbody", {}, ...body));
  const more = element("button", { className: "more", hidden: rows.length <= most }, `Show more of the ${rows.length.toLocaleString("en")}`);
  more.onclick = () => drawTable(id, order, columns, rows, most + 5 * ROWS_AT_ONCE);
  byId(id).replaceChildren(element("div", { className: "scroll" }, table), more);
}

function sorted(rows, value, descends) {
  const pairs = rows.map((row) => [value(row), row]);
  pairs.sort(([one], [other]) => {
    if (one == null || other == null) return (one == null) - (other == null); // what is missing comes last
    return (descends ? -1 : 1) * (typeof one === "string" ? textOrder.compare(one, other) : one - other);
  });
  return pairs.map(([, row]) => row);
}

function openRow(event, { turn, start }) {
  if (isSelectingText() || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  goToTurn(turn, start);
  scrollTo(0, 0);
}

function linkTo({ turn, start }, text) {
  return element("a", { href: place.link({ r: turn.recording.id, turn: turn.number, t: start }) }, text);
}

function drawParticipants() {
  const bySpeaker = new Map(RECORDINGS.map(({ speaker }) => [speaker, { speaker, recordings: 0, turns: [] }]));
  for (const { speaker, turns } of RECORDINGS) {
    bySpeaker.get(speaker).recordings += 1;
    bySpeaker.get(speaker).turns.push(...turns);
  }
  for (const sums of STUDY.sums ?? []) Object.assign(bySpeaker.get(sums.speaker), sums);
  const rows = [...bySpeaker.values()].map((row) => ({
    ...row,
    turn: (codes.coder && row.turns.find((turn) => codes.isLeft(turn))) || row.turns[0],
    seconds: sum(row.turns, (turn) => turn.end - turn.start),
  }));
  const figure = (name, title, shown = (value) => value) => ({
    name, title, highestFirst: true, value: (row) => row[name], shown: (row) => (row[name] == null ? "" : shown(row[name])),
  });
  const columns = [
    { name: "speaker", title: "Participant", value: (row) => row.speaker, shown: (row) => linkTo(row, row.speaker) },
    figure("recordings", "Recordings"),
    figure("seconds", "Talk time", (seconds) => (seconds ? clock(seconds) : "")),
    { name: "turns", title: "Turns", highestFirst: true, value: (row) => row.turns.length },
  ];
  if (STUDY.showsModel) {
    columns.push(
      figure("ah_turns", "Flagged turns"),
      figure("expected_ah_turns", "Expected A/H turns", (count) => count.toFixed(1)),
      figure("episodes", "Episodes"),
      figure("ah_share", "A/H time", (share) => `${Math.round(100 * share)}%`),
    );
  }
  if (codes.coder) {
    columns.push({ name: "coded", title: "Coded by you", highestFirst: true, value: (row) => sum(row.turns, (turn) => Boolean(codes.of(turn).label)) });
    columns.push({ name: "left", title: "Left", highestFirst: true, value: (row) => sum(row.turns, (turn) => codes.isLeft(turn)) });
  }
  drawTable("participants", "rank", columns, rows);
}

const hasHedges = (turn) => turn.lines.some(([, , runs]) => runs.some(Array.isArray));
const MODELS_FILTERS = {
  flagged: ["Flagged by the model", (turn) => turn.answer?.isFlagged],
  unflagged: ["Not flagged", (turn) => turn.answer?.isFlagged === false],
  differs: ["Model and label differ", (turn) => turn.answer && turn.label != null && turn.answer.isFlagged !== Boolean(turn.label)],
  problem: ["With a problem", (turn) => turn.problem],
};
const FILTERS = {
  all: ["All", () => true],
  ...(STUDY.showsModel ? MODELS_FILTERS : {}),
  hedges: ["With hedging words", hasHedges],
  left: ["Left to code", (turn) => codes.isLeft(turn)],
  ...Object.fromEntries(Object.entries(LABELS).map(([label, text]) => [label, [`You coded: ${text}`, (turn) => codes.of(turn).label === label]])),
};

// Gives the rows for a turn: itself, or each of its episodes with the lines that are said in it.
function rowsOf(turn, list) {
  if (list === "turns") {
    turn.row ??= { turn, start: turn.start, end: turn.end, lines: turn.lines, probability: turn.answer?.probability };
    return [turn.row];
  }
  turn.episodeRows ??= (turn.answer?.episodes ?? []).map(([start, end, probability]) => {
    const lines = turn.lines.filter(([from, to]) => from < end && to > start);
    return { turn, start, end, lines, probability };
  });
  return turn.episodeRows;
}

function drawTurns() {
  const wanted = place.read();
  const list = (byId("list").value = STUDY.showsModel && wanted.list === "episodes" ? "episodes" : "turns");
  const [, passes] = FILTERS[(byId("show").value = Object.hasOwn(FILTERS, wanted.show) ? wanted.show : "all")];
  const search = folded(byId("search").value.trim());
  const turns = view.recording?.turns ?? RECORDINGS.flatMap((recording) => recording.turns);
  const rows = turns.filter(passes).flatMap((turn) => rowsOf(turn, list))
    .filter((row) => !search || (row.words ??= folded(textOf(runsOf(row.lines)))).includes(search));
  const when = (row) => (row.turn.recording.isTimed && row.end ? clock(row.start) : `turn ${row.turn.number + 1}`);
  const columns = [
    !view.recording && { name: "speaker", title: "Participant", value: (row) => row.turn.recording.speaker },
    !view.recording && HAS_SEVERAL_EACH && { name: "path", title: "Recording", value: (row) => row.turn.recording.path },
    { name: "start", title: "At", value: (row) => (row.end ? row.start : row.turn.number), shown: (row) => linkTo(row, when(row)) },
    { name: "seconds", title: "Seconds", highestFirst: true, value: (row) => row.end - row.start, shown: (row) => (row.end ? (row.end - row.start).toFixed(1) : "") },
    STUDY.showsModel && {
      name: "probability",
      title: list === "turns" ? "Model" : "Highest probability",
      highestFirst: true,
      value: (row) => row.probability,
      shown: (row) => (list === "turns" ? answerTag(row.turn) : row.probability.toFixed(2)),
    },
    turns.some((turn) => turn.label != null) && { name: "label", title: "Label", value: (row) => [LABELS.no, LABELS.yes][row.turn.label] },
    codes.coder && { name: "code", title: "Your code", value: (row) => codes.of(row.turn).label || null, shown: (row) => codeTag(row.turn) },
    { name: "words", title: "Words", kind: "text", value: (row) => textOf(runsOf(row.lines)), shown: (row) => marked(runsOf(row.lines)) },
  ];
  write("found", `${counted(rows.length, list.slice(0, -1))} in ${view.recording ? "this recording" : "all recordings"}`);
  drawTable("rows", "sort", columns.filter(Boolean), rows);
}

function drawTables() {
  if (!view.recording) drawParticipants();
  drawTurns();
}

byId("show").append(...Object.entries(FILTERS).map(([value, [title]]) => element("option", { value }, title)));
for (const name of ["list", "show"]) {
  byId(name).onchange = ({ target }) => {
    place.update({ [name]: target.value });
    drawTurns();
  };
}
byId("search").oninput = drawTurns;
byId("finding").onsubmit = (event) => event.preventDefault();
