"use strict";
// Pages through single trials. Text from the logs is only ever set with textContent.
(() => {
  /**
   * @typedef {{participant: string, setup: string, session: string, trial: string}} Key
   * @typedef {Key & {why: string, reason: string}} Absent A trial that cannot be drawn.
   * @typedef {object} Course What is drawn of the others.
   * @property {[number[], number[], number[]]} points Time, angle and velocity.
   * @property {number[][]} actions The onset and offset of each.
   * @property {(number | null)[]} phases_s
   * @property {number} threshold
   * @property {boolean} moved
   * @property {keyof typeof AXES} kind
   * @property {string} facts
   * @typedef {Key & Course} Drawn
   * @typedef {Drawn | Absent} Trial
   */
  /** @param {string} id */
  const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
  /** @param {string} id */
  const field = (id) => /** @type {HTMLInputElement} */ (element(id));
  /** @type {{trials: Drawn[], absent: (Absent & {trials: string[]})[]}} */
  const data = JSON.parse(element("trial-data").textContent ?? "");
  const chart = element("chart");
  const [LEFT, RIGHT, PANEL, ANGLE_TOP, VELOCITY_TOP] = [62, 12, 140, 34, 196];
  const [HEIGHT, PAPER_WIDTH] = [380, 680];
  const PHASES = [
    ["Planning", "#0072B2"],
    ["Action", "#D55E00"],
    ["Decision", "#009E73"],
  ];
  const AXES = {
    velocity: ["Rotation (°)", "Velocity (°/s)"],
    speed: ["Angle from the start (°)", "Speed (°/s)"],
    deflection: ["Rotation (arbitrary units)", "Stick deflection (%)"],
  };
  const KEY = /** @type {const} */ (["participant", "setup", "session", "trial"]);
  const natural = new Intl.Collator("en", { numeric: true }).compare;
  /** Every trial in order, the absent ones too, so that each has a place. @type {Trial[]} */
  const every = [
    ...data.trials,
    ...data.absent.flatMap((group) => group.trials.map((trial) => ({ ...group, trial }))),
  ].sort((a, b) => KEY.reduce((order, name) => order || natural(a[name], b[name]), 0));
  /** The places that Previous and Next go through. @type {number[]} */
  let shown = [];
  let place = 0;
  /** Whose trials the Trial menu lists. @type {string | undefined} */
  let listed;

  /** @param {string} name @param {Record<string, string | number>} attributes */
  function add(name, attributes, text = "") {
    const node = document.createElementNS(chart.namespaceURI, name);
    for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, `${value}`);
    node.textContent = text;
    chart.append(node);
  }

  /** @param {number} low @param {number} high @param {number} count */
  function ticks(low, high, count) {
    const rough = (high - low) / count;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10) * power;
    const values = [];
    for (let n = Math.ceil(low / step); n * step <= high; n++) {
      values.push(Number((n * step).toPrecision(6)));
    }
    return values;
  }

  /**
   * Draws the grid and label of a panel that spans the values, and returns its scale.
   * @param {number} top @param {number[]} values @param {string} label @param {number} right
   */
  function panel(top, values, label, right) {
    const [low, high] = [1.1 * Math.min(0, ...values), 1.1 * Math.max(0, ...values)];
    /** @param {number} value */
    const y = (value) => top + (PANEL * (high - value)) / (high - low);
    for (const tick of ticks(low, high, 5)) {
      add("line", { x1: LEFT, x2: right, y1: y(tick), y2: y(tick), stroke: "#0002" });
      add("text", { x: LEFT - 5, y: y(tick) + 4, "text-anchor": "end" }, `${tick}`);
    }
    const transform = `translate(12 ${top + PANEL / 2}) rotate(-90)`;
    add("text", { transform, "text-anchor": "middle" }, label);
    return y;
  }

  /**
   * Draws the phases as a band, and names each in the legend, however short it is.
   * @param {Drawn} trial @param {(seconds: number) => number} x
   */
  function drawPhases(trial, x) {
    let start = 0;
    for (const [n, [name, fill]] of PHASES.entries()) {
      const duration = trial.phases_s[n];
      if (duration === null) return;
      const width = x(start + duration) - x(start);
      add("rect", { x: x(start), y: 4, width: Math.max(width, 1), height: 20, fill });
      const middle = { x: x(start) + width / 2, y: 18, "text-anchor": "middle" };
      if (width > 58) add("text", { ...middle, fill: "white" }, name);
      const [entry, swatch] = [document.createElement("span"), document.createElement("i")];
      swatch.style.background = fill;
      entry.append(swatch, `${name} ${duration.toFixed(2)} s`);
      element("phases").append(entry, " ");
      start += duration;
    }
  }

  /** @param {Drawn} trial @param {number} width */
  function draw(trial, width) {
    chart.setAttribute("viewBox", `0 0 ${width} ${HEIGHT}`);
    const [time, angle, velocity] = trial.points;
    const [right, bottom] = [width - RIGHT, VELOCITY_TOP + PANEL];
    const end = Math.max(time[time.length - 1], 0.01);
    /** @param {number} seconds */
    const x = (seconds) => LEFT + ((right - LEFT) * seconds) / end;
    for (const [onset, offset] of trial.actions) {
      const size = { width: x(offset) - x(onset), height: bottom - ANGLE_TOP };
      const look = { class: "action", fill: "#e4e4e4", stroke: "#aaa" };
      add("rect", { x: x(onset), y: ANGLE_TOP, ...size, ...look });
    }
    drawPhases(trial, x);
    const signs = trial.kind === "speed" ? [1] : [1, -1];
    const thresholds = signs.map((sign) => sign * trial.threshold);
    const [ofAngle, ofVelocity] = AXES[trial.kind];
    const yAngle = panel(ANGLE_TOP, [...angle, ...signs.map((sign) => 10 * sign)], ofAngle, right);
    const yVelocity = panel(VELOCITY_TOP, [...velocity, ...thresholds], ofVelocity, right);
    for (const y of thresholds.map(yVelocity)) {
      const dotted = { stroke: "#A8437C", "stroke-dasharray": "3 3" };
      add("line", { x1: LEFT, x2: right, y1: y, y2: y, ...dotted });
    }
    const curve = { fill: "none", "stroke-width": 1.5 };
    const points = time.map((t, i) => `${x(t)},${yAngle(angle[i])}`).join(" ");
    add("polyline", { points, stroke: "black", ...curve });
    const steps = time.map((t, i) => `H${x(t)}V${yVelocity(velocity[i])}`).join("");
    add("path", { d: `M${LEFT},${yVelocity(0)}${steps}`, stroke: "#A8437C", ...curve });
    for (const tick of ticks(0, end, 6)) {
      add("text", { x: x(tick), y: bottom + 16, "text-anchor": "middle" }, `${tick}`);
    }
    const below = { x: (LEFT + right) / 2, y: bottom + 36, "text-anchor": "middle" };
    add("text", below, "Time from stimulus onset (s)");
  }

  /** @param {Absent} trial */
  function whyAbsent(trial) {
    if (trial.why === "not in this page") {
      const key = KEY.map((name) => `${name}=${JSON.stringify(trial[name])}`).join(", ");
      return `${trial.reason} To plot it in Python, use vb.plot.trial(behavior, ${key}).`;
    }
    const own = every.filter((t) => t.participant === trial.participant && t.setup === trial.setup);
    const isOfAll = own.length > 1 && own.every((t) => "why" in t && t.why === trial.why);
    const all = `all ${own.length} of this participant's trials in this setup`;
    return isOfAll ? `${trial.reason} The same holds for ${all}.` : trial.reason;
  }

  /** Lists every trial of a participant, so that none is absent without a word. @param {string} who */
  function list(who) {
    listed = who;
    const own = [...every.entries()].filter(([, trial]) => trial.participant === who);
    const varying = KEY.filter((name) => own.some(([, trial]) => trial[name] !== own[0][1][name]));
    const isPlain = varying.every((name) => name === "trial");
    const options = own.map(([at, trial]) => {
      const key = isPlain ? trial.trial : varying.map((n) => `${n} ${trial[n]}`).join(", ");
      return new Option("why" in trial ? `${key} (${trial.why})` : key, `${at}`);
    });
    element("trial").replaceChildren(...options);
    const lacking = own.filter(([, t]) => "why" in t && t.why === "not in this page").length;
    const traced = lacking + own.filter(([, t]) => "points" in t).length;
    element("trial-count").hidden = !lacking;
    element("trial-count").textContent =
      `Not in this page: ${lacking} of this participant's ${traced} trials with recorded ` +
      "movement, to keep the file small. The Trial menu marks them.";
  }

  /** The nearest place among those shown, after (1) or before (-1) this one. @param {number} step */
  const neighbour = (step) =>
    step > 0 ? shown.find((at) => at > place) : shown.findLast((at) => at < place);

  /** @param {number | undefined} at */
  function show(at, width = element("viewer").clientWidth) {
    place = at ?? place;
    const trial = every[place];
    if (listed !== trial.participant) list(trial.participant);
    field("trial").value = `${place}`;
    field("number").value = shown.includes(place) ? `${shown.indexOf(place) + 1}` : "";
    element("total").textContent = `${shown.length}`;
    // A disabled button would drop the keyboard's focus.
    element("previous").ariaDisabled = `${neighbour(-1) === undefined}`;
    element("next").ariaDisabled = `${neighbour(1) === undefined}`;
    const title = KEY.map((name) => `${name} ${trial[name]}`).join(", ");
    element("trial-title").textContent = `P${title.slice(1)}`;
    element("trial-facts").className = "why" in trial ? "absent" : "small";
    element("trial-facts").textContent = "why" in trial ? whyAbsent(trial) : trial.facts;
    element("phases").replaceChildren();
    chart.replaceChildren();
    chart.style.display = "points" in trial ? "" : "none";
    if ("points" in trial) draw(trial, width);
  }

  function filter() {
    const [who, onlyMoved] = [field("participant").value, field("moved").checked];
    /** @param {Trial} t */
    const passes = (t) =>
      "points" in t && (!who || t.participant === who) && (t.moved || !onlyMoved);
    shown = [...every.keys()].filter((at) => passes(every[at]));
  }

  /** Shows the chosen participant's first trial, or why there is none. @param {string} [setup] */
  function open(setup) {
    filter();
    const who = field("participant").value;
    /** @param {number} at */
    const fits = (at) =>
      (!who || every[at].participant === who) && (!setup || every[at].setup === setup);
    const own = [...every.keys()].filter(fits);
    show(shown.find(fits) ?? own.find((at) => "points" in every[at]) ?? own[0]);
  }

  for (const name of new Set(every.map((trial) => trial.participant))) {
    element("participant").append(new Option(name, name));
  }
  const canFilter = new Set(data.trials.map((trial) => trial.moved)).size > 1;
  element("filter").hidden = !canFilter;
  field("moved").checked = canFilter;
  element("previous").onclick = () => show(neighbour(-1));
  element("next").onclick = () => show(neighbour(1));
  element("number").onchange = () => {
    const wanted = Math.round(Number(field("number").value));
    show(shown[Math.max(1, Math.min(wanted, shown.length)) - 1]);
  };
  element("participant").onchange = () => open();
  element("moved").onchange = () => {
    filter();
    const isHidden = "points" in every[place] && !shown.includes(place);
    show(isHidden ? (neighbour(1) ?? neighbour(-1)) : place);
  };
  element("trial").onchange = () => show(Number(field("trial").value));
  element("viewer").onkeydown = (event) => {
    const step = ["ArrowLeft", "", "ArrowRight"].indexOf(event.key);
    const isInField = /** @type {Element} */ (event.target).matches("select, input[type=number]");
    if (step >= 0 && !event.altKey && !isInField) show(neighbour(step - 1));
  };
  for (const link of document.querySelectorAll("a.participant")) {
    link.addEventListener("click", () => {
      field("participant").value = link.textContent ?? "";
      open(link.getAttribute("data-setup") ?? "");
    });
  }
  for (const event of ["resize", "afterprint"]) addEventListener(event, () => show(place));
  addEventListener("beforeprint", () => show(place, PAPER_WIDTH));
  open();
})();
