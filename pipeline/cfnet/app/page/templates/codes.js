// One coder's codes. Other local pages can read the storage, so it holds only keys, times and marks.
// A code is { label, stretches, at, sawModel, isSaved }. An empty label is one that was taken back.

function hashed(text) {
  let hash = 0xcbf29ce484222325n; // FNV-1a
  for (const byte of new TextEncoder().encode(text)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(36);
}

const codes = {
  studyPrefix: `cfnet:${hashed(STUDY.secret)}:`,
  coder: null,
  byTurn: new Map(), // by id
  undoable: [],

  open(coder) {
    this.coder = coder;
    this.prefix = `${this.studyPrefix}${hashed(STUDY.secret + coder)}:`;
    this.undoable = [];
    this.readStorage();
  },

  readStorage() {
    this.byTurn = new Map();
    for (const name of this.coder ? this.namesInStorage(this.prefix) : []) {
      const [label, stretches, at, sawModel, isSaved] = JSON.parse(localStorage.getItem(name));
      this.byTurn.set(name.slice(this.prefix.length), { label, stretches, at, sawModel, isSaved });
    }
  },

  namesInStorage(prefix) {
    try {
      return Object.keys(localStorage).filter((name) => name.startsWith(prefix));
    } catch {
      return []; // storage is turned off, which `put` tells
    }
  },

  of(turn) {
    return this.byTurn.get(turn.id) ?? { label: "", stretches: [], at: 0, isSaved: true };
  },

  put(turn, code) {
    this.byTurn.set(turn.id, code);
    const { label, stretches, at, sawModel, isSaved } = code;
    try {
      localStorage.setItem(this.prefix + turn.id, JSON.stringify([label, stretches, at, +sawModel, +isSaved]));
    } catch {
      this.isAtRisk = true;
      tell("This browser's storage is full or turned off, so a reload would lose your work. Save it often.");
    }
  },

  set(turn, label, stretches) {
    const at = Math.max(Date.now(), this.of(turn).at + 1); // the latest counts, even if clocks differ
    this.put(turn, { label, stretches, at, sawModel: STUDY.showsModel, isSaved: false });
  },

  change(turn, label, stretches = []) {
    this.undoable.push([turn, this.of(turn)]);
    this.set(turn, label, stretches);
  },

  // Gives the turn that it changed, if any.
  undo() {
    const [turn, before] = this.undoable.pop() ?? [];
    if (turn) this.set(turn, before.label, before.stretches);
    return turn;
  },

  isMine(turn) {
    return Boolean(turn.id) && turn.coders !== null && (!turn.coders?.length || !this.coder || turn.coders.includes(this.coder));
  },

  isLeft(turn) {
    return this.isMine(turn) && !this.of(turn).label;
  },

  // Gives what is coded of this page's recordings, also in turns that were cut otherwise when it was made before.
  coded() {
    return [...this.byTurn.keys()].map((id) => {
      const [key, start, end] = id.split(":");
      return { id, key, start: Number(start), end: Number(end), recording: RECORDING_OF.get(key) };
    }).filter(({ recording }) => recording);
  },

  unsaved() {
    return this.coded().filter((turn) => !this.of(turn).isSaved);
  },

  erase() {
    for (const name of this.namesInStorage(this.studyPrefix)) localStorage.removeItem(name);
    this.open(this.coder);
  },
};
