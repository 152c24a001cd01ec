// A Session is what the student has done in one scene. The server keeps nothing: after each
// change it replays the whole session, and answers with the frame to draw.

const STEP = { Do: "step" };

export class Session {
  settings = {};
  actions = [];
  frame = null;
  problem = null; // the key of a message, if the last change failed
  busy = false;
  #changes = [];

  constructor(name, onChange) {
    this.name = name;
    this.onChange = onChange;
  }

  get finished() {
    return this.frame.Step === this.frame.Steps;
  }

  load() {
    return this.#change(() => {});
  }

  step() {
    return this.#change((next) => this.finished || this.#add(next, STEP));
  }

  act(action) {
    return this.#change((next) => this.#add(next, action));
  }

  // slide is for a drag or a slider. It takes the place of the last action, if that moved the
  // same thing and did no more.
  slide(thing, action) {
    return this.#change((next) => {
      if (next.actions.at(-1)?.thing === thing && !this.frame.Lasting) next.actions.pop();
      this.#add(next, { ...action, thing });
    }, thing);
  }

  back() {
    return this.#change((next) => next.actions.pop());
  }

  reset() {
    return this.#change((next) => (next.actions = []));
  }

  // set replays the session under another setting. A story that was at its end stays there.
  set(name, value) {
    return this.#change((next) => {
      next.settings[name] = value;
      next.finish = this.finished;
    }, name);
  }

  #add(next, action) {
    if (next.actions.length === this.actions.length + this.frame.ActionsLeft) next.problem = "full";
    else next.actions.push(action);
  }

  // Changes go to the server one at a time. Of those that wait, only a thing's latest move is kept.
  async #change(edit, thing) {
    if (thing && this.#changes.at(-1)?.thing === thing) this.#changes.pop();
    this.#changes.push({ edit, thing });
    if (this.busy) return;
    this.busy = true;
    this.onChange();
    while (this.#changes.length > 0) {
      const next = { settings: { ...this.settings }, actions: [...this.actions], problem: null };
      this.#changes.shift().edit(next);
      try {
        await this.#send(next);
      } catch {
        this.problem = "unreachable";
        this.#changes = [];
      }
      this.busy = this.#changes.length > 0;
      this.onChange();
    }
  }

  async #send(next) {
    let frame = await this.#play(next);
    // Under a new setting the story may be shorter or longer.
    const surplus = next.actions.filter((a) => a === STEP).length - frame.Step;
    const missing = next.finish ? Math.min(frame.Steps - frame.Step, frame.ActionsLeft) : 0;
    for (let i = 0; i < surplus; i++) next.actions.splice(next.actions.lastIndexOf(STEP), 1);
    for (let i = 0; i < missing; i++) next.actions.push(STEP);
    if (surplus + missing > 0) frame = await this.#play(next);
    Object.assign(this, { settings: next.settings, actions: next.actions, problem: next.problem, frame });
  }

  async #play({ settings, actions }) {
    const body = JSON.stringify({ Settings: settings, Actions: actions.map(({ Do, N, X, Y }) => ({ Do, N, X, Y })) });
    const response = await fetch(`/scenes/${this.name}`, { method: "POST", body, signal: AbortSignal.timeout(30_000) });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }
}
