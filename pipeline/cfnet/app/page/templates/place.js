// The place, in the URL. A browser's history keeps that, so it holds no name and no word.

const place = {
  read: () => Object.fromEntries(new URLSearchParams(location.hash.slice(1))),

  link(values) {
    const given = Object.entries(values).filter(([, value]) => value || value === 0);
    return `#${new URLSearchParams(given)}`;
  },

  update(changes) {
    history.replaceState(history.state, "", this.link({ ...this.read(), ...changes }));
  },

  // Opens another recording, or the overview, as a step that Back undoes.
  go(values) {
    const { list, show, sort, rank } = this.read();
    history.pushState(history.state, "", this.link({ ...values, list, show, sort, rank }));
    showPlace();
  },
};
