// Saving and loading a coder's file, which formats/saved_codes.py reads.

function csvCell(value) {
  const text = /^[=+\-@\t\r]/.test(value) ? `'${value}` : String(value); // or a spreadsheet would run it
  return /[",;\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function rowOf(turn) {
  const { label, stretches, at, sawModel } = codes.of(turn);
  return {
    speaker: turn.recording.speaker,
    path: turn.recording.path,
    start: turn.start,
    end: turn.end,
    label,
    segments: stretches.map((stretch) => stretch.join("-")).join(" "),
    coder: codes.coder,
    saw_model: sawModel ? "yes" : "no",
    coded_at: new Date(at).toISOString(),
    key: turn.key,
    [STUDY.file.format]: STUDY.file.version,
  };
}

function saveCodes() {
  const { columns } = STUDY.file;
  const inOrder = (one, other) => RECORDINGS.indexOf(one.recording) - RECORDINGS.indexOf(other.recording) || one.start - other.start;
  const rows = codes.coded().sort(inOrder).map(rowOf);
  if (!rows.length) return tell("Nothing is coded yet.");
  const lines = [columns, ...rows.map((row) => columns.map((name) => csvCell(row[name])))];
  const file = new Blob(["\ufeff", ...lines.map((cells) => `${cells.join(",")}\r\n`)], { type: "text/csv" });
  const name = `${STUDY.showsModel ? "corrections" : "codes"}_${codes.coder.replace(/[^\p{L}\p{N}]+/gu, "_")}.csv`;
  element("a", { href: URL.createObjectURL(file), download: name }).click();
  for (const turn of codes.unsaved()) codes.put(turn, { ...codes.of(turn), isSaved: true });
}

// Reads the file also as a spreadsheet saves it again, with semicolons and decimal commas.
function csvRows(text) {
  const separator = text.match(/[,;\t]/)?.[0] ?? ",";
  const cell = new RegExp(`(?:"((?:[^"]|"")*)"|([^${separator}\\r\\n]*))(${separator}|\\r?\\n|\\r|$)`, "gy");
  const lines = [[]];
  for (const [, quoted, plain, end] of text.matchAll(cell)) {
    lines.at(-1).push((quoted?.replaceAll('""', '"') ?? plain).trim().replace(/^'(?=[=+\-@])/, ""));
    if (end !== separator) lines.push([]);
  }
  const [header, ...body] = lines.filter((cells) => cells.some(Boolean));
  return body.map((cells) => Object.fromEntries(header.map((name, place) => [name.toLowerCase(), cells[place] ?? ""])));
}

function codeIn(row) {
  const seconds = (cell) => Number(cell.replace(",", "."));
  const stretches = row.segments.split(" ").filter(Boolean).map((stretch) => stretch.split("-").map(seconds));
  const code = {
    id: idOf({ key: row.key, start: seconds(row.start), end: seconds(row.end) }),
    label: row.label.toLowerCase(),
    stretches,
    at: Date.parse(row.coded_at),
    sawModel: row.saw_model.toLowerCase() !== "no",
    isSaved: true,
  };
  const isWhole = ["", ...Object.keys(LABELS)].includes(code.label) && code.at && stretches.every(([start, end]) => start < end);
  return isWhole ? code : null;
}

// Takes each of a file's codes that is newer than the browser's, and says what came of it.
function loadCodes(name, text) {
  const rows = csvRows(text);
  if (!rows.length || !STUDY.file.columns.every((column) => column in rows[0])) {
    return `${name} is no file that this page saved. Choose one such as codes_${codes.coder}.csv.`;
  }
  if (Number(rows[0][STUDY.file.format]) > STUDY.file.version) return `${name} is of a later cfnet. Make this page again with that.`;
  const own = rows.filter((row) => coderNamed(row.coder) === codes.coder).map(codeIn);
  if (!own.length) return `${name} holds the codes of ${rows[0].coder}, not yours. To go on as them, change coder.`;
  if (own.includes(null)) return `${name} has a label, segments or a time that cannot be read. Nothing was loaded.`;
  const known = own.filter((code) => RECORDING_OF.has(code.id.split(":")[0]));
  const newer = known.filter((code) => code.at > codes.of(code).at);
  for (const code of newer) codes.put(code, code);
  const strays = own.length - known.length;
  return `Loaded ${counted(newer.length, "code")} from ${name}.${strays ? ` It has ${strays} for recordings that this page lacks, so keep it.` : ""}`;
}
